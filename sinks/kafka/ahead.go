package kafka

import (
	"sync"

	"mqbridge/mqcore/message"
)

// prepared is the records that were encoded before their messages were a batch.
type prepared struct {
	// mu also guards the sink's Encoder, which Prepare and Deliver share.
	mu sync.Mutex
	// records are those of the last two calls of Prepare, less what has been used.
	// The batch being delivered may still need the older.
	records [2]map[*message.Record]Record
}

// Prepare encodes what is likely to be the next batch, while Kafka is busy with this one.
func (s *sink) Prepare(messages []*message.Record) {
	records := make(map[*message.Record]Record, len(messages))
	for _, m := range messages {
		// A failure comes again, to be dealt with, when the message is in a batch.
		if record, err := s.recordOf(m); err == nil {
			records[m] = record
		}
	}
	s.prepared.mu.Lock()
	defer s.prepared.mu.Unlock()
	s.prepared.records[0], s.prepared.records[1] = s.prepared.records[1], records
}

func (s *sink) recordOf(m *message.Record) (Record, error) {
	s.prepared.mu.Lock()
	defer s.prepared.mu.Unlock()
	for _, records := range s.prepared.records {
		if record, ok := records[m]; ok {
			delete(records, m)
			return record, nil
		}
	}
	return s.encoder.Encode(m)
}

func (s *sink) deadLetterOf(m *message.Record, cause error) Record {
	s.prepared.mu.Lock()
	defer s.prepared.mu.Unlock()
	return s.encoder.EncodeRefused(m, cause)
}
