package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/server"
)

type drainCmd struct {
	Timeout time.Duration `default:"10m" placeholder:"TIME" help:"Fail if it takes longer than this (${default})."`
	JSON    bool          `name:"json" help:"Print one JSON object."`
}

func (c *drainCmd) Run(ctx context.Context, g *globals) error {
	if c.Timeout <= 0 || c.Timeout > apiclient.MaxWait {
		return fmt.Errorf("--timeout is %v; use a time such as 30s or 10m, up to %v", c.Timeout, apiclient.MaxWait)
	}
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	result, err := server.Drain(ctx, settings, server.Options{Logger: warningsTo(g.stderr)}, g.client, c.Timeout)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; what was not delivered stays queued")
	case err != nil:
		return err
	case len(result.Sinks) == 0:
		return errors.New("there is no sink to drain; list sinks in a file and name it in BRIDGE_CONFIG")
	}
	if err := c.print(g, result); err != nil || result.Drained {
		return err
	}
	return exitCode(1)
}

func (c *drainCmd) print(g *globals, result apiclient.DrainResult) error {
	var text []byte
	for _, s := range result.Sinks {
		text = fmt.Appendf(text, "Sink %s: %d delivered, %d filtered out, %d dead-lettered.\n", s.Name, s.Delivered, s.Filtered, s.DeadLettered)
		if s.DeadLettered > 0 {
			fmt.Fprintf(g.stderr, "Sink %s dead-lettered %s; browse its deadLetterQueue to see why.\n", s.Name, countMessages(int(s.DeadLettered)))
		}
		if s.Problem != "" {
			fmt.Fprintf(g.stderr, "bridge: sink %s is not drained: %s\n", s.Name, printable(s.Problem))
		}
	}
	for _, lost := range result.LostCopies {
		fmt.Fprintf(g.stderr, "bridge: not everything reached the sinks. %s\n", describeLostCopies(lost))
	}
	if c.JSON {
		return json.NewEncoder(g.stdout).Encode(result)
	}
	_, err := g.stdout.Write(text)
	return err
}
