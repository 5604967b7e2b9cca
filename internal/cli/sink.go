package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/alecthomas/kong"

	"mqbridge/internal/api/apiclient"
)

type sinkCmd struct {
	Pause  sinkActionCmd `cmd:"" help:"Stop delivering until resume, across restarts too. Messages stay queued."`
	Resume sinkActionCmd `cmd:"" help:"End a pause, or have a sink in trouble try again now."`
	Skip   sinkSkipCmd   `cmd:"" help:"Discard or move the message at which a sink is blocked, or the next of a paused one."`
	Reset  sinkActionCmd `cmd:"" help:"Start afresh with a new identity. Queued messages may arrive twice."`
	Remove sinkActionCmd `cmd:"" help:"Forget an unconfigured, paused or halted sink, and give up its queued messages."`
}

type sinkActionCmd struct {
	Name string `arg:"" help:"The sink's name, as status shows it."`
}

func (c *sinkActionCmd) Run(ctx context.Context, g *globals, line *kong.Context) error {
	client, err := g.client()
	if err != nil {
		return err
	}
	result, err := client.Sink(ctx, c.Name, apiclient.SinkAction(line.Selected().Name))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(g.stdout, result.Message)
	return err
}

type sinkSkipCmd struct {
	Name    string  `arg:"" help:"The sink's name, as status shows it."`
	Message string  `placeholder:"ID" help:"The message to skip, as status names it. Without this nothing is skipped, and the next message is named."`
	To      *string `placeholder:"QUEUE" help:"Move the message to this queue as a dead letter, instead of discarding it."`
}

func (c *sinkSkipCmd) Run(ctx context.Context, g *globals) error {
	var to string
	if c.To != nil {
		to = *c.To
		if to == "" {
			return errors.New("--to is blank; name a queue, or leave it out to discard the message")
		}
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	result, err := client.Skip(ctx, c.Name, c.Message, to)
	if refusal, ok := errors.AsType[*apiclient.Error](err); ok && refusal.Status == http.StatusConflict && c.Message == "" && to != "" {
		return fmt.Errorf("%w, and add --to again to keep it", err)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(g.stdout, result.Message)
	return err
}
