package queue

import (
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

func TestABatchInDoubtIsRecognisedUnderAnotherMask(t *testing.T) {
	batch := sinks.Batch{Token: "t"}
	for _, id := range []string{"run-1", "run-2", "run-3"} {
		batch.Records = append(batch.Records, &message.Record{ID: message.MaskedID("new", id)})
	}
	// The first release gave a masked record its original's id.
	for _, last := range []string{"run-2", message.MaskedID("old", "run-2")} {
		saved := position{Version: positionVersion, Token: "t", Last: last, LastPersistent: last}
		held, err := heldOf(batch, saved.encode())
		if held != 2 || err != nil {
			t.Errorf("after %s it holds %d: %v", last, held, err)
		}
	}
}
