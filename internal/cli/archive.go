package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/archive"
)

type archiveCmd struct {
	Ls     archiveLsCmd     `cmd:"" help:"List an archive's files, with their counts and put times. Needs no server."`
	Cat    archiveCatCmd    `cmd:"" help:"Print an archive's records as JSON lines, including those not yet sealed. Needs no server."`
	Verify archiveVerifyCmd `cmd:"" help:"Check every byte of an archive, and that no file is missing. Needs no server."`
	Export archiveExportCmd `cmd:"" help:"Print messages as a dmpmqmsg file, for IBM MQ."`
	Import archiveImportCmd `cmd:"" help:"Add the messages of dmpmqmsg files to an archive."`
}

// archiveArgs is what ls, cat and verify share.
type archiveArgs struct {
	Dir string `arg:"" help:"The archive folder, a folder within it, one of its files, or s3://bucket/prefix."`
	selectionFlags
}

// open also prints the time range, which may have been typed relative or with no zone.
func (a *archiveArgs) open(ctx context.Context, g *globals) (archive.Folder, archive.Selection, error) {
	selection, err := a.selection(time.Now())
	if err != nil {
		return nil, selection, err
	}
	folder, err := archive.OpenFolder(ctx, a.Dir)
	if err == nil && (a.Since != "" || a.Until != "") {
		fmt.Fprintf(g.stderr, "selecting messages %s\n", selection.Window())
	}
	return folder, selection, err
}

// archiveTrouble reports what is wrong with files as they are read. The commands
// go on past such a file, since someone who is recovering messages wants all that
// are left, and then fail.
type archiveTrouble struct {
	g     *globals
	files int
}

func (t *archiveTrouble) observer() archive.Observer {
	return archive.Observer{Warn: func(text string) { fmt.Fprintf(t.g.stderr, "warning: %s\n", text) }}
}

func (t *archiveTrouble) report(err error) {
	t.files++
	fmt.Fprintf(t.g.stderr, "bridge: %v\n", err)
}

func (t *archiveTrouble) outcome() error {
	if t.files == 0 {
		return nil
	}
	return fmt.Errorf("the output is incomplete, as %s could not be read in full; restore what is damaged from a backup", countNoun(t.files, "file"))
}

// missingFiles counts the files that a replay or an export had to go without.
type missingFiles int

func (m *missingFiles) add(files int) { *m += missingFiles(files) }

func (m *missingFiles) outcome(work string) error {
	if *m == 0 {
		return nil
	}
	return fmt.Errorf("the %s is incomplete, as the archive lacks %s that may hold selected messages; restore what is missing and run it again",
		work, countNoun(int(*m), "file"))
}

func countNoun[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

type archiveCatCmd struct{ archiveArgs }

func (c *archiveCatCmd) Run(ctx context.Context, g *globals) error {
	folder, selection, err := c.open(ctx, g)
	if err != nil {
		return err
	}
	out, trouble, printed := bufio.NewWriterSize(g.stdout, 64<<10), archiveTrouble{g: g}, false
	for entry, err := range archive.Entries(ctx, folder, selection, trouble.observer()) {
		switch {
		case err == nil:
			// Written afresh, a record of an earlier version has its text in "body" too.
			line := append(entry.Record.AppendJSON(out.AvailableBuffer()), '\n')
			if _, err := out.Write(line); err != nil {
				return err
			}
			printed = true
		case entry.File.Path == "" || ctx.Err() != nil:
			return errors.Join(err, out.Flush())
		default:
			trouble.report(err)
		}
	}
	if !printed && !selection.IsZero() {
		fmt.Fprintln(g.stderr, "no message matches the selection")
	}
	return errors.Join(out.Flush(), trouble.outcome())
}
