package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mqbridge/sinks"
)

const maxBodyBytes = 1 << 20

// spool writes each batch to a file of JSON records. The file appears whole or
// not at all, and is named for the attempt, so its presence settles any doubt.
type spool struct{ dir string }

func (s spool) path(batch sinks.Batch) string {
	return filepath.Join(s.dir, fmt.Sprintf("%020d-%s.jsonl", batch.Number, batch.Token))
}

func (s spool) Open(_ context.Context, session sinks.Session) (sinks.Receipt, error) {
	if session.InDoubt == nil {
		return sinks.Receipt{}, nil
	}
	switch _, err := os.Stat(s.path(*session.InDoubt)); {
	case errors.Is(err, fs.ErrNotExist):
		return sinks.Receipt{}, nil
	case err != nil:
		return sinks.Receipt{}, err
	}
	// The attempt may have died between its rename and its sync.
	return sinks.Receipt{Held: len(session.InDoubt.Records)}, syncPath(s.dir)
}

func (s spool) Deliver(_ context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	var lines []byte
	for i, record := range batch.Records {
		if len(record.Body) > maxBodyBytes {
			return sinks.Receipt{}, &sinks.Rejection{Index: i, Cause: errors.New("the body is over 1 MiB")}
		}
		lines = append(record.AppendJSON(lines), '\n')
	}
	draft := filepath.Join(s.dir, "draft")
	if err := os.WriteFile(draft, lines, 0o600); err != nil {
		return sinks.Receipt{}, err
	}
	if err := syncPath(draft); err != nil {
		return sinks.Receipt{}, err
	}
	if err := os.Rename(draft, s.path(batch)); err != nil {
		return sinks.Receipt{}, err
	}
	return sinks.Receipt{}, syncPath(s.dir)
}

func (spool) Close() error { return nil }

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
