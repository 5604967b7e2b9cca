package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"mqbridge/internal/apiclient"
	"mqbridge/mqcore/message"
)

type browseCmd struct {
	readFlags
}

func (c *browseCmd) Run(ctx context.Context, g *globals) error {
	o, err := c.options()
	if err != nil {
		return err
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	var text []byte
	err = client.Browse(ctx, c.Queue, o, func(r *message.Record) error {
		text = c.appendMessage(text[:0], r)
		_, err := g.stdout.Write(text)
		return err
	})
	return interruptedOr(ctx, err)
}

// readFlags are those that get and browse share.
type readFlags struct {
	Queue    string        `arg:"" help:"The queue to read."`
	Count    *int          `short:"n" placeholder:"N" help:"Stop after this many messages; all by default."`
	Wait     time.Duration `short:"w" placeholder:"TIME" help:"Wait this long for each message, such as 30s."`
	MsgID    *string       `placeholder:"HEX" help:"Only messages with this MsgId."`
	CorrelID *string       `placeholder:"HEX" help:"Only messages with this CorrelId."`
	JSON     bool          `xor:"output" help:"Print JSON records, which put --json restores exactly."`
	Raw      bool          `xor:"output" help:"Print each body as it is stored, with no newline after it."`
}

func (f *readFlags) options() (o apiclient.GetOptions, err error) {
	if f.Count != nil {
		if o.Count = *f.Count; o.Count < 1 {
			return o, fmt.Errorf("--count is %d; use 1 or more, or leave it out for all", o.Count)
		}
	}
	o.Wait = f.Wait
	if o.MsgID, err = parseIDFlag("--msg-id", f.MsgID); err != nil {
		return o, err
	}
	o.CorrelID, err = parseIDFlag("--correl-id", f.CorrelID)
	return o, err
}

// appendMessage gives text in UTF-8, and anything else as the application's own bytes.
func (f *readFlags) appendMessage(dst []byte, r *message.Record) []byte {
	switch {
	case f.JSON:
		return append(r.AppendJSON(dst), '\n')
	case f.Raw:
		return append(dst, r.Body...)
	}
	p := r.Payload()
	if strings.TrimRight(p.Format, " \x00") == message.FormatString {
		if text, err := p.Text(); err == nil {
			return append(append(dst, text...), '\n')
		}
	}
	return append(append(dst, p.Data...), '\n')
}

// parseIDFlag refuses a blank id and one of zeros. Both mean "any", which is
// not what a script whose variable is unset should get.
func parseIDFlag(flag string, text *string) (message.ID, error) {
	if text == nil {
		return message.ID{}, nil
	}
	id, err := message.ParseID(*text)
	if err != nil {
		return id, fmt.Errorf("%s: %w", flag, err)
	}
	if id.IsZero() {
		return id, fmt.Errorf("%s is all zeros, which means no id; leave it out", flag)
	}
	return id, nil
}

func countMessages(n int) string {
	if n == 1 {
		return "1 message"
	}
	return fmt.Sprintf("%d messages", n)
}
