package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/mqcore/message"
	"mqbridge/sinks/kafka"
)

// latin1 is bytes written as one code point each.
type latin1 []byte

func (b *latin1) UnmarshalJSON(data []byte) error {
	var text *string
	if err := json.Unmarshal(data, &text); err != nil || text == nil {
		return err
	}
	*b = latin1{}
	for _, r := range *text {
		*b = append(*b, byte(r))
	}
	return nil
}

// confirmedLine is a message, a config, or what IBM's connector made of the two.
type confirmedLine struct {
	Message string
	Record  *message.Record

	Config     string
	Keys       keys
	Partitions int

	In, With, Topic, Failed string
	Key, Value              latin1
	Headers                 [][2]latin1
	Timestamp               *int64
	Partition               *int
}

func readConfirmed(t testing.TB) (messages map[string]*message.Record, configs map[string]confirmedLine, outcomes []confirmedLine) {
	data, err := os.ReadFile("testdata/confirmed.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	messages, configs = map[string]*message.Record{}, map[string]confirmedLine{}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var line confirmedLine
		switch err := decoder.Decode(&line); {
		case errors.Is(err, io.EOF):
			return messages, configs, outcomes
		case err != nil:
			t.Fatal(err)
		case line.Message != "":
			messages[line.Message] = line.Record
		case line.Config != "":
			configs[line.Config] = line
		default:
			outcomes = append(outcomes, line)
		}
	}
}

// outcome is a record in a form that compares and prints.
type outcome struct {
	refused                    bool
	topic, key, value, headers string
	timestamp                  int64
	atEpoch                    bool // The timestamp is 0, not absent.
}

func show(data []byte) string {
	if data == nil {
		return null
	}
	return string(data)
}

// varying are the dead-letter headers that hold the time or Java's own words.
var varying = map[string]bool{
	contextPrefix + "timestamp": true, contextPrefix + "exception.message": true, contextPrefix + "exception.stacktrace": true,
}

func outcomeOf(topic string, r kafka.Record) outcome {
	o := outcome{topic: topic, key: show(r.Key), value: show(r.Value)}
	for _, h := range r.Headers {
		switch {
		case strings.HasPrefix(h.Key, contextPrefix+"cause."):
		case varying[h.Key]:
			o.headers += h.Key + "|"
		default:
			o.headers += h.Key + "=" + show(h.Value) + "|"
		}
	}
	if !r.Timestamp.IsZero() {
		o.timestamp, o.atEpoch = r.Timestamp.UnixMilli(), r.Timestamp.UnixMilli() == 0
	}
	return o
}

func (l confirmedLine) outcome() outcome {
	if l.Failed != "" {
		return outcome{refused: true}
	}
	r := kafka.Record{Key: l.Key, Value: l.Value}
	for _, h := range l.Headers {
		r.Headers = append(r.Headers, kafka.Header{Key: string(h[0]), Value: h[1]})
	}
	o := outcomeOf(l.Topic, r)
	if l.Timestamp != nil {
		o.timestamp, o.atEpoch = *l.Timestamp, *l.Timestamp == 0
	}
	return o
}

func TestRecordsAreThoseThatIBMsConnectorMade(t *testing.T) {
	messages, configs, lines := readConfirmed(t)
	if len(lines) == 0 {
		t.Fatal("no outcomes are confirmed")
	}
	used := map[string]bool{}
	for _, line := range lines {
		name, config, m := line.With+"/"+line.In, configs[line.With], messages[line.In]
		e := mustEncoder(t, config.Keys, keys{"mqbridge.id.headers": "false"})
		r, err := e.Encode(m)
		got := outcomeOf(e.Topic(), r)
		if topic := config.Keys["errors.deadletterqueue.topic.name"]; err != nil && topic != "" {
			got = outcomeOf(e.Route(topic), e.EncodeRefused(m, err))
		} else if err != nil {
			got = outcome{refused: true}
		}

		want := line.outcome()
		if change, listed := intended[name]; listed {
			used[name] = true
			if change(&want, m, config.Keys); want == line.outcome() {
				t.Errorf("%s is listed as different, but is not", name)
			}
		}
		if got != want {
			t.Errorf("%s: %s (error %v; IBM's failure %q)", name, got.against(want), err, line.Failed)
		}
		if line.Partition != nil && bytes.Equal(r.Key, line.Key) {
			partitioner := kgo.StickyKeyPartitioner(nil).ForTopic(line.Topic)
			if got := partitioner.Partition(&kgo.Record{Key: r.Key}, config.Partitions); got != *line.Partition {
				t.Errorf("%s: partition %d, want %d", name, got, *line.Partition)
			}
		}
	}
	for name := range intended {
		if !used[name] {
			t.Errorf("%s is listed as different, but was not observed", name)
		}
	}
}

func (o outcome) against(want outcome) (text string) {
	compare := func(part string, got, want any) {
		if got != want {
			text += fmt.Sprintf("\n%s %#v\nwant %#v", part, got, want)
		}
	}
	if compare("refused", o.refused, want.refused); text == "" {
		compare("topic", o.topic, want.topic)
		compare("key", o.key, want.key)
		compare("value", o.value, want.value)
		compare("headers", o.headers, want.headers)
		compare("timestamp", o.timestamp, want.timestamp)
		compare("at the epoch", o.atEpoch, want.atEpoch)
	}
	return text
}
