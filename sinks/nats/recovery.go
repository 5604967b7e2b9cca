package nats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// search is a reading of the stream, from the saved sequence on, for what the
// sink has stored there. It outlasts Close, so that one which has to pass many
// messages of other publishers is not begun again after every timeout.
type search struct {
	searchKey
	// position is the last sequence read.
	position uint64
	// proven is how many records in doubt are known to be stored, and provenAt is
	// the sequence of the last. passed counts the messages read since.
	proven           int
	provenAt, passed uint64
	// late marks the records in doubt that an abandoned attempt stored.
	late map[int]bool
}

// searchKey is all that a search depends on.
type searchKey struct {
	identity, token, state string
	records                int
}

// recoverProgress checks the stream against the state, and returns how much of
// the batch in doubt it holds.
func (s *sink) recoverProgress(stream *jetstream.StreamInfo) (held int, err error) {
	doubt := s.session.InDoubt
	if s.state.isNew() || doubt == nil && s.redirected() && stream.Config.Name != s.state.Stream {
		return 0, s.adopt(stream)
	}
	if err := s.state.recognise(stream); err != nil {
		return 0, err
	}
	if doubt == nil {
		doubt = new(sinks.Batch)
	}
	if held, err = s.searchFor(doubt, stream); err != nil {
		return 0, err
	}
	end := max(stream.State.LastSeq, s.search.position)
	if doubt.Token != "" {
		if err := s.countPossibleRepeats(len(doubt.Records)-held, end); err != nil {
			return 0, err
		}
		s.state.abandon(doubt.Token)
	}
	s.state.Subject, s.state.Sequence = s.settings.Subject, end
	return held, nil
}

// adopt starts from the end of a stream that the sink has no record of using.
func (s *sink) adopt(stream *jetstream.StreamInfo) error {
	_, headers, err := s.conn.storedHeaders(stream.Config.Name, lookup{LastSubject: storedAs(s.settings.Subject, stream)})
	if err != nil {
		return err
	}
	if token, own := s.ownToken(headers); own && s.state.isNew() {
		return errUnknownBatch(stream.Config.Name, token)
	}
	s.state.Stream, s.state.Created = stream.Config.Name, stream.Created
	s.state.Subject, s.state.Sequence = s.settings.Subject, stream.State.LastSeq
	return nil
}

// searchFor reads up to the stream's end, and returns how many records in doubt are there.
func (s *sink) searchFor(doubt *sinks.Batch, stream *jetstream.StreamInfo) (int, error) {
	key := searchKey{s.session.Identity, doubt.Token, string(s.session.State), len(doubt.Records)}
	if s.search.searchKey != key || s.search.position > stream.State.LastSeq {
		s.search = search{searchKey: key, position: s.state.Sequence, provenAt: s.state.Sequence, late: map[int]bool{}}
	}
	places := make(map[string]int, len(doubt.Records))
	for i, r := range doubt.Records {
		places[message.UnmaskedID(r.ID)] = i
	}
	found, subject := &s.search, storedAs(s.state.Subject, stream)
	for found.position < stream.State.LastSeq {
		sequence, headers, err := s.conn.storedHeaders(s.state.Stream, lookup{From: found.position + 1, NextSubject: subject})
		if err != nil {
			return 0, err
		}
		if sequence == 0 {
			break
		}
		token, own := s.ownToken(headers)
		if own && token != doubt.Token && !slices.Contains(s.state.Abandoned, token) {
			return 0, errUnknownBatch(s.state.Stream, token)
		}
		found.position = sequence
		found.passed++
		switch place, inDoubt := places[s.recordID(headers)]; {
		case !own || !inDoubt:
		case token == doubt.Token:
			// An attempt stores in order, so this vouches for all before it, even if they are gone.
			found.proven, found.provenAt, found.passed = place+1, sequence, 0
		default:
			found.late[place] = true
		}
	}
	held := found.proven
	for found.late[held] {
		held++
	}
	return held, nil
}

// countPossibleRepeats owns up to those of the unproven records that may have
// been stored, up to sequence end, and then removed.
func (s *sink) countPossibleRepeats(unproven int, end uint64) error {
	unseen := end - s.search.provenAt - s.search.passed
	if unproven == 0 || unseen == 0 {
		return nil
	}
	// Asked after the search, this covers what was removed during it.
	stream, err := s.conn.streamInfo(s.state.Stream)
	if err != nil {
		return err
	}
	if stream.State.FirstSeq <= s.search.provenAt+1 && stream.State.NumDeleted == 0 {
		return nil // Nothing is gone, so the unseen have other subjects.
	}
	count := min(uint64(unproven), unseen)
	s.state.PossibleRepeats += count
	s.session.Logger.Warn("the stream has removed messages that may be from the batch in doubt, so they are sent again; "+
		"consumers may see them twice, with the same MQ-Id, if the duplicate window has passed",
		"stream", s.state.Stream, "possibleRepeats", count, "total", s.state.PossibleRepeats,
		"firstId", s.session.InDoubt.Records[len(s.session.InDoubt.Records)-unproven].ID, "duplicateWindow", stream.Config.Duplicates)
	return nil
}

// storedAs returns a filter for what is published to the subject, which a stream may rename.
func storedAs(subject string, stream *jetstream.StreamInfo) string {
	if stream.Config.SubjectTransform != nil {
		return ">"
	}
	return subject
}

// ownToken returns the attempt that stored a message, if it was one of this sink's.
func (s *sink) ownToken(headers nats.Header) (token string, own bool) {
	return strings.CutPrefix(headers.Get(attemptHeader), s.attempt(""))
}

func errUnknownBatch(stream, token string) error {
	return fmt.Errorf("%w: stream %s holds batch %.64q of this sink, which the data folder does not know; "+
		"the folder was restored from an older copy, or a copy of it has run elsewhere", sinks.ErrUnrecognised, stream, token)
}
