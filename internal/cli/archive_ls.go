package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"mqbridge/internal/archive"
	"mqbridge/sinks/file"
)

type archiveLsCmd struct {
	archiveArgs
	JSON bool `help:"Print a JSON object for each file."`
}

// listedFile is a line of `archive ls --json`.
type listedFile struct {
	Path       string    `json:"path"`
	Series     string    `json:"series"`
	Sequence   uint64    `json:"sequence"`
	Sealed     bool      `json:"sealed"`
	Size       int64     `json:"size"`
	Count      int64     `json:"count"`
	Selected   int64     `json:"selected"`
	MinPutTime time.Time `json:"minPutTime,omitzero"`
	MaxPutTime time.Time `json:"maxPutTime,omitzero"`
}

func (c *archiveLsCmd) Run(ctx context.Context, g *globals) error {
	folder, selection, err := c.open(ctx, g)
	if err != nil {
		return err
	}
	trouble, selecting := archiveTrouble{g: g}, !selection.IsZero()
	series, err := archive.Touched(folder, selection, trouble.observer())
	if err != nil {
		return err
	}
	var listed []listedFile
	for _, f := range slices.Concat(series...) {
		held, err := archive.Describe(ctx, folder, f, selection)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			trouble.report(err)
		case held.Selected > 0 || !selecting:
			listed = append(listed, listedFile{
				Path: f.Path, Series: held.Series, Sequence: held.Sequence, Sealed: f.Sealed, Size: f.Size,
				Count: held.Count, Selected: held.Selected, MinPutTime: held.MinPutTime, MaxPutTime: held.MaxPutTime,
			})
		}
	}
	if c.JSON {
		err = printFileObjects(g.stdout, listed)
	} else {
		err = printFileTable(g, listed, selecting)
	}
	return errors.Join(err, trouble.outcome())
}

func printFileObjects(w io.Writer, listed []listedFile) error {
	out := json.NewEncoder(w)
	for _, f := range listed {
		if err := out.Encode(f); err != nil {
			return err
		}
	}
	return nil
}

func printFileTable(g *globals, listed []listedFile, selecting bool) error {
	out := newTable(g.stdout)
	if len(listed) > 0 {
		fmt.Fprintln(out, "FIRST PUT\tLAST PUT\tMESSAGES\tSIZE\tSTATE\tFILE")
	}
	var messages, size int64
	for _, f := range listed {
		count, state, name := strconv.FormatInt(f.Count, 10), "open", f.Path
		if selecting {
			count = fmt.Sprintf("%d of %d", f.Selected, f.Count)
		}
		if f.Sealed {
			state = "sealed"
		}
		if strings.ContainsFunc(name, unicode.IsControl) {
			name = strconv.Quote(name)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%v\t%s\t%s\n", putTimeCell(f.MinPutTime), putTimeCell(f.MaxPutTime), count, file.Size(f.Size), state, name)
		messages, size = messages+f.Selected, size+f.Size
	}
	err := out.Flush()
	fmt.Fprintf(g.stderr, "%s in %s, %v\n", countNoun(messages, "message"), countNoun(len(listed), "file"), file.Size(size))
	return err
}

func putTimeCell(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}
