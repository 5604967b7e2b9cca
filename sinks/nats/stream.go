package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/sinks"
)

// findStream returns the stream that stores the subject, which it may create.
func (s *sink) findStream() (*jetstream.StreamInfo, error) {
	name, err := s.conn.streamOf(s.settings)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		name, err = s.settings.newStreamName(), s.createStream()
	}
	if err != nil {
		return nil, err
	}
	return s.conn.streamInfo(name)
}

// streamOf names the stream that stores the subject. With none, the error is jetstream.ErrStreamNotFound.
func (c *connection) streamOf(s Settings) (string, error) {
	name, err := ask(c, func(ctx context.Context) (string, error) { return c.js.StreamNameBySubject(ctx, s.Subject) })
	switch {
	case err != nil:
		return "", fmt.Errorf("find the stream for subject %s: %w", s.Subject, err)
	case s.Stream != "" && name != s.Stream:
		return "", fmt.Errorf("subject %s is stored by stream %s, not %s; change subject or stream", s.Subject, name, s.Stream)
	}
	return name, nil
}

func errNoStream(subject string) error {
	return fmt.Errorf("no stream stores subject %s; create one, or remove streamCreation.disabled", subject)
}

// redirected reports whether the settings now ask for another place than the one last used.
func (s *sink) redirected() bool {
	return s.settings.Subject != s.state.Subject || s.settings.Stream != "" && s.settings.Stream != s.state.Stream
}

// clusterReplicas is the fewest with which a stream outlasts the loss of a server.
const clusterReplicas = 3

// errNotClustered is a lone server's answer to a request for replicas.
var errNotClustered = &jetstream.APIError{ErrorCode: 10074}

func (s *sink) createStream() error {
	name, subject := s.settings.newStreamName(), s.settings.Subject
	switch {
	case !s.state.isNew() && !s.redirected():
		// An empty one in its place would hide the loss of what was delivered.
		return fmt.Errorf("stream %s is gone, or no longer stores subject %s; bring it back, or start afresh with `bridge sink reset %s`",
			s.state.Stream, subject, s.session.Name)
	case s.settings.StreamCreation.Disabled:
		return errNoStream(subject)
	}
	create := func(replicas int) error {
		_, err := ask(s.conn, func(ctx context.Context) (jetstream.Stream, error) {
			return s.conn.js.CreateStream(ctx, jetstream.StreamConfig{
				Name: name, Subjects: []string{subject}, Replicas: replicas,
				Storage: jetstream.FileStorage, Retention: jetstream.LimitsPolicy, Discard: jetstream.DiscardNew, AllowAtomicPublish: true,
			})
		})
		return err
	}
	stated := s.settings.StreamCreation.Replicas
	err := create(cmp.Or(stated, clusterReplicas))
	if stated == 0 && errors.Is(err, errNotClustered) {
		err = create(1)
	}
	switch {
	case errors.Is(err, jetstream.ErrStreamNameAlreadyInUse):
		return fmt.Errorf("stream %s does not store subject %s; add the subject to it, or set stream to another name", name, subject)
	case err != nil && stated == 0:
		return fmt.Errorf("create stream %s: %w; if the cluster cannot hold %d replicas, set streamCreation.replicas", name, err, clusterReplicas)
	case err != nil:
		return fmt.Errorf("create stream %s: %w", name, err)
	}
	s.session.Logger.Info("created a stream with no limit on age or size", "stream", name, "subject", subject)
	return nil
}

// recognise fails unless this is the stream that the state describes, with all that it acknowledged.
func (s *state) recognise(stream *jetstream.StreamInfo) error {
	switch {
	case stream.Config.Name != s.Stream:
		return fmt.Errorf("%w: messages would now go to stream %s, and earlier ones went to %s", sinks.ErrUnrecognised, stream.Config.Name, s.Stream)
	case !stream.Created.Equal(s.Created):
		return fmt.Errorf("%w: stream %s was deleted and created again, or url leads to other servers", sinks.ErrUnrecognised, s.Stream)
	case stream.State.LastSeq < s.Sequence:
		return fmt.Errorf("%w: stream %s ends at sequence %d but had reached %d, so NATS has lost messages or was restored from a backup",
			sinks.ErrUnrecognised, s.Stream, stream.State.LastSeq, s.Sequence)
	}
	return nil
}

// streamInfo returns the leader's account of a stream that can be published to.
func (c *connection) streamInfo(name string) (*jetstream.StreamInfo, error) {
	stream, err := ask(c, func(ctx context.Context) (jetstream.Stream, error) { return c.js.Stream(ctx, name) })
	if err != nil {
		return nil, fmt.Errorf("look up stream %s: %w", name, err)
	}
	info := stream.CachedInfo()
	switch {
	case info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == ""):
		return nil, fmt.Errorf("stream %s has no leader; see that most of its servers are running", name)
	case info.Config.NoAck:
		return nil, fmt.Errorf("stream %s acknowledges nothing; turn its no_ack off", name)
	}
	return info, nil
}

// lookup chooses one stored message.
type lookup struct {
	From        uint64 `json:"seq,omitempty"`
	NextSubject string `json:"next_by_subj,omitempty"`
	LastSubject string `json:"last_by_subj,omitempty"`
}

// storedHeaders returns a message's sequence and headers, or sequence 0 if there
// is none. It asks the leader, where nats.go's GetMsg may ask a stale replica.
func (c *connection) storedHeaders(stream string, which lookup) (uint64, nats.Header, error) {
	query, err := json.Marshal(which)
	if err != nil {
		return 0, nil, err
	}
	var answer struct {
		Message struct {
			Sequence uint64 `json:"seq"`
			Headers  []byte `json:"hdrs"`
		}
	}
	err = c.request(&nats.Msg{Subject: jetstream.DefaultAPIPrefix + "STREAM.MSG.GET." + stream, Data: query}, &answer)
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return 0, nil, nil
	case err != nil:
		return 0, nil, fmt.Errorf("read stream %s: %w", stream, err)
	}
	// Headers that are absent or malformed are another publisher's.
	headers, _ := nats.DecodeHeadersMsg(answer.Message.Headers)
	return answer.Message.Sequence, headers, nil
}
