package jetstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
)

// StreamName returns the name of a queue manager's stream. No two names share one,
// even where a server's file system ignores case.
func StreamName(qmgr string) string { return "MQBRIDGE_" + escape(qmgr) }

// escape keeps capitals, digits and underscores, and writes any other byte as a dash and hex.
func escape(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "-%02X", c)
		}
	}
	return b.String()
}

const (
	codeWrongSequence  js.ErrorCode = 10071
	codeNotClustered   js.ErrorCode = 10074
	codeSubjectOverlap js.ErrorCode = 10065
	defaultReplicas                 = 3
	// storedOverhead is at least what a server stores with a message besides its subject and data.
	storedOverhead = 100
)

// stream is a queue manager's stream. Each method but append asks once. Only the
// stream's leader answers: no read is direct, as a replica may be out of date.
type stream struct {
	conn   *connection
	name   string
	prefix string // of its subjects
	timing Timing
}

// subject is by segment, so that the server can find where each begins.
func (s *stream) subject(n journal.Segment) string {
	return s.prefix + "log." + strconv.FormatUint(uint64(n), 10)
}

func (s *stream) subjects() string { return s.prefix + "log.*" }

type apiResponse struct {
	Error *js.APIError `json:"error"`
}

func (r *apiResponse) refusal() *js.APIError { return r.Error }

type response interface{ refusal() *js.APIError }

func hasCode(err error, code js.ErrorCode) bool {
	refusal, ok := errors.AsType[*js.APIError](err)
	return ok && refusal.ErrorCode == code
}

func (s *stream) request(ctx context.Context, m *nats.Msg, answer response) error {
	if _, err := s.conn.connectedSince(); err != nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	bounded, cancel := context.WithTimeout(ctx, s.timing.Resend)
	defer cancel()
	reply, err := s.conn.RequestMsgWithContext(bounded, m)
	if errors.Is(err, context.DeadlineExceeded) {
		err = cmp.Or(s.conn.denied(), errNoAnswer)
	} else {
		err = explain(err)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if json.Unmarshal(reply.Data, answer) != nil {
		return fmt.Errorf("the reply on %s is not JetStream's; see that no service answers there", m.Subject)
	}
	if refusal := answer.refusal(); refusal != nil {
		return refusal
	}
	return nil
}

// call asks JetStream's API.
func (s *stream) call(ctx context.Context, operation string, question any, answer response) (err error) {
	m := &nats.Msg{Subject: js.DefaultAPIPrefix + operation}
	if question != nil {
		if m.Data, err = json.Marshal(question); err != nil {
			return err
		}
	}
	return s.request(ctx, m, answer)
}

func (s *stream) info(ctx context.Context) (*js.StreamInfo, error) {
	var answer struct {
		apiResponse
		js.StreamInfo
	}
	if err := s.call(ctx, "STREAM.INFO."+s.name, nil, &answer); err != nil {
		return nil, err
	}
	if answer.Config.Replicas > 1 && (answer.Cluster == nil || answer.Cluster.Leader == "") {
		return nil, fmt.Errorf("stream %s has no leader; see that most of its servers are up", s.name)
	}
	return &answer.StreamInfo, nil
}

func isMissing(err error) bool { return hasCode(err, js.JSErrCodeStreamNotFound) }

// create may race with another call: the server accepts the same settings twice.
func (s *stream) create(ctx context.Context, replicas int) error {
	err := s.call(ctx, "STREAM.CREATE."+s.name, js.StreamConfig{
		Name: s.name, Description: "The journal of an mqbridge queue manager. Never purge it or publish to it.",
		Subjects: []string{s.subjects()}, Replicas: replicas, Storage: js.FileStorage,
		Retention: js.LimitsPolicy, Discard: js.DiscardNew, DenyDelete: true,
	}, new(apiResponse))
	switch {
	case hasCode(err, codeNotClustered):
		return halt("stream %s cannot have %d replicas on a single NATS server; use a cluster, or set BRIDGE_NATS_REPLICAS=1", s.name, replicas)
	case hasCode(err, codeSubjectOverlap):
		return halt("stream %s cannot be created, as another takes the subjects %s; narrow that one's subjects", s.name, s.subjects())
	case err != nil:
		return fmt.Errorf("create stream %s with %d replicas: %w; it needs that many NATS servers with JetStream running, or a lower BRIDGE_NATS_REPLICAS", s.name, replicas, err)
	}
	return nil
}

type messageQuery struct {
	Seq     uint64 `json:"seq,omitempty"`
	FirstOn string `json:"next_by_subj,omitempty"`
}

// get returns a record. A message that is none halts.
func (s *stream) get(ctx context.Context, q messageQuery) (record, error) {
	var answer struct {
		apiResponse
		Message struct {
			Seq  uint64 `json:"seq"`
			Data []byte `json:"data"`
		} `json:"message"`
	}
	if err := s.call(ctx, "STREAM.MSG.GET."+s.name, q, &answer); err != nil {
		return record{}, err
	}
	r, err := parseRecord(answer.Message.Seq, answer.Message.Data)
	if err != nil {
		return record{}, lost(s.name, err)
	}
	return r, nil
}

// startOf returns the sequence from which the stream must be kept, when last is its last
// record. If the stream has lost any of that, it cannot rebuild a folder, and the error is a doubt.
func (s *stream) startOf(ctx context.Context, last header) (uint64, error) {
	r, err := s.get(ctx, messageQuery{FirstOn: s.subject(last.oldest)})
	if hasCode(err, js.JSErrCodeMessageNotFound) || err == nil && (!r.startsSegment() || r.history != last.history) {
		return 0, s.purged(last.oldest)
	}
	return r.seq, err
}

func (s *stream) purged(oldest journal.Segment) doubt {
	return doubt{fmt.Errorf("it lacks the start of segment %d, which is still needed, so it has been purged or cut by a limit", oldest), s.timing.Lease}
}

// trim removes the messages before a sequence.
func (s *stream) trim(ctx context.Context, keep uint64) error {
	if keep <= 1 {
		return nil // To the server, no sequence means everything.
	}
	return s.call(ctx, "STREAM.PURGE."+s.name, js.StreamPurgeRequest{Sequence: keep}, new(apiResponse))
}
