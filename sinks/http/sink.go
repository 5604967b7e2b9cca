// Package http is the sink that posts messages to a URL, singly or in batches.
//
// It delivers at least once. One request is in flight at a time, and its members
// are journaled before it is sent. So only that request can repeat, and it
// repeats with the same idempotency key and the same bytes.
package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

type sink struct {
	settings Settings
	layout   layout
	// notBefore carries a Retry-After across Close and Open.
	notBefore time.Time

	endpoint *endpoint
	state    state
	save     func([]byte) error
}

// New checks the settings and returns a sink. It does not use the network.
func New(settings Settings) (sinks.Sink, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	layout, err := settings.layout()
	return &sink{settings: settings.withDefaults(), layout: layout}, err
}

// Open reads the secrets again, so that mending one ends the outage that it caused.
func (s *sink) Open(_ context.Context, session sinks.Session) (receipt sinks.Receipt, err error) {
	if s.state, err = parseState(session.State); err != nil {
		return receipt, err
	}
	if session.InDoubt != nil {
		receipt.Held = s.state.held(session.InDoubt.Records)
	}
	s.save = session.Save
	s.endpoint, err = newEndpoint(s.settings)
	return receipt, err
}

func (s *sink) Close() error {
	if s.endpoint != nil {
		s.endpoint.client.CloseIdleConnections()
		s.endpoint = nil
	}
	return nil
}

func (s *sink) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	for held := 0; held < len(batch.Records); {
		// A request cut off by the loop's deadline would have to be repeated.
		if deadline, ok := ctx.Deadline(); ok && held > 0 && time.Until(deadline) < s.settings.Timeout {
			slow := fmt.Errorf("the receiver took %d of %d messages in the time for a batch, and the rest follow", held, len(batch.Records))
			return sinks.Receipt{}, errors.Join(slow, s.save(s.state.encode()))
		}
		parts, err := s.nextParts(batch.Records[held:])
		if len(parts) == 0 {
			return s.reject(batch, held, err)
		}
		accepted, err := s.send(ctx, parts)
		held += accepted
		switch refused, ok := errors.AsType[*refusal](err); {
		case ok && refused.blamesContent():
			return s.reject(batch, held, err)
		case ok && refused.status == http.StatusGone:
			return sinks.Receipt{}, halt{err}
		case err != nil:
			return sinks.Receipt{}, err
		}
	}
	return sinks.Receipt{State: s.state.encode()}, nil
}

// nextParts chooses the members of the next request. An error says why the
// record after them can never be sent.
func (s *sink) nextParts(records []*message.Record) (parts []part, err error) {
	resumed := s.state.resume(records)
	again := len(resumed) > 0
	layout := s.layout
	if again {
		records, layout.version1 = resumed, s.state.sendingVersion1()
	}
	if !again || !s.layout.batched {
		records = records[:min(len(records), max(s.settings.BatchMessages, 1))]
	}
	size := len("[")
	for _, r := range records {
		p, err := layout.part(r)
		if err != nil {
			return parts, err
		}
		size += len(p.body) + len(",")
		// Were persistence mixed, a restart would leave some members to go again under another key.
		if len(parts) > 0 && (p.persistent != parts[0].persistent || !again && size > s.settings.BatchBytes) {
			break
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// send posts the parts as one request, or by halves if the receiver objects to
// their content. So such an error is about the one part after those accepted.
func (s *sink) send(ctx context.Context, parts []part) (accepted int, err error) {
	if err = s.post(ctx, parts); err == nil {
		s.state.accept(parts[len(parts)-1])
		return len(parts), nil
	}
	if refused, ok := errors.AsType[*refusal](err); !ok || !refused.blamesContent() || len(parts) == 1 {
		return 0, err
	}
	half := len(parts) / 2
	if accepted, err = s.send(ctx, parts[:half]); err != nil {
		return accepted, err
	}
	accepted, err = s.send(ctx, parts[half:])
	return half + accepted, err
}

func (s *sink) post(ctx context.Context, parts []part) error {
	s.state.send(parts)
	if err := s.save(s.state.encode()); err != nil {
		return err
	}
	select {
	case <-time.After(time.Until(s.notBefore)):
	case <-ctx.Done():
		return ctx.Err()
	}
	err := s.endpoint.post(ctx, s.layout.request(parts))
	if refused, ok := errors.AsType[*refusal](err); ok {
		s.notBefore = time.Now().Add(refused.retryAfter)
	}
	return err
}

// reject gives up the record at index, unless so many have gone that way that
// the receiver is more likely at fault. Each halt allows another run after it.
func (s *sink) reject(batch sinks.Batch, index int, cause error) (sinks.Receipt, error) {
	if id := batch.Records[index].ID; id != s.state.Rejected {
		s.state.Rejected = id
		s.state.Rejections++
	}
	run := s.state.Rejections
	if run <= s.settings.MaxRejections {
		return sinks.Receipt{Held: index, State: s.state.encode()}, &sinks.Rejection{Index: index, Cause: cause}
	}
	s.state.Rejections, s.state.Rejected = 0, ""
	if err := s.save(s.state.encode()); err != nil {
		return sinks.Receipt{}, err
	}
	return sinks.Receipt{}, halt{fmt.Errorf("%d messages in a row were rejected, which is more than maxRejections, so the last stays queued: %w", run, cause)}
}
