package main

import (
	"context"
	"fmt"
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
	GroupID  *string       `placeholder:"HEX" help:"Only messages with this GroupId."`
	JSON     bool          `xor:"output" help:"Print JSON records, which put --json restores exactly."`
	Raw      bool          `xor:"output" help:"Print each body as it is stored, with no newline after it."`
}

func (f *readFlags) options() (o apiclient.GetOptions, err error) {
	if o.Count, err = parseCountFlag(f.Count); err != nil {
		return o, err
	}
	o.Wait = f.Wait
	if o.MsgID, err = parseIDFlag("--msg-id", f.MsgID); err != nil {
		return o, err
	}
	if o.CorrelID, err = parseIDFlag("--correl-id", f.CorrelID); err != nil {
		return o, err
	}
	o.GroupID, err = parseIDFlag("--group-id", f.GroupID)
	return o, err
}

func (f *readFlags) appendMessage(dst []byte, r *message.Record) []byte {
	switch {
	case f.JSON:
		return append(r.AppendJSON(dst), '\n')
	case f.Raw:
		return append(dst, r.Body...)
	}
	return append(appendPlain(dst, r.Message), '\n')
}

func parseCountFlag(count *int) (int, error) {
	switch {
	case count == nil:
		return 0, nil
	case *count < 1:
		return 0, fmt.Errorf("--count is %d; use 1 or more, or leave it out for all", *count)
	}
	return *count, nil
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
