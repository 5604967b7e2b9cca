package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

const (
	getBatchMessages = 1000
	backoutTimeout   = 10 * time.Second
)

type getCmd struct {
	readFlags
	All bool `help:"Remove every selected message. Into a pipe, this or --count is needed."`
}

// Validate is called by the parser of the command line.
func (c *getCmd) Validate() error {
	if c.All && c.Count != nil {
		return errors.New("give either --all or --count")
	}
	return nil
}

func (c *getCmd) Run(ctx context.Context, g *globals) error {
	wanted, matches, err := c.selection()
	if err != nil {
		return err
	}
	if wanted == 0 && !c.All && isPipe(g.stdout) {
		return errors.New("nothing was removed, as the reader of a pipe may keep only a part of it; " +
			"say how many to remove with --count N or --all, look with `bridge browse`, or use `bridge move`")
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	// A closed pipe must be an error, not the end of the process, for its batch to be put back at once.
	signal.Ignore(syscall.SIGPIPE)

	removed, err := takeMatches(matches, wanted, func(m match, most int) (int, bool, error) {
		count := min(cmp.Or(most, getBatchMessages), getBatchMessages)
		n, err := c.getBatch(ctx, client, c.options(m, count), g.stdout)
		return n, n > 0, err
	})
	if err != nil {
		return fmt.Errorf("removed %s from %s; %w", countMessages(removed), c.Queue, err)
	}
	return nil
}

// getBatch gets messages in a unit of work, which it commits only once they are written out.
func (c *getCmd) getBatch(ctx context.Context, client *apiclient.Client, o apiclient.GetOptions, out io.Writer) (n int, err error) {
	unit, err := client.Begin(ctx)
	if err != nil {
		return 0, interruptedOr(ctx, err)
	}
	o.Unit = unit.ID
	var text []byte
	err = client.Get(ctx, c.Queue, o, func(r *message.Record) error {
		text, n = c.appendMessage(text, r), n+1
		return nil
	})
	err = interruptedOr(ctx, err)

	// From here an interrupt waits, so that what is written is also removed.
	ctx = context.WithoutCancel(ctx)
	if err == nil && n > 0 {
		stop := keepUnitAlive(ctx, client, unit)
		if err = writeOut(out, text); err != nil {
			err = fmt.Errorf("a batch of %s stays on the queue, although part of it may have been written: %w", countMessages(n), err)
		}
		stop()
	}
	if err != nil || n == 0 {
		ctx, cancel := context.WithTimeout(ctx, backoutTimeout)
		defer cancel()
		_ = client.Backout(ctx, unit.ID) // Failing this, the server backs it out when it is idle.
		return 0, err
	}
	if err := client.Commit(ctx, unit.ID); apiclient.IsUnknown(err) {
		return 0, fmt.Errorf("the last %s written may still be on the queue; browse it to see: %w", countMessages(n), err)
	} else if err != nil {
		return 0, fmt.Errorf("the last %s written could not be removed, and will come again: %w", countMessages(n), err)
	}
	return n, nil
}

// keepUnitAlive stops the server from taking a slow reader of the output for a client that has gone.
func keepUnitAlive(ctx context.Context, client *apiclient.Client, unit apiclient.Unit) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for pause := max(time.Second, time.Duration(unit.IdleSeconds*float64(time.Second))/4); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				_ = client.Touch(ctx, unit.ID) // The commit reports a unit that was lost.
			}
		}
	})
	return func() { cancel(); running.Wait() }
}

var errInterrupted = errors.New("interrupted")

// interruptedOr names a signal as the cause of an error that follows one.
func interruptedOr(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
