package nats

import (
	"testing"

	"mqbridge/mqcore/message"
)

func TestARemovedMessageDoesNotRepeatUnderAnotherMaskedID(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	batch := batchOf("a", "b")
	r.deliverUnheard(batch, 1)
	r.must(r.handle().Purge(t.Context()))
	for _, record := range batch.Records {
		record.ID = message.MaskedID("new", record.ID)
	}
	r.open(&batch, 0)
	r.deliver(attemptAt(batch.Records...))
	r.wantStream("b")
}
