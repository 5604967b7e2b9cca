package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

type putCmd struct {
	Queue string `arg:"" optional:"" help:"The queue to put to."`
	Topic string `short:"t" placeholder:"STRING" help:"Publish on this topic string, in place of a queue."`
	File  string `short:"f" placeholder:"PATH" help:"Put this file, or standard input for -, as one message. With --json, read the records from it."`
	JSON  bool   `help:"Read JSON records, as get --json writes them."`

	MsgID       *string       `placeholder:"HEX" help:"MsgId, as 48 hex digits; a new one by default."`
	CorrelID    *string       `placeholder:"HEX" help:"CorrelId, as 48 hex digits."`
	Priority    *int32        `placeholder:"0-9" help:"Priority; the queue's by default."`
	Expiry      time.Duration `placeholder:"TIME" help:"Time to live, such as 30s; unlimited by default."`
	Persistence *string       `enum:"yes,no,queue" placeholder:"yes|no|queue" help:"Whether messages survive a restart; yes, unless a record says 0 or the queue is temporary."`
	ReplyTo     string        `placeholder:"QUEUE[@QMGR]" help:"Where replies go; makes the message a request."`
	Report      []string      `placeholder:"coa,cod" help:"Reports to send to --reply-to: coa, cod, expiration or exception, each also with -data or -full-data."`
	Format      *string       `placeholder:"NAME" help:"Format; MQSTR by default, and blank for a file that is not UTF-8."`
	CCSID       int32         `name:"ccsid" placeholder:"NUMBER" help:"Convert the text from UTF-8 to this code page, such as 930 or 1047."`
	Property    []string      `short:"p" sep:"none" placeholder:"NAME[:TYPE]=VALUE" help:"A property, such as region=EU or count:int32=5. Repeatable."`
	NewContext  bool          `help:"Give records a new user and put time. Keeping theirs needs the user admin."`
}

// Validate is called by the parser of the command line.
func (c *putCmd) Validate() error {
	if (c.Queue == "") == (c.Topic == "") {
		return errors.New("name either a queue or a --topic")
	}
	if c.CCSID != 0 && c.JSON {
		return errors.New("records give their own CCSID; leave out --ccsid or --json")
	}
	if c.CCSID != 0 && !message.KnownCCSID(c.CCSID) {
		return fmt.Errorf("--ccsid %d is not a code page that text can be converted to; leave it out for UTF-8", c.CCSID)
	}
	return nil
}

func (c *putCmd) Run(ctx context.Context, g *globals) error {
	applyFlags, err := c.flags()
	if err != nil {
		return err
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	in := g.stdin
	if c.File != "" && c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	p := putter{client: client, queue: c.Queue, topic: c.Topic, options: apiclient.PutOptions{KeepContext: c.JSON && !c.NewContext}}
	p.options.PreferPersistent = c.Persistence == nil
	if c.File != "" && !c.JSON {
		err = p.putWhole(ctx, in, applyFlags)
	} else {
		err = p.putLines(ctx, in, func(line []byte) (*message.Record, error) {
			r, err := c.parseLine(line)
			if err == nil {
				err = applyFlags(&r.Message)
			}
			return r, err
		})
	}
	if errors.Is(err, message.ReasonNotAuthorized) && p.options.KeepContext {
		err = fmt.Errorf("%w; only admin may keep the records' user and put time; --new-context replaces them", err)
	}
	if err != nil {
		return fmt.Errorf("%s; %w", p.summary(), err)
	}
	fmt.Fprintln(g.stderr, p.summary())
	return nil
}

func (c *putCmd) parseLine(line []byte) (*message.Record, error) {
	if c.JSON {
		return message.ParseRecord(line)
	}
	if !utf8.Valid(line) {
		return nil, errors.New("it is not UTF-8; save the input as UTF-8, or put binary data with --file")
	}
	return &message.Record{Message: *message.NewText(string(line))}, nil
}

// flags returns what the flags do to each message.
func (c *putCmd) flags() (func(*message.Message) error, error) {
	msgID, err := parseIDFlag("--msg-id", c.MsgID)
	if err != nil {
		return nil, err
	}
	correlID, err := parseIDFlag("--correl-id", c.CorrelID)
	if err != nil {
		return nil, err
	}
	const tenth, longest = 100 * time.Millisecond, 999_999_999
	if c.Expiry < 0 || c.Expiry > longest*tenth {
		return nil, fmt.Errorf("--expiry is %v; use a time from 100ms to 27777h", c.Expiry)
	}
	properties, err := parsePropertyFlags(c.Property)
	if err != nil {
		return nil, err
	}
	report, err := parseReportFlag(c.Report)
	if err != nil {
		return nil, err
	}
	if report&reportRequests != 0 && c.ReplyTo == "" && !c.JSON {
		return nil, message.Errorf(message.ReasonMissingReplyToQ, "--report needs a queue for the reports; name one with --reply-to")
	}
	return func(m *message.Message) error {
		m.Report |= report
		if !msgID.IsZero() {
			m.MsgID = msgID
		}
		if !correlID.IsZero() {
			m.CorrelID = correlID
		}
		if c.Priority != nil {
			m.Priority = *c.Priority
		}
		if c.Expiry > 0 {
			m.Expiry = int32((c.Expiry + tenth - 1) / tenth)
		}
		if c.Persistence != nil {
			m.Persistence = persistenceFlag[*c.Persistence]
		}
		if c.ReplyTo != "" {
			m.MsgType = message.TypeRequest
			m.ReplyToQ, m.ReplyToQMgr, _ = strings.Cut(c.ReplyTo, "@")
		}
		if c.Format != nil {
			m.Format = *c.Format
		}
		for _, p := range properties {
			m.Properties = append(slices.DeleteFunc(m.Properties, func(old message.Property) bool { return old.Name == p.Name }), p)
		}
		return c.convert(m)
	}, nil
}

// convert puts the body into the code page of --ccsid. It never substitutes.
func (c *putCmd) convert(m *message.Message) (err error) {
	if c.CCSID == 0 {
		return nil
	}
	if !utf8.Valid(m.Body) {
		return errors.New("--ccsid converts from UTF-8, which the input is not; save it as UTF-8")
	}
	m.CCSID = c.CCSID
	m.Body, err = message.EncodeText(strings.TrimPrefix(string(m.Body), "\uFEFF"), m.CCSID, m.Encoding)
	return err
}

var persistenceFlag = map[string]int32{"yes": message.Persistent, "no": message.NotPersistent, "queue": message.PersistenceAsQueue}

// parsePropertyFlags goes through a record, so that types and values are spelt as they are there.
func parsePropertyFlags(flags []string) (properties []message.Property, _ error) {
	for _, flag := range flags {
		name, value, found := strings.Cut(flag, "=")
		if !found {
			return nil, fmt.Errorf("--property %q has no value; write it like region=EU or count:int32=5", flag)
		}
		name, kind, _ := strings.Cut(name, ":")
		line, err := json.Marshal(map[string][]map[string]string{"properties": {{"name": name, "type": kind, "value": value}}})
		if err != nil {
			return nil, err
		}
		r, err := message.ParseRecord(line)
		if err != nil {
			return nil, fmt.Errorf("--property: %w", errors.Unwrap(err))
		}
		properties = append(properties, r.Properties...)
	}
	return properties, nil
}

// putter puts messages in order, and knows how many it has put.
type putter struct {
	client       *apiclient.Client
	queue, topic string
	options      apiclient.PutOptions
	put, blanks  int
}

func (p *putter) summary() string {
	text := fmt.Sprintf("put %s to %s", countMessages(p.put), p.queue)
	if p.topic != "" {
		text = fmt.Sprintf("published %s on %s", countMessages(p.put), p.topic)
	}
	if p.blanks > 0 {
		text += fmt.Sprintf(" (blank lines skipped: %d)", p.blanks)
	}
	return text
}

func (p *putter) send(ctx context.Context, records ...*message.Record) (err error) {
	if p.topic != "" {
		_, err = p.client.Publish(ctx, p.topic, records, p.options)
	} else {
		_, err = p.client.Put(ctx, p.queue, records, p.options)
	}
	return err
}

func (p *putter) putWhole(ctx context.Context, in io.Reader, applyFlags func(*message.Message) error) error {
	body, err := io.ReadAll(io.LimitReader(in, message.MaxLength+1))
	if err != nil {
		return err
	}
	if len(body) > message.MaxLength {
		return message.Errorf(message.ReasonMsgTooBigForQMgr, "the file is over the limit of %d bytes for a message; split it", message.MaxLength)
	}
	r := &message.Record{Message: *message.New(body)}
	if utf8.Valid(body) {
		r.Format, r.CCSID = message.FormatString, message.CCSIDUTF8
	}
	if err := applyFlags(&r.Message); err != nil {
		return err
	}
	if err = p.send(ctx, r); apiclient.IsUnknown(err) {
		return fmt.Errorf("the file may or may not have been put; browse the queue before you put it again: %w", err)
	} else if err == nil {
		p.put++
	}
	return err
}
