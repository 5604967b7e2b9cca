package connect

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mqbridge/testenv"
)

const confirmedPath = "../../internal/kafka/connect/record/testdata/confirmed.jsonl"

var rewrite = flag.Bool("rewrite", false, "rewrite "+confirmedPath+" from what IBM's connector produces")

// latin1 is bytes as a JSON string with one code point for each, or null.
type latin1 []byte

func (b latin1) MarshalJSON() ([]byte, error) {
	if b == nil {
		return []byte("null"), nil
	}
	runes := make([]rune, len(b))
	for i, c := range b {
		runes[i] = rune(c)
	}
	var text bytes.Buffer
	err := newEncoder(&text).Encode(string(runes))
	return text.Bytes(), err
}

func newEncoder(text *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	return encoder
}

// confirmed is an outcome as the file holds it. What the producer chooses is
// null: a timestamp from its clock, and the partition of a record with no key.
type confirmed struct {
	In        string      `json:"in"`
	With      string      `json:"with"`
	Key       latin1      `json:"key"`
	Value     latin1      `json:"value"`
	Headers   [][2]latin1 `json:"headers"`
	Timestamp *int64      `json:"timestamp"`
	Partition *int32      `json:"partition"`
	Topic     string      `json:"topic"`
}

func confirm(at pair, o outcome) confirmed {
	c := confirmed{In: at.in, With: at.with, Key: o.record.Key, Value: o.record.Value, Headers: [][2]latin1{}, Topic: o.record.Topic}
	for _, header := range o.record.Headers {
		c.Headers = append(c.Headers, [2]latin1{latin1(header.Key), header.Value})
	}
	if time.Since(o.record.Timestamp).Abs() > time.Hour {
		c.Timestamp = new(o.record.Timestamp.UnixMilli())
	}
	if c.Key != nil {
		c.Partition = &o.record.Partition
	}
	return c
}

func writeConfirmed(t *testing.T, trials []trial, outcomes map[pair]outcome) {
	var text bytes.Buffer
	write := func(line any) { testenv.Require(t, newEncoder(&text).Encode(line)) }
	for _, s := range allSamples {
		write(map[string]any{"message": s.name, "record": s.Record})
	}
	for _, tr := range trials {
		write(map[string]any{"config": tr.name, "keys": tr.keys, "partitions": tr.partitions()})
	}
	for _, tr := range trials {
		for _, s := range tr.samples {
			at := pair{s.name, tr.name}
			if o := outcomes[at]; o.record != nil {
				write(confirm(at, o))
			} else {
				write(struct {
					In     string `json:"in"`
					With   string `json:"with"`
					Failed string `json:"failed"`
				}{at.in, at.with, o.failed})
			}
		}
	}
	testenv.Require(t, os.MkdirAll(filepath.Dir(confirmedPath), 0o755))
	testenv.Require(t, os.WriteFile(confirmedPath, text.Bytes(), 0o644))
}
