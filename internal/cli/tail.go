package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mqbridge/internal/api/apiclient"
)

type tailCmd struct {
	Queue    string  `arg:"" help:"The queue to watch."`
	Count    *int    `short:"n" placeholder:"N" help:"Stop after this many messages; by default, run until interrupted."`
	Selector *string `placeholder:"TEXT" help:"Only messages that match this JMS selector, such as \"region = 'EU'\"."`
	JSON     bool    `name:"json" help:"Print JSON records, which put --json restores exactly."`
}

func (c *tailCmd) Run(ctx context.Context, g *globals) error {
	count, err := parseCountFlag(c.Count)
	if err != nil {
		return err
	}
	var selector string
	if c.Selector != nil {
		if selector = *c.Selector; strings.TrimSpace(selector) == "" {
			return errors.New("--selector is blank; leave it out to see every message")
		}
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	tail, err := client.Tail(ctx, c.Queue, selector)
	if err != nil {
		return interruptedOr(ctx, err)
	}
	defer tail.Close()
	fmt.Fprintf(g.stderr, "Watching %s for new messages.\n", c.Queue)
	err = c.show(g, tail, count)
	if count == 0 && errors.Is(ctx.Err(), context.Canceled) {
		return nil // An interrupt is how such a tail ends.
	}
	return interruptedOr(ctx, err)
}

func (c *tailCmd) show(g *globals, tail *apiclient.Tail, count int) error {
	var text []byte
	format := readFlags{JSON: c.JSON}
	for shown := 0; count == 0 || shown < count; {
		record, missed, err := tail.Next()
		if err != nil {
			return err
		}
		if record == nil {
			fmt.Fprintf(g.stderr, "Missed %s here, which arrived faster than they could be shown.\n", countMessages(int(missed)))
			continue
		}
		text = format.appendMessage(text[:0], record)
		if _, err := g.stdout.Write(text); err != nil {
			return err
		}
		shown++
	}
	return nil
}
