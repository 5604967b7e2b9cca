package kafka

import (
	"testing"

	"mqbridge/mqcore/message"
)

type countingEncoder struct {
	layout
	calls int
}

func (e *countingEncoder) Encode(m *message.Record) (Record, error) {
	e.calls++
	return e.layout.Encode(m)
}

func TestPreparedMessagesAreEncodedOnceAndOnlyTheBatchIsSent(t *testing.T) {
	var messages []*message.Record
	for _, body := range []string{"a", "b", "c", "d"} {
		messages = append(messages, &message.Record{Message: *message.New([]byte(body))})
	}
	encoder := &countingEncoder{}
	s := &sink{encoder: encoder, topic: roomyTopic}
	s.Prepare(messages[1:3])
	s.Prepare(messages[3:])
	out, rejection := s.encode(messages[:3])
	if rejection != nil {
		t.Fatal(rejection)
	}
	var sent string
	for _, record := range out.records {
		sent += string(record.Value)
	}
	if sent != "abc" || encoder.calls != len(messages) {
		t.Errorf("sent %q after %d encodings, want abc after %d", sent, encoder.calls, len(messages))
	}
}
