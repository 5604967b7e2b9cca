package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
)

func TestContract(t *testing.T) {
	sinktest.Run(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
		dir := t.TempDir()
		return sinktest.Destination{
			New:    func() (sinks.Sink, error) { return spool{dir}, nil },
			Read:   func() ([]*message.Record, error) { return readAll(dir) },
			Poison: message.New(make([]byte, maxBodyBytes+1)),
		}
	})
}

func readAll(dir string) (records []*message.Record, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	for _, path := range paths {
		lines, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(lines) {
			record := new(message.Record)
			if err := json.Unmarshal(line, record); err != nil {
				return nil, err
			}
			records = append(records, record)
		}
	}
	return records, err
}
