package jetstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// The stream is the fence. Every record is sent with the sequence that must be last,
// so it is stored straight after the record that its writer knows, or not at all.
//
//   - A writer has one record in flight. With two, a rival could take the first's
//     place, and the second would still find the sequence that it expects.
//   - A record whose fate is unknown is sent again unchanged. However many copies are
//     on their way, and however late they come, at most one is stored.
//   - A refusal says nothing of who has the place. Only reading the place does, and
//     the sequence that a refusal reports is never used.
//   - No message ID is sent or expected. One mismatch of Nats-Expected-Last-Msg-Id
//     can leave every replica refusing writes.

var errDeposed = errors.New("another bridge has taken over")

const retryPause = 25 * time.Millisecond

// offer sends a record once. It returns nil if the stream has it, and errDeposed if the
// stream never will. Any other error leaves that unknown.
func (s *stream) offer(ctx context.Context, l link, message []byte) error {
	var ack struct {
		apiResponse
		Stream string `json:"stream"`
		Seq    uint64 `json:"seq"`
	}
	err := s.request(ctx, &nats.Msg{
		Subject: s.subject(l.at.Segment()), Data: message,
		Header: nats.Header{js.ExpectedLastSeqHeader: {strconv.FormatUint(l.seq-1, 10)}},
	}, &ack)
	switch {
	case err == nil && (ack.Stream != s.name || ack.Seq != l.seq):
		return fmt.Errorf("message %d of stream %s was acknowledged as message %d of %q", l.seq, s.name, ack.Seq, ack.Stream)
	case !hasCode(err, codeWrongSequence):
		return err
	}
	// "Not found" is common here, while an earlier copy is still being stored.
	stored, err := s.get(ctx, messageQuery{Seq: l.seq})
	switch {
	case err != nil:
		return fmt.Errorf("stream %s does not end at message %d: %w", s.name, l.seq-1, err)
	case stored.hash != l.hash:
		return errDeposed
	}
	return nil
}

// append offers a record until its fate is known, or for StepDown. After an error
// its writer must append nothing more.
func (s *stream) append(ctx context.Context, l link, message []byte) error {
	deadline := time.Now().Add(s.timing.StepDown)
	for {
		err := s.offer(ctx, l, message)
		switch {
		case err == nil, errors.Is(err, errDeposed), errors.Is(err, ErrHalted), ctx.Err() != nil:
			return err
		case time.Now().After(deadline):
			return fmt.Errorf("stream %s has taken nothing for %v: %w", s.name, s.timing.StepDown, err)
		}
		pause(ctx, retryPause)
	}
}

func pause(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
}
