package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// A full target is an outage only once it has had no room for fullPatience.
// Without that, a shallow queue with a live consumer would get one queueful for
// each of the loop's back-offs.
const (
	fullPatience = time.Second
	fullPoll     = 5 * time.Millisecond
)

// faultsOfAMessage are the refusals that no wait can mend, and that the next message need not meet.
var faultsOfAMessage = []message.Reason{
	message.ReasonMsgTooBigForQ, message.ReasonMsgTooBigForQMgr, message.ReasonMsgTooBigForChannel,
	message.ReasonPropertiesTooBig, message.ReasonHeaderError, message.ReasonRFHError, message.ReasonRFHFormatError,
}

// A unitOfWork is an open target queue, here or on another queue manager.
type unitOfWork interface {
	// put puts m, which is the copy of record, under syncpoint and with its context.
	put(ctx context.Context, record *message.Record, m *message.Message) error
	commit(ctx context.Context) error
}

// deliver commits whenever a put is refused, which fits a batch to any MAXUMSGS.
func deliver(ctx context.Context, to unitOfWork, settings Settings, records []*message.Record) (sinks.Receipt, error) {
	for held, advanced := 0, time.Now(); ; {
		n, refusal := stage(ctx, to, records[held:], settings.KeepReplyTo)
		if n > 0 {
			if err := to.commit(ctx); err != nil {
				return sinks.Receipt{}, fmt.Errorf("commit the puts to %s: %w", settings.Name, err)
			}
			held, advanced = held+n, time.Now()
		}
		rejection, rejected := errors.AsType[*sinks.Rejection](refusal)
		switch {
		case refusal == nil:
			return sinks.Receipt{}, nil
		case rejected:
			rejection.Index = held
			return sinks.Receipt{Held: held}, rejection
		case n > 0 && errors.Is(refusal, message.ReasonSyncpointLimitReached):
		case errors.Is(refusal, message.ReasonQFull) && time.Since(advanced) < fullPatience:
			select {
			case <-ctx.Done():
			case <-time.After(fullPoll):
			}
		default:
			return sinks.Receipt{}, fmt.Errorf("put to %s: %w", settings.Name, refusal)
		}
	}
}

// stage puts records until one is refused, and counts those before it.
func stage(ctx context.Context, to unitOfWork, records []*message.Record, keepReplyTo bool) (int, error) {
	for i, record := range records {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		m := record.Message
		if !keepReplyTo {
			if err := clearReplyTo(&m); err != nil {
				return i, &sinks.Rejection{Cause: err}
			}
		}
		if err := to.put(ctx, record, &m); err != nil {
			if slices.Contains(faultsOfAMessage, message.ReasonOf(err)) || m.Validate() != nil {
				err = &sinks.Rejection{Cause: err}
			}
			return i, err
		}
	}
	return len(records), nil
}
