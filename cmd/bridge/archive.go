package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mqbridge/internal/archive"
	"mqbridge/internal/vfs"
)

type archiveCmd struct {
	Cat archiveCatCmd `cmd:"" help:"Print an archive's records as JSON lines, including those not yet sealed. Needs no server."`
}

type archiveCatCmd struct {
	Dir string `arg:"" help:"The archive folder, a folder within it, or one of its files."`
}

// Run goes on past a file that it cannot read, since someone who is recovering
// messages wants all that are left, and then fails.
func (c *archiveCatCmd) Run(ctx context.Context, g *globals) error {
	folder, files, err := listArchive(c.Dir)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		if err := refuseOtherFiles(c.Dir); err != nil {
			return err
		}
		fmt.Fprintf(g.stderr, "%s holds no archive files\n", c.Dir)
	}
	out := bufio.NewWriterSize(g.stdout, 64<<10)
	failed := 0
	for i, f := range files {
		if i > 0 && files[i-1].Series == f.Series && f.Sequence > files[i-1].Sequence+1 {
			fmt.Fprintf(g.stderr, "warning: files are missing between %s and %s\n", files[i-1].ID, f.ID)
		}
		torn, readErr := catArchiveFile(ctx, out, folder, f)
		if err := errors.Join(out.Flush(), ctx.Err()); err != nil {
			return err
		}
		if readErr != nil {
			failed++
			fmt.Fprintf(g.stderr, "bridge: %v\n", readErr)
		}
		if torn > 0 {
			fmt.Fprintf(g.stderr, "warning: %q is open, and its last %d bytes are not yet a whole batch\n", f.Path, torn)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files could not be read in full, so the output is incomplete; restore them from a backup", failed, len(files))
	}
	return nil
}

func listArchive(name string) (archive.Folder, []archive.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; name the dir of a file sink, by default archive/ in the data folder", err)
	}
	if info.IsDir() {
		folder := archive.Dir(vfs.OS, name)
		files, err := archive.List(folder)
		return folder, files, err
	}
	f, ok := archive.FileAt(filepath.Base(name), info.Size())
	if !ok {
		return nil, nil, fmt.Errorf("%s is not an archive file; name a folder or a *%s file", name, archive.SealedSuffix)
	}
	return archive.Dir(vfs.OS, filepath.Dir(name)), []archive.File{f}, nil
}

// refuseOtherFiles tells the wrong folder from an archive that is not yet written
// or has been collected, which holds only folders and hidden marks.
func refuseOtherFiles(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // a collector has removed it
			return nil
		case err != nil || name == ".":
			return err
		}
		ignored := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "lost+found"
		if ignored && entry.IsDir() {
			return fs.SkipDir
		}
		// A sink may have started its first file since the listing.
		if _, ours := archive.FileAt(name, 0); ours || ignored || entry.IsDir() {
			return nil
		}
		return fmt.Errorf("%s holds no archive, but other files such as %q; name the dir of a file sink, by default archive/ in the data folder", dir, name)
	})
}

func catArchiveFile(ctx context.Context, out io.Writer, folder archive.Folder, f archive.File) (tornBytes int64, err error) {
	r, err := archive.Open(folder, f)
	if err != nil {
		return 0, err
	}
	defer func() { _ = r.Close() }()
	for ctx.Err() == nil {
		line, err := r.Line()
		if errors.Is(err, io.EOF) {
			return r.TornBytes(), nil
		}
		if err != nil {
			return 0, err
		}
		if _, err := out.Write(line); err != nil {
			return 0, err
		}
	}
	return 0, ctx.Err()
}
