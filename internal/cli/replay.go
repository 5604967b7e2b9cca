package cli

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/archive"
	"mqbridge/internal/flow/replay"
	"mqbridge/mqcore/message"
)

type replayCmd struct {
	Dir string `arg:"" help:"The archive: a folder, one of its files, or s3://bucket/prefix."`
	selectionFlags

	To     *string  `placeholder:"QUEUE" help:"Put them all here, and not to each one's source queue. Masked messages go nowhere else."`
	DryRun bool     `help:"Count what would be put and skipped, and put nothing."`
	Rate   *float64 `placeholder:"N" help:"Put at most this many messages a second."`
	Again  bool     `help:"Also put what an earlier replay has put or found queued, unless it is on the queue now. If this is interrupted, the same command resumes it."`
	Stream bool     `help:"Let the queue's STREAMQ copy the messages, so that sinks get them a second time."`
	Expiry string   `placeholder:"TIME|keep" help:"A new time to live, such as 30m, even for the expired; by default what is left of the original's. keep uses a record's own Expiry where the original's is unknown."`
	// Persistent asks for what every replay does.
	Persistent bool `hidden:"" help:"Make the messages persistent."`

	remoteFlags
	Ledger  string  `group:"Another queue manager" placeholder:"DIR" help:"The folder that remembers what was replayed there; mqbridge/replays in $XDG_STATE_HOME or ~/.local/state by default."`
	InDoubt *string `group:"Another queue manager" enum:"put,skip" placeholder:"put|skip" help:"What to do with the last commit of an earlier run, if this one stops to ask."`
}

func (c *replayCmd) Run(ctx context.Context, g *globals) error {
	selection, err := c.selection(time.Now().Truncate(10 * time.Millisecond))
	if err != nil {
		return err
	}
	o, err := c.options()
	if err != nil {
		return err
	}
	revise, err := c.revision()
	if err != nil {
		return err
	}
	if c.given() {
		return c.runRemote(ctx, g, selection, o, revise)
	}
	if c.InDoubt != nil {
		return errors.New("--in-doubt is for another queue manager; add that run's --conn-name and --channel, or leave it out, as this bridge knows what it has replayed")
	}
	return c.runLocal(ctx, g, selection, o, revise)
}

func (c *replayCmd) runLocal(ctx context.Context, g *globals, selection archive.Selection, o replay.Options, revise *revision) error {
	client, err := g.client()
	if err != nil {
		return err
	}
	o.Run, o.Selection = rand.Text(), c.describe(selection)
	if err := client.BeginRun(ctx, o.Run); err != nil {
		return err
	}
	defer endRun(ctx, client, o.Run)
	folder, err := archive.OpenFolder(ctx, c.Dir)
	if err != nil {
		return err
	}
	report := newReplayReport(g.stderr, c.DryRun)
	report.say("selecting messages %s", selection.Window())
	// The status comes before the listing, so no copy can slip between the two.
	status, err := client.Status(ctx)
	if err != nil {
		return err
	}
	report.unarchived(status.Sinks, selection.Until)
	if c.Again {
		repeat, err := client.BeginRepeat(ctx, apiclient.RepeatRequest{Names: c.repeatNames(selection), DryRun: c.DryRun})
		if err != nil {
			return err
		}
		o.Repeat = repeat.ID
		report.repeating(repeat)
	}

	o.Report = report.progress
	var missing missingFiles
	records := archive.Select(ctx, folder, selection, archive.Observer{Progress: report.read, Warn: report.warn, Missing: missing.add})
	totals, err := replay.Run(ctx, client, revise.all(records), o)
	report.finish(totals, revise, err == nil)
	if err != nil {
		return c.stopped(ctx, selection, err)
	}
	return c.conclude(report, totals, missing, func() error { return client.FinishRepeat(ctx, o.Repeat) })
}

// endRun also works after an interrupt. It may fail, as the server ends an idle run by itself.
func endRun(ctx context.Context, client *apiclient.Client, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = client.EndRun(ctx, id)
}

// conclude ends a replay that has come to the end of its selection.
func (c *replayCmd) conclude(report *replayReport, totals replay.Totals, missing missingFiles, finishRepeat func() error) error {
	// An --again stays unfinished, so that it puts only the rest once the files are back.
	if err := missing.outcome("replay"); err != nil {
		return err
	}
	if totals.AlreadyReplayed() > 0 && totals.Put == 0 && !c.Again {
		report.say("to put them a further time, add --again")
	}
	if c.Again && !c.DryRun {
		if err := finishRepeat(); err != nil {
			return fmt.Errorf("all is put, but the next such --again may resume this one, and so put nothing: %w", err)
		}
	}
	if totals.Masked > 0 {
		return fmt.Errorf("left out %s, as masked data does not go back to its source queue; replay the full archive, or name a queue with --to",
			countNoun(totals.Masked, "masked message"))
	}
	return nil
}

// describe spells the selection for the server's log.
func (c *replayCmd) describe(s archive.Selection) string {
	text := c.Dir + absoluteWindow(s)
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				text += " " + flag + " " + value
			}
		}
	}
	add("--source-queue", c.SourceQueue...)
	add("--selector", c.Selector)
	add("--expiry", c.Expiry)
	add("--correl-id", c.CorrelID...)
	add("--msg-id", c.MsgID...)
	return fmt.Sprintf("%.1000s", text)
}

func (c *replayCmd) options() (o replay.Options, _ error) {
	o.Stream, o.DryRun = c.Stream, c.DryRun
	if c.To != nil {
		if o.To = strings.TrimSpace(*c.To); o.To == "" {
			return o, errors.New("--to is blank; name a queue, or leave it out")
		}
	}
	if c.Rate != nil {
		if o.Rate = *c.Rate; o.Rate < 0.001 || math.IsNaN(o.Rate) {
			return o, fmt.Errorf("--rate is %v; use messages a second, from 0.001 up, or leave it out", o.Rate)
		}
	}
	return o, nil
}

// repeatNames spells the command as it was typed, and with its window made
// absolute, since "2h" is another time when the command is run again.
func (c *replayCmd) repeatNames(s archive.Selection) (names []string) {
	var to string
	if c.To != nil {
		to = strings.TrimSpace(*c.To)
	}
	for _, window := range []string{c.Since + "/" + c.Until, absoluteWindow(s)} {
		spelling := fmt.Appendf(nil, "%q %q %q %s %s %q", window, to, s.SourceQueue, s.MsgID, s.CorrelID, strings.TrimSpace(c.Selector))
		names = append(names, fmt.Sprintf("%x", sha256.Sum256(spelling)))
	}
	return names
}

// absoluteWindow returns the flags that select the same put times whenever they are given.
func absoluteWindow(s archive.Selection) (flags string) {
	if !s.Since.IsZero() {
		flags += " --since " + s.Since.UTC().Format(time.RFC3339Nano)
	}
	if !s.Until.IsZero() {
		flags += " --until " + s.Until.UTC().Format(time.RFC3339Nano)
	}
	return flags
}

func explainStop(ctx context.Context, cause error) error {
	switch {
	case ctx.Err() != nil:
		cause = errors.New("interrupted")
	case errors.Is(cause, archive.ErrDamaged):
		cause = fmt.Errorf("%w; restore the file, or move it out of the archive to go on without it", cause)
	}
	return cause
}

func (c *replayCmd) stopped(ctx context.Context, s archive.Selection, cause error) error {
	if cause = explainStop(ctx, cause); c.DryRun {
		return cause
	}
	step := "run the command again"
	if window := absoluteWindow(s); window != "" {
		step += " with" + window
	}
	return fmt.Errorf("%w\nto go on from here, %s; nothing will be put twice", cause, step)
}

// revision is what --expiry changes in each record.
type revision struct {
	// expiry is zero unless a new life was asked for.
	expiry int32
	keep   bool
	// unlimited counts the records whose own Expiry was dropped.
	unlimited int
}

func (c *replayCmd) revision() (*revision, error) {
	const tenth, longest = 100 * time.Millisecond, 999_999_999
	text := strings.TrimSpace(c.Expiry)
	v := &revision{keep: strings.EqualFold(text, "keep")}
	if text == "" || v.keep {
		return v, nil
	}
	life, err := archive.ParseAge(text)
	if err != nil || life <= 0 || life > longest*tenth {
		return nil, fmt.Errorf("--expiry is %q; use a time from 100ms to 1157d, or keep", text)
	}
	v.expiry = int32((life + tenth - 1) / tenth)
	return v, nil
}

func (v *revision) all(records iter.Seq2[*message.Record, error]) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		for r, err := range records {
			if err == nil {
				v.apply(r)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

func (v *revision) apply(r *message.Record) {
	switch {
	case v.expiry != 0:
		if r.Original != nil {
			r.Original.Restore(&r.Descriptor)
		}
		r.Expiry, r.Original = v.expiry, nil
	case r.Original == nil && r.Expiry != message.ExpiryUnlimited && !v.keep:
		// In an older copy this is what was left of its stream queue's CAPEXPRY. It says
		// nothing of the original, which it could make vanish moments after the replay.
		r.Expiry = message.ExpiryUnlimited
		v.unlimited++
	}
}
