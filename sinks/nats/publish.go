package nats

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/sinks"
)

// JetStream's protocol for atomic batches, which nats.go has no calls for.
const (
	atomicIDHeader       = "Nats-Batch-Id"
	atomicSequenceHeader = "Nats-Batch-Sequence"
	atomicCommitHeader   = "Nats-Batch-Commit"

	maxAtomicMessages = 1000
)

// The refusals that blame a message for its size.
const (
	codeMessageTooLarge jetstream.ErrorCode = 10054
	codeHeadersTooLarge jetstream.ErrorCode = 10097
)

// publish stores the messages in order, and returns how many it has stored.
//
// It never has two separate publishes in flight: JetStream would store the
// second after refusing the first.
func (s *sink) publish(messages []*nats.Msg, atomic bool) (stored int, err error) {
	for group := range slices.Chunk(messages, maxAtomicMessages) {
		if atomic && len(group) > 1 {
			err := s.fenced(group[0], func(first *nats.Msg) error { return s.publishAtomically(first, group[1:]) })
			if err == nil {
				stored += len(group)
				continue
			}
			if !refused(err) {
				return stored, err
			}
			// None was stored. Singly, a duplicate is passed over and a fault is pinned on one message.
			s.session.Logger.Debug("an atomic batch was refused, so its messages go one at a time", "cause", err)
		}
		for _, m := range group {
			if err := s.fenced(m, s.store); err != nil {
				return stored, blame(stored, err)
			}
			stored++
		}
	}
	return stored, nil
}

func (s *sink) publishAtomically(first *nats.Msg, rest []*nats.Msg) error {
	id, group := rand.Text(), append([]*nats.Msg{first}, rest...)
	member := func(i int) *nats.Msg {
		m := &nats.Msg{Subject: group[i].Subject, Data: group[i].Data, Header: maps.Clone(group[i].Header)}
		m.Header.Set(atomicIDHeader, id)
		m.Header.Set(atomicSequenceHeader, strconv.Itoa(i+1))
		return m
	}
	if err := s.conn.request(member(0), nil); err != nil {
		return err
	}
	last := len(group) - 1
	for i := 1; i < last; i++ {
		if err := s.conn.nats.PublishMsg(member(i)); err != nil {
			return err
		}
	}
	commit := member(last)
	commit.Header.Set(atomicCommitHeader, "1")
	return s.store(commit)
}

// store publishes a message and waits for the stream's acknowledgement.
func (s *sink) store(m *nats.Msg) error {
	var ack jetstream.PubAck
	if err := s.conn.request(m, &ack); err != nil {
		return err
	}
	switch {
	case ack.Stream != s.state.Stream || ack.Sequence == 0:
		return errNotJetStream
	case ack.Sequence <= s.state.Sequence && !ack.Duplicate:
		return fmt.Errorf("%w: stream %s went back from sequence %d to %d", sinks.ErrUnrecognised, ack.Stream, s.state.Sequence, ack.Sequence)
	}
	s.state.Sequence = max(s.state.Sequence, ack.Sequence)
	if !ack.Duplicate {
		s.fence.sequence, s.fence.closed = ack.Sequence, true
	}
	return nil
}

// refused reports whether a publish is known to have failed, as opposed to being in doubt.
func refused(err error) bool {
	_, answered := errors.AsType[*jetstream.APIError](err)
	return answered || errors.Is(err, nats.ErrMaxPayload)
}

// blame makes a rejection of an error that is the message's own fault.
func blame(index int, err error) error {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && (refusal.ErrorCode == codeMessageTooLarge || refusal.ErrorCode == codeHeadersTooLarge) {
		return &sinks.Rejection{Index: index, Cause: err}
	}
	return err
}
