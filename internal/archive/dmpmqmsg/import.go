package dmpmqmsg

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore/message"
)

// ErrNoQueue means that a file does not say which queue its messages are from.
var ErrNoQueue = errors.New(`it has no "* Queue =" comment to say which queue it is from`)

// SeriesPrefix starts the name of an imported series, and so the ids that Import makes.
const SeriesPrefix = "dmp"

// Imported says what Import did.
type Imported struct {
	Count int
	// Path is the archive file, within the folder. Before is set if it was there already.
	Path   string
	Before bool
}

// Import adds all of a file's messages to an archive folder, or none, as a
// series of one sealed file. A queue, unless blank, replaces their SourceQueue.
//
// An exported message keeps its id. The series is named after a hash of the messages,
// and the ids of the others after the series. So they have the same ids, and are replayed once, however often and
// wherever the file is imported, and however it has been saved since.
func Import(ctx context.Context, dir string, file io.ReadSeeker, queue string) (Imported, error) {
	in := source{file: file, queue: queue}
	found, err := in.scan(ctx, func(int, *message.Record) error { return nil })
	if err != nil || found.count == 0 {
		return Imported{}, err
	}
	if err := vfs.OS.MkdirAll(dir); err != nil {
		return Imported{}, err
	}
	id, done := archive.ID{Series: found.series, Sequence: 1}, Imported{Count: found.count}
	err = archive.Walk(archive.Dir(vfs.OS, dir), ".", func(f archive.File) {
		if f.ID == id && f.Sealed {
			done.Path, done.Before = f.Path, true
		}
	})
	if err != nil || done.Before {
		return done, err
	}

	// Readers pass over a hidden file, so the messages appear all at once.
	temporary := filepath.Join(dir, ".import-"+rand.Text())
	out, err := vfs.OS.Create(temporary)
	if err != nil {
		return done, err
	}
	defer func() { _ = vfs.OS.Remove(temporary) }() // It is gone if all went well.
	w := archive.NewWriter(out, id)
	if err := errors.Join(in.copyTo(ctx, w, found), out.Close()); err != nil {
		return done, err
	}
	done.Path = w.Summary().Span().SealedPath(id.Path(found.firstQueue, time.Now()))
	final := filepath.Join(dir, done.Path)
	if err := vfs.OS.MkdirAll(filepath.Dir(final)); err != nil {
		return done, err
	}
	if err := vfs.OS.RenameNoReplace(temporary, final); err != nil {
		return done, err
	}
	return done, vfs.OS.SyncDir(filepath.Dir(final))
}

type source struct {
	file  io.ReadSeeker
	queue string
}

type contents struct {
	count              int
	series, firstQueue string
}

// scan reads the whole file, and numbers its messages from 1.
func (s source) scan(ctx context.Context, visit func(number int, r *message.Record) error) (c contents, _ error) {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return c, fmt.Errorf("it is read twice, so it cannot be a pipe: %w", err)
	}
	hash := sha256.New()
	var line []byte
	for r, err := range Read(s.file) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return c, err
		}
		// This is part of the stored format: another hash would have replays put imported messages again.
		line = fmt.Appendf(appendMQMD(line[:0], &r.Descriptor), "%q %q %d", r.QMgr, r.SourceQueue, len(r.Body))
		for _, p := range r.Properties {
			line = fmt.Appendf(line, " %q %T %q", p.Name, p.Value, p.Text())
		}
		if r.ID != "" || r.Masked {
			line = fmt.Appendf(line, " id %q %t", r.ID, r.Masked)
		}
		hash.Write(append(line, '\n'))
		hash.Write(r.Body)

		if r.SourceQueue = cmp.Or(s.queue, r.SourceQueue); r.SourceQueue == "" {
			return c, ErrNoQueue
		}
		c.count, c.firstQueue = c.count+1, cmp.Or(c.firstQueue, r.SourceQueue)
		if err := visit(c.count, r); err != nil {
			return c, err
		}
	}
	c.series = fmt.Sprintf("%s%x", SeriesPrefix, hash.Sum(nil)[:12])
	return c, nil
}

func (s source) copyTo(ctx context.Context, w *archive.Writer, expected contents) error {
	const batchRecords, batchBytes = 1000, 4 << 20
	var batch []*message.Record
	var size int
	found, err := s.scan(ctx, func(number int, r *message.Record) error {
		position := expected.series + "-" + strconv.Itoa(number)
		r.ID = cmp.Or(r.ID, position)
		batch, size = append(batch, r), size+r.Length()
		if len(batch) < batchRecords && size < batchBytes && number != expected.count {
			return nil
		}
		err := w.Append(position, batch, time.Now())
		batch, size = nil, 0
		return err
	})
	if err != nil {
		return err
	}
	if found != expected {
		return errors.New("it changed while it was being read; import it again once it is written")
	}
	return w.Seal()
}
