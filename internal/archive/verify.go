package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Contents is what a file holds.
type Contents struct {
	Summary
	// Selected counts the records that match a selection.
	Selected int64
	// TornBytes is as for a Reader.
	TornBytes int64
}

// Describe reads no more than a file's seal, if that tells how much is selected.
func Describe(ctx context.Context, folder Folder, f File, s Selection) (Contents, error) {
	if f.Sealed {
		seal, err := ReadSeal(folder, f)
		if err != nil || s.covers(seal) {
			return Contents{Summary: seal, Selected: seal.Count}, err
		}
	}
	return examine(ctx, folder, f, s)
}

// examine checks every byte of a file, and parses every record.
func examine(ctx context.Context, folder Folder, f File, s Selection) (c Contents, err error) {
	r, err := Open(folder, f)
	if err != nil {
		return c, err
	}
	defer func() { _ = r.Close() }()
	for err = ctx.Err(); err == nil; err = ctx.Err() {
		record, err := r.Record()
		if errors.Is(err, io.EOF) {
			c.Summary, c.TornBytes = r.tally.summary(), r.torn
			return c, checkTornEnd(r)
		}
		if err != nil {
			return c, err
		}
		if s.Matches(record) {
			c.Selected++
		}
	}
	return c, err
}

func checkTornEnd(r *Reader) error {
	if prefix, err := r.tornIsPrefix(); prefix || err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", r.file.Path,
		damaged("its last %d bytes are corrupt; if a power cut did that, its sink mends it at the next start", r.torn))
}

// Verification is one run of checks over an archive.
type Verification struct {
	// Selection's time range picks the files, each of which is checked whole.
	Selection Selection
	// Collected accepts that a series has lost its oldest files to a collector or a lifecycle rule.
	Collected bool
	Observer  Observer
	// Problem is told of each damaged, missing or doubled file.
	Problem func(error)
}

// Totals counts what a Verification found.
type Totals struct {
	// Files, Open, Records and Selected count only intact files.
	Files, Open, Problems int
	Records, Selected     int64
}

// Run returns an error only if it could not look. What it finds goes to Problem.
func (v Verification) Run(ctx context.Context, folder Folder) (t Totals, err error) {
	l, err := surveyArchive(folder)
	if err != nil {
		return t, err
	}
	// Marks alone are an archive that retention or a collector has emptied.
	if len(l.files)+len(l.sealed)+len(l.start) == 0 {
		return t, fmt.Errorf("the folder holds no archive files; check that its volume is mounted, and %s", locationHint)
	}
	problem := func(err error) {
		t.Problems++
		v.Problem(err)
	}
	for _, g := range l.gaps() {
		if v.Selection.touchesGap(g) && (!v.Collected || g.before != nil) {
			problem(g)
		}
	}
	files := v.Selection.files(l.files)
	for i, f := range files {
		if i > 0 && f.Sequence > 0 && files[i-1].ID == f.ID {
			problem(fmt.Errorf("file %s is there twice, as %s and %s", f.ID, files[i-1].Path, f.Path))
		}
		c, err := examine(ctx, folder, f, v.Selection)
		switch {
		case ctx.Err() != nil:
			return t, ctx.Err()
		case errors.Is(err, fs.ErrNotExist) && (v.Collected || l.removedSince(folder, f)):
		case err != nil:
			problem(err)
		default:
			t.add(f, c)
			v.Observer.warnIfTorn(f, c.TornBytes)
		}
	}
	return t, nil
}

func (t *Totals) add(f File, c Contents) {
	t.Files++
	if !f.Sealed {
		t.Open++
	}
	t.Records += c.Count
	t.Selected += c.Selected
}

// removedSince reports whether retention has taken a file since it was listed.
func (l *listing) removedSince(folder Folder, f File) bool {
	if l.start[f.Series] <= f.Sequence {
		if fresh, err := survey(folder); err == nil {
			l.start = fresh.start
		}
	}
	return l.start[f.Series] > f.Sequence
}
