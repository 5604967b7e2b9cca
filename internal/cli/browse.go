package cli

import (
	"context"
	"fmt"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

type browseCmd struct {
	readFlags
}

func (c *browseCmd) Run(ctx context.Context, g *globals) error {
	wanted, matches, err := c.selection()
	if err != nil {
		return err
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	var text []byte
	_, err = takeMatches(matches, wanted, func(m match, most int) (n int, more bool, err error) {
		err = client.Browse(ctx, c.Queue, c.options(m, most), func(r *message.Record) error {
			text, n = c.appendMessage(text[:0], r), n+1
			_, err := g.stdout.Write(text)
			return err
		})
		return n, false, err
	})
	return interruptedOr(ctx, err)
}

// readFlags are those that get and browse share.
type readFlags struct {
	Queue string        `arg:"" help:"The queue to read."`
	Count *int          `short:"n" placeholder:"N" help:"Stop after this many messages; all by default."`
	Wait  time.Duration `short:"w" placeholder:"TIME" help:"Wait this long for each message, such as 30s."`
	idFlags
	JSON bool `xor:"output" help:"Print JSON records, which put --json restores exactly."`
	Raw  bool `xor:"output" help:"Print each body as it is stored, with no newline after it."`
}

func (f *readFlags) selection() (wanted int, matches []match, err error) {
	wanted, err = parseCountFlag(f.Count)
	if err != nil {
		return 0, nil, err
	}
	matches, err = f.matches()
	return wanted, matches, err
}

func (f *readFlags) options(m match, count int) apiclient.GetOptions {
	return apiclient.GetOptions{Count: count, Wait: f.Wait, MsgID: m.msgID, CorrelID: m.correlID, GroupID: m.groupID}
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
