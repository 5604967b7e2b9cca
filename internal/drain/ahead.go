package drain

import (
	"sync"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// preparer is a sink that can work on messages before they are a batch. Prepare
// runs beside Deliver, and must leave no trace at the destination: the messages
// are not held, and may never be delivered.
type preparer interface{ Prepare([]*message.Record) }

// readAhead readies the next batch of a local queue while this one is with the
// sink. The caller must wait before it uses the source again.
func (l *loop) readAhead() (wait func()) {
	var reader sync.WaitGroup
	claim, local := l.ledger.source().(*mqcore.Claim)
	// A spec with a batch size of its own has said how much is to be in memory.
	if !local || !l.behind || l.spec.BatchMessages != 0 {
		return reader.Wait
	}
	reader.Go(func() {
		records := claim.ReadAhead(l.options.BatchMessages, l.options.BatchBytes)
		// A sink must never see what its filter would drop or mask.
		if sink, ok := l.spec.Sink.(preparer); ok && l.spec.Filter == (Filter{}) {
			sink.Prepare(records)
		}
	})
	return reader.Wait
}
