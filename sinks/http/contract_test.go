package http

import (
	"bytes"
	"errors"
	"net/http"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
)

// shop is an application behind a receiver.
type shop struct {
	t *testing.T
	// keys, unless nil, holds the idempotency keys of the requests that it has applied.
	keys   map[string]bool
	orders []received
	// failures is how many requests are still to be applied and then hung up on.
	failures int
}

func (s *shop) answer(w http.ResponseWriter, a arrival) {
	if bytes.Contains(a.body, []byte("poison")) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	if !s.keys[a.key] {
		s.orders = append(s.orders, a.messages(s.t)...)
	}
	if s.keys != nil {
		s.keys[a.key] = true
	}
	if s.failures > 0 {
		s.failures--
		panic(http.ErrAbortHandler)
	}
}

func (s *shop) read() (records []*message.Record, err error) {
	for _, order := range s.orders {
		r := &message.Record{ID: order.Headers["MQ-Id"], Message: *message.New(order.body())}
		var msgErr, correlErr error
		r.MsgID, msgErr = message.ParseID(order.Headers["MQ-MsgId"])
		r.CorrelID, correlErr = message.ParseID(order.Headers["MQ-CorrelId"])
		records, err = append(records, r), errors.Join(err, msgErr, correlErr)
	}
	return records, err
}

type suite func(*testing.T, sinktest.Guarantee, func(*testing.T) sinktest.Destination)

func contract(t *testing.T, run suite, guarantee sinktest.Guarantee) {
	for name, settings := range map[string]Settings{"Singly": {}, "InBatches": {BatchMessages: 3}} {
		t.Run(name, func(t *testing.T) {
			run(t, guarantee, func(t *testing.T) sinktest.Destination {
				t.Parallel()
				s := &shop{t: t, keys: map[string]bool{}}
				r := newReceiver(t, s.answer)
				d := sinktest.Destination{
					New: func() (sinks.Sink, error) { return New(r.settings(settings)) },
					Read: func() (records []*message.Record, err error) {
						r.locked(func() { records, err = s.read() })
						return records, err
					},
					Poison: message.NewText("poison"),
					// Enough to outlast the quick retries, and one that net/http may add.
					FailMidway: func() { r.locked(func() { s.failures = quickRetries + 2 }) },
				}
				if guarantee == sinktest.AtLeastOnce {
					s.keys = nil
				}
				return d
			})
		})
	}
}

func TestContractWithAReceiverThatRemembersNoKeys(t *testing.T) {
	contract(t, sinktest.Run, sinktest.AtLeastOnce)
}

func TestContractIsExactlyOnceForAReceiverThatRemembersKeys(t *testing.T) {
	contract(t, sinktest.Run, sinktest.ExactlyOnce)
}

func TestADeposedLeadersLateRequestHasTheKeyThatItsSuccessorUsed(t *testing.T) {
	contract(t, sinktest.RunTakeOvers, sinktest.ExactlyOnce)
}
