package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mqbridge/internal/api/apiclient"
)

type moveCmd struct {
	From     string  `arg:"" help:"The queue to take messages from."`
	To       string  `arg:"" help:"The queue to put them to."`
	Count    *int    `short:"n" placeholder:"N" help:"Move at most this many; all by default."`
	Selector *string `placeholder:"TEXT" help:"Only messages that match this JMS selector, such as \"region = 'EU'\"."`
	idFlags
}

func (c *moveCmd) Run(ctx context.Context, g *globals) error {
	wanted, err := parseCountFlag(c.Count)
	if err != nil {
		return err
	}
	matches, err := c.matches()
	if err != nil {
		return err
	}
	var selector string
	if c.Selector != nil {
		selector = strings.TrimSpace(*c.Selector)
		if selector == "" {
			return errors.New("--selector is blank; give one, or leave it out to move every message")
		}
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	moved, err := takeMatches(matches, wanted, func(m match, most int) (int, bool, error) {
		result, err := client.Move(ctx, c.From, c.To,
			apiclient.MoveOptions{Count: most, MsgID: m.msgID, CorrelID: m.correlID, GroupID: m.groupID, Selector: selector})
		return result.Moved, result.More, err
	})
	summary := fmt.Sprintf("moved %s from %s to %s", countMessages(moved), c.From, c.To)
	switch {
	case apiclient.IsUnknown(err):
		return fmt.Errorf("%s, and perhaps a further batch; each message is on one of the two: %w", summary, err)
	case err != nil:
		return fmt.Errorf("%s; %w", summary, err)
	}
	fmt.Fprintln(g.stderr, summary)
	return nil
}
