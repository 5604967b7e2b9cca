package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mqbridge/internal/api/apiclient"
)

type requeueCmd struct {
	Queue string   `arg:"" help:"The dead-letter queue."`
	To    *string  `placeholder:"QUEUE" help:"Move them here, and not to where each was bound."`
	Count *int     `short:"n" placeholder:"N" help:"Move at most this many."`
	MsgID []string `sep:"none" placeholder:"HEX" help:"Only messages with this MsgId. Repeatable."`
}

func (c *requeueCmd) Run(ctx context.Context, g *globals) error {
	o, err := c.options()
	if err != nil {
		return err
	}
	matches, err := (&idFlags{MsgID: c.MsgID}).matches()
	if err != nil {
		return err
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	result := apiclient.RequeueResult{Moved: map[string]int{}, Left: map[string]int{}}
	moved, err := takeMatches(matches, o.Count, func(m match, most int) (n int, more bool, _ error) {
		part, err := client.Requeue(ctx, c.Queue, apiclient.RequeueOptions{To: o.To, Count: most, MsgID: m.msgID})
		for to, count := range part.Moved {
			result.Moved[to] += count
			n += count
		}
		for cause, count := range part.Left {
			result.Left[cause] += count
		}
		result.More = result.More || part.More
		return n, false, err
	})
	if apiclient.IsUnknown(err) {
		err = fmt.Errorf("the dead letters were all moved or none was; browse %s to see: %w", c.Queue, err)
	}
	if err != nil && moved > 0 {
		return fmt.Errorf("moved %s; for the next --msg-id, %w", countMessages(moved), err)
	}
	if err != nil {
		return err
	}
	if len(result.Moved) == 0 {
		fmt.Fprintf(g.stderr, "moved 0 messages from %s\n", c.Queue)
	}
	for _, to := range slices.Sorted(maps.Keys(result.Moved)) {
		fmt.Fprintf(g.stderr, "moved %s from %s to %s\n", countMessages(result.Moved[to]), c.Queue, printable(to))
	}
	for _, cause := range slices.Sorted(maps.Keys(result.Left)) {
		fmt.Fprintf(g.stderr, "left %s: %s\n", countMessages(result.Left[cause]), printable(cause))
	}
	if result.More {
		fmt.Fprintf(g.stderr, "%s has more; run this again for the next\n", c.Queue)
	}
	if len(result.Left) > 0 {
		return exitCode(1)
	}
	return nil
}

func (c *requeueCmd) options() (o apiclient.RequeueOptions, err error) {
	if c.To != nil {
		if o.To = *c.To; o.To == "" {
			return o, errors.New("--to is blank; name a queue, or leave it out")
		}
	}
	if o.Count, err = parseCountFlag(c.Count); err != nil {
		return o, err
	}
	return o, nil
}
