package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/archive/dmpmqmsg"
)

type archiveExportCmd struct {
	Dir string `arg:"" help:"The archive: a folder, one of its files, or s3://bucket/prefix."`
	selectionFlags
}

func (c *archiveExportCmd) Run(ctx context.Context, g *globals) error {
	now := time.Now()
	selection, err := c.selection(now)
	if err != nil {
		return err
	}
	folder, err := archive.OpenFolder(ctx, c.Dir)
	if err != nil {
		return err
	}
	warn := func(text string) { fmt.Fprintln(g.stderr, "warning:", text) }
	out, count, sources := dmpmqmsg.NewWriter(g.stdout, version(), now.UTC()), 0, map[string]bool{}
	var missing missingFiles
	var masked, expired int
	for r, err := range archive.Select(ctx, folder, selection, archive.Observer{Warn: warn, Missing: missing.add}) {
		if err == nil {
			err = out.Write(r)
		}
		if err != nil {
			return fmt.Errorf("the export is incomplete after %s: %w", countMessages(count), errors.Join(err, out.Flush()))
		}
		count++
		sources[r.SourceQueue] = true
		if r.Masked {
			masked++
		}
		if o := r.Original; o != nil && !o.Expires.IsZero() && !o.Expires.After(now) {
			expired++
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(g.stderr, "exported %s %s\n", countMessages(count), selection.Window())
	if len(sources) > 1 {
		warn(fmt.Sprintf("they come from %d queues, and dmpmqmsg loads a file to one; --source-queue exports each alone", len(sources)))
	}
	if masked > 0 {
		warn(fmt.Sprintf("%d of them are masked, which dmpmqmsg cannot tell; load the file only to a test queue", masked))
	}
	if expired > 0 {
		warn(fmt.Sprintf("%d of them have expired, and dmpmqmsg would load those with 0.1 s to live", expired))
	}
	return missing.outcome("export")
}

type archiveImportCmd struct {
	Dir         string   `arg:"" help:"The archive folder, which is created if need be."`
	Files       []string `arg:"" help:"Files that dmpmqmsg or qload wrote."`
	SourceQueue string   `placeholder:"QUEUE" help:"The queue that they are replayed to; by default the one that the file names."`
}

func (c *archiveImportCmd) Run(ctx context.Context, g *globals) error {
	if strings.Contains(c.Dir, "://") {
		return errors.New("import writes to a local folder; name one, and copy it to the bucket afterwards")
	}
	if info, err := os.Stat(c.Dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; name the archive first, and then the files", c.Dir)
	}
	for _, name := range c.Files {
		done, err := c.importFile(ctx, name)
		switch {
		case errors.Is(err, dmpmqmsg.ErrNoQueue):
			return fmt.Errorf("nothing of %s was imported: %w; name one with --source-queue", name, err)
		case err != nil:
			return fmt.Errorf("nothing of %s was imported: %w", name, err)
		case done.Count == 0:
			fmt.Fprintf(g.stderr, "%s holds no messages\n", name)
		case done.Before:
			fmt.Fprintf(g.stderr, "%s has been imported already, as %s\n", name, done.Path)
		default:
			fmt.Fprintf(g.stderr, "imported %s from %s as %s\n", countMessages(done.Count), name, done.Path)
		}
	}
	return nil
}

func (c *archiveImportCmd) importFile(ctx context.Context, name string) (dmpmqmsg.Imported, error) {
	file, err := os.Open(name)
	if err != nil {
		return dmpmqmsg.Imported{}, err
	}
	defer file.Close()
	return dmpmqmsg.Import(ctx, c.Dir, file, strings.TrimSpace(c.SourceQueue))
}
