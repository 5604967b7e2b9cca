package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/mqclient"
	"mqbridge/internal/replay"
)

// markInterval is how often a run prints its mark, which is all that a killed one leaves behind.
const markInterval = 5 * time.Second

// runRemote replays to another queue manager, which keeps no record of what was replayed.
func (c *replayCmd) runRemote(ctx context.Context, g *globals, selection archive.Selection, options replay.Options, revise *revision) error {
	if c.Again {
		return errors.New("another queue manager keeps no record of replays, so every run puts all that it selects; leave out --again")
	}
	settings, err := c.settings()
	if err != nil {
		return err
	}
	o := replay.RemoteOptions{Options: options}
	if c.Resume != nil {
		if o.Resume, err = replay.ParseMark(*c.Resume); err != nil {
			return fmt.Errorf("--resume: %w", err)
		}
	}
	folder, err := archive.OpenFolder(ctx, c.Dir)
	if err != nil {
		return err
	}
	conn, err := mqclient.Dial(ctx, settings)
	if err != nil {
		return fmt.Errorf("%w\nnothing was put; bridge ping, with the same connection flags, shows each step", err)
	}
	defer func() { _ = conn.Close() }()

	report := newReplayReport(g.stderr, c.DryRun)
	report.remote = true
	report.say("selecting messages %s", selection.Window())
	report.say("note: queue manager %s keeps no record of replays, so a second run puts them again; a queue's STREAMQ copies them too", printable(conn.QMgr()))
	var marked time.Time
	o.Report, o.Committed = report.progress, func(done replay.Mark) {
		if time.Since(marked) >= markInterval {
			marked = time.Now()
			report.say("committed so far:%s", resumeFlags(selection, done))
		}
	}
	var missing missingFiles
	records := archive.Select(ctx, folder, selection, archive.Observer{Progress: report.read, Warn: report.warn, Missing: missing.add})
	result, err := replay.RunRemote(ctx, conn, revise.all(records), o)
	report.finish(result.Totals, revise, err == nil)
	if err != nil {
		return c.stoppedRemote(ctx, selection, result, err)
	}
	if result.Put > 0 && !c.DryRun {
		report.say("committed in all:%s", resumeFlags(selection, result.Done))
	}
	if err := missing.outcome("replay"); err != nil {
		return fmt.Errorf("%w\non another queue manager a second run repeats this one, so then replay the restored files alone", err)
	}
	return nil
}

func (c *replayCmd) stoppedRemote(ctx context.Context, s archive.Selection, result replay.RemoteResult, cause error) error {
	if errors.Is(cause, replay.ErrOtherSelection) {
		return fmt.Errorf("--resume: %w, so nothing was put; give that run's archive, --to and selection, with the times that it printed", cause)
	}
	if cause = explainStop(ctx, cause); c.DryRun {
		return cause
	}
	again := func(done replay.Mark) string {
		if flags := resumeFlags(s, done); flags != "" {
			return "run the command again with" + flags
		}
		return "run the command again"
	}
	if d := result.Doubt; d != nil {
		return fmt.Errorf("%w\nthe first %d of the selection are put; the commit of the next %d got no answer, so all of those were put or none; the last is MsgId %s on %s\n"+
			"if it arrived, %s\nif not, or if you cannot tell, %s; at most those %[3]d are then put twice",
			cause, result.Done.Count, d.Count, d.LastMsgID, printable(d.LastQueue), again(d.IfPut), again(result.Done))
	}
	return fmt.Errorf("%w\nthe first %d of the selection are put, and no others\nto go on from here, %s; nothing will be put twice", cause, result.Done.Count, again(result.Done))
}

func resumeFlags(s archive.Selection, done replay.Mark) string {
	if done.Count == 0 {
		return absoluteWindow(s)
	}
	return absoluteWindow(s) + " --resume " + done.String()
}
