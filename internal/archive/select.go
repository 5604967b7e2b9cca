package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"mqbridge/mqcore/message"
)

// Observer follows a reading. Any function may be nil.
type Observer struct {
	// Progress is told how many bytes of the touched files have been read.
	Progress func(done, total int64)
	// Warn is told of missing or removed files, and of unfinished batches.
	Warn func(text string)
	// Absent is also told those warnings that are of missing or removed files.
	Absent func(text string)
	// Missing is also told how many files are missing, for each run that the time range may touch.
	Missing func(files int)
}

func (o Observer) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

func (o Observer) warnOfAbsence(format string, args ...any) {
	o.warn(format, args...)
	if o.Absent != nil {
		o.Absent(fmt.Sprintf(format, args...))
	}
}

func (o Observer) warnIfTorn(f File, torn int64) {
	if torn > 0 {
		o.warn("%q is open, and its last %d bytes are not yet a whole batch", f.Path, torn)
	}
}

// Entry is a selected record and where it is stored.
type Entry struct {
	Record *message.Record
	File   File
	// Number is the record's place in its file, from 1.
	Number int64
}

// Select is Entries for a caller that wants only the records.
func Select(ctx context.Context, folder Folder, s Selection, o Observer) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		for e, err := range Entries(ctx, folder, s, o) {
			if !yield(e.Record, err) {
				return
			}
		}
	}
}

// Entries yields the selected records, sealed or not, and opens only the files
// that the time range touches.
//
// Each series keeps the order in which it was archived. Of several series, the
// one whose next record was put first goes next, and the older one on a tie. A
// file is opened only when its turn comes, so memory follows the number of
// series that overlap in time.
//
// An error about a file comes with that File, and a caller that goes on gets the
// next file. Any other error is the last thing yielded.
func Entries(ctx context.Context, folder Folder, s Selection, o Observer) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		files, err := Touched(folder, s, o)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		m := merge{folder: folder, selection: s, observer: o}
		for _, series := range files {
			m.cursors = append(m.cursors, &cursor{files: series})
			for _, f := range series {
				m.total += f.Size
			}
		}
		defer m.close()
		for len(m.cursors) > 0 {
			if err := ctx.Err(); err != nil {
				yield(Entry{}, err)
				return
			}
			if e, err := m.step(); (e.Record != nil || err != nil) && !yield(e, err) {
				return
			}
		}
	}
}

// Touched returns the files that the selection's time range may touch, a slice
// for each series and the oldest series first. It warns of missing and removed files.
func Touched(folder Folder, s Selection, o Observer) ([][]File, error) {
	l, err := surveyArchive(folder)
	if err != nil {
		return nil, err
	}
	if len(l.files) == 0 {
		o.warn("the folder holds no archive files")
	}
	for _, g := range l.gaps() {
		if s.touchesGap(g) {
			o.warnOfAbsence("%v", g)
			if o.Missing != nil {
				o.Missing(int(g.last - g.first + 1))
			}
		}
	}
	l.warnOfRemovals(folder, s, o)
	return bySeries(folder, s.files(l.files)), nil
}

type merge struct {
	folder      Folder
	selection   Selection
	observer    Observer
	cursors     []*cursor
	done, total int64
}

// cursor is the rest of one series.
type cursor struct {
	files  []File
	reader *Reader // of files[0], or nil
	// head is the next record, if it has been read. It may not be selected.
	head Entry
	// counted is how much of files[0] has been reported as read.
	counted int64
}

// earliest returns a time that the cursor's next record was not put before.
func (c *cursor) earliest() time.Time {
	switch {
	case c.head.Record != nil:
		return c.head.Record.PutTime
	case c.files[0].Span != nil:
		return c.files[0].Span.First
	}
	return time.Time{}
}

// step advances the earliest cursor, and returns an entry if that gave one.
func (m *merge) step() (Entry, error) {
	c := slices.MinFunc(m.cursors, func(a, b *cursor) int { return a.earliest().Compare(b.earliest()) })
	if e := c.head; e.Record != nil {
		c.head = Entry{}
		if m.selection.Matches(e.Record) {
			return e, nil
		}
		return Entry{}, nil
	}
	f := c.files[0]
	err := m.readHead(c)
	if err == nil {
		m.count(c, min(c.reader.tally.Bytes, f.Size))
		return Entry{}, nil
	}
	if errors.Is(err, io.EOF) {
		err = nil
		m.observer.warnIfTorn(f, c.reader.TornBytes())
	}
	m.count(c, f.Size)
	c.close()
	if *c = (cursor{files: c.files[1:]}); len(c.files) == 0 {
		m.cursors = slices.DeleteFunc(m.cursors, func(other *cursor) bool { return other == c })
	}
	return Entry{File: f}, err
}

func (m *merge) readHead(c *cursor) (err error) {
	if c.reader == nil {
		if c.reader, err = Open(m.folder, c.files[0]); err != nil {
			return err
		}
		c.reader.wanted = m.selection.touchesBatch
	}
	line, err := c.reader.Line()
	if err != nil {
		return err
	}
	record, err := c.reader.parse(line)
	c.head = Entry{Record: record, File: c.files[0], Number: c.reader.number()}
	return err
}

func (m *merge) count(c *cursor, read int64) {
	if read > c.counted && m.observer.Progress != nil {
		m.done, c.counted = m.done+read-c.counted, read
		m.observer.Progress(m.done, m.total)
	}
}

func (m *merge) close() {
	for _, c := range m.cursors {
		c.close()
	}
}

func (c *cursor) close() {
	if c.reader != nil {
		_ = c.reader.Close() // it was only read
	}
}
