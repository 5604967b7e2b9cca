package archive

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"mqbridge/mqcore/message"
)

// Latest returns a time that none of the file's records was put after, as far as
// its name tells. A file without a span, such as an open one, is later than all others.
func (f File) Latest() time.Time {
	if f.Span == nil {
		return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return f.Span.Last.Add(time.Second - 1)
}

// Mentioning yields the selected records of one file whose text holds an id, in any
// field or in the body. It is quick because it parses no others. An error is the
// last thing yielded.
func Mentioning(ctx context.Context, folder Folder, f File, id message.ID, s Selection) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		r, err := Open(folder, f)
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = r.Close() }() // it was only read
		r.wanted = s.touchesBatch
		text := []byte(id.String())
		for {
			record, err := r.nextHolding(ctx, text)
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(nil, err)
				return
			case s.Matches(record) && !yield(record, nil):
				return
			}
		}
	}
}

func (r *Reader) nextHolding(ctx context.Context, text []byte) (*message.Record, error) {
	for ctx.Err() == nil {
		line, err := r.Line()
		if err != nil {
			return nil, err
		}
		if bytes.Contains(line, text) {
			return r.parse(line)
		}
	}
	return nil, ctx.Err()
}
