package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/archive"
	"mqbridge/internal/flow/replay"
	"mqbridge/internal/mq/mqclient"
)

// runRemote replays to another queue manager, with a ledger on this machine.
func (c *replayCmd) runRemote(ctx context.Context, g *globals, selection archive.Selection, options replay.Options, revise *revision) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	root, err := c.ledgerRoot()
	if err != nil {
		return err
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
	ledger, err := replay.OpenRemoteLedger(root, conn)
	if err != nil {
		return fmt.Errorf("open the ledger of replays to %s: %w\nnothing was put; let any other replay to it end, or name a folder that you can write to with --ledger",
			printable(conn.QMgr()), err)
	}
	defer func() { _ = ledger.Close() }()

	report := newReplayReport(g.stderr, c.DryRun)
	report.say("selecting messages %s", selection.Window())
	report.say("replays to %s are remembered in %s; runs by another user or machine are not known there", printable(conn.QMgr()), ledger.Dir)
	o := replay.RemoteOptions{Options: options, Ledger: ledger, Preview: archive.Select(ctx, folder, selection, archive.Observer{})}
	if c.InDoubt != nil {
		o.InDoubt = replay.Resolution(*c.InDoubt)
	}
	if c.Again {
		repeat, err := ledger.BeginRepeat(apiclient.RepeatRequest{Names: c.repeatNames(selection), DryRun: c.DryRun}, time.Now())
		if err != nil {
			return err
		}
		o.Repeat = repeat.ID
		report.repeating(repeat)
	}

	o.Report = report.progress
	var missing missingFiles
	records := archive.Select(ctx, folder, selection, archive.Observer{Progress: report.read, Warn: report.warn, Missing: missing.add})
	totals, err := replay.RunRemote(ctx, conn, revise.all(records), o)
	if doubt, ok := errors.AsType[*replay.Doubt](err); ok {
		return fmt.Errorf("%w\nnothing more was put; find out whether that message arrived, and add --in-doubt skip if it did, or --in-doubt put if not", doubt)
	}
	report.finish(totals, revise, err == nil)
	if err != nil {
		return c.stopped(ctx, selection, err)
	}
	return c.conclude(report, totals, missing, func() error { return ledger.FinishRepeat(o.Repeat) })
}

// ledgerRoot does not depend on the working directory, so that a second run finds the first one's ledger.
func (c *replayCmd) ledgerRoot() (string, error) {
	if c.Ledger != "" {
		return c.Ledger, nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is nowhere to remember this replay, as %w; name a folder with --ledger", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "mqbridge", "replays"), nil
}
