package nats

import (
	"errors"
	"maps"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Under a replicated queue manager each publish names the sequence that it must follow,
// which the sink learns from its own last publish, or reads before it confirms that it leads.
// So once a new leader has stored anything, the stream refuses whatever a deposed one was
// about to send, however long afterwards. Until then the new leader's own publish is the one
// refused, and it looks for what came between.

const (
	// maxRaces is how often a publish may lose to other publishers before the rest of
	// the batch goes without the condition, which they could otherwise hold up for ever.
	maxRaces = 5
	// conditionBytes is the most that the condition adds to a message's headers.
	conditionBytes = len(jetstream.ExpectedLastSubjSeqHeader + ": 18446744073709551615\r\n")

	codeWrongLastSequence jetstream.ErrorCode = 10071
	codeSubjectInProcess  jetstream.ErrorCode = 10164
)

var errLate = errors.New("a publish that was given up has arrived after all; the sink reconnects to account for it")

// fence is the condition on the next publish.
type fence struct {
	// header is blank until the sequence has been read.
	header   string
	sequence uint64
	// closed says that this session has stored a message, which shuts out all earlier ones.
	closed bool
	// races counts the refusals since the last publish.
	races int
}

// fenced calls publish, which stores first and perhaps more, with the condition added to first.
func (s *sink) fenced(first *nats.Msg, publish func(first *nats.Msg) error) error {
	if !s.session.Replicated {
		return publish(first)
	}
	for s.fence.races < maxRaces {
		if s.fence.header == "" {
			if err := s.aim(); err != nil {
				return err
			}
		}
		if err := s.session.Confirm(); err != nil {
			return err
		}
		m := &nats.Msg{Subject: first.Subject, Data: first.Data, Header: maps.Clone(first.Header)}
		m.Header.Set(s.fence.header, strconv.FormatUint(s.fence.sequence, 10))
		if err := publish(m); !lostRace(err) {
			s.fence.races = 0
			return err
		}
		s.fence.header = ""
		s.fence.races++
	}
	if !s.warnedOfRivals {
		s.warnedOfRivals = true
		s.session.Logger.Warn("other publishers keep coming between, so only the duplicate window keeps a deposed leader from repeating a batch",
			"stream", s.state.Stream, "next", "give the sink a subject of its own, in a stream with limits retention")
	}
	if err := s.session.Confirm(); err != nil {
		return err
	}
	return publish(first)
}

// aim reads the sequence to follow. That of the subject is spared other subjects'
// traffic, but can go back when messages are removed. That of the stream never does.
func (s *sink) aim() error {
	stream, err := s.conn.streamInfo(s.state.Stream)
	if err != nil {
		return err
	}
	subject := storedAs(s.settings.Subject, stream)
	header, sequence := jetstream.ExpectedLastSeqHeader, stream.State.LastSeq
	if stream.Config.Retention == jetstream.LimitsPolicy && subject == s.settings.Subject {
		last, _, err := s.conn.storedHeaders(s.state.Stream, lookup{LastSubject: subject})
		if err != nil {
			return err
		}
		if last > 0 {
			header, sequence = jetstream.ExpectedLastSubjSeqHeader, last
		}
	}
	for at := s.state.Sequence; !s.fence.closed && at < sequence; {
		var headers nats.Header
		if at, headers, err = s.conn.storedHeaders(s.state.Stream, lookup{From: at + 1, NextSubject: subject}); err != nil {
			return err
		} else if _, own := s.ownToken(headers); own {
			return errLate
		} else if at == 0 {
			break
		}
	}
	s.fence.header, s.fence.sequence = header, sequence
	return nil
}

func lostRace(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == codeWrongLastSequence || refusal.ErrorCode == codeSubjectInProcess)
}
