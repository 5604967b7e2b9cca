package mca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// idleCheck is how often an idle sender looks whether its connection has been closed.
const idleCheck = time.Second

// sender is the sink of a transmission queue.
type sender struct {
	*Channels
	name  string
	meter meter
	// verdict, while RESOLVE runs, says whether the batch in doubt was committed.
	verdict atomic.Pointer[bool]

	// The rest belongs to the drain loop.
	channel  mqcore.Object
	queue    string
	link     *link
	terms    mqwire.ChannelTerms
	progress progress
	heard    time.Time
	// failure is why the session ends, and announced is set once an event has told of it.
	failure   error
	announced bool
}

// Open implements sinks.Sink. It reads the definition anew, so ALTER takes effect at the next connection.
func (s *sender) Open(ctx context.Context, session sinks.Session) (receipt sinks.Receipt, err error) {
	defer func() { s.failure = err }()
	s.queue = session.Queue
	asked, err := s.control(s.name)
	if err != nil {
		return receipt, err
	}
	if s.progress, err = decode[progress](session.State); err != nil {
		return receipt, err
	}
	// A channel that has been deleted still settles its batch in doubt, as it was defined.
	if channel, err := s.definition(s.name, senderType); err == nil {
		s.channel = channel
	} else if s.channel.Name == "" {
		return receipt, err
	}
	if commit := s.verdict.Load(); commit != nil && session.InDoubt != nil {
		return s.resolve(session.InDoubt, *commit), nil
	}
	if receipt.Held, err = s.reach(ctx, session, asked); err != nil {
		return sinks.Receipt{}, err
	}
	s.heard, s.announced, receipt.State = time.Now(), false, encode(s.progress)
	s.meter.seq.Store(s.progress.Seq)
	s.announce(mqcore.ChannelStarted, s.status(), nil)
	return receipt, nil
}

func (s *sender) resolve(doubt *sinks.Batch, commit bool) sinks.Receipt {
	if !commit {
		return sinks.Receipt{}
	}
	p := s.progress
	p.Seq, p.LUWID = advance(p.Seq, len(doubt.Records), integer(s.channel.Attributes, "SEQWRAP")), luwidFor(doubt.Token)
	return sinks.Receipt{Held: len(doubt.Records), State: encode(p)}
}

// Deliver implements sinks.Sink. The receiver may commit a batch in parts, and says each time how far it has come.
func (s *sender) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	defer s.link.closeWith(ctx)()
	records, rejection := batch.Records, error(nil)
	for i, record := range records {
		if err := s.checkSendable(record); err != nil {
			records, rejection = records[:i], &sinks.Rejection{Index: i, Cause: err}
			break
		}
	}
	if s.failure = s.transfer(ctx, luwidFor(batch.Token), records); s.failure != nil {
		return sinks.Receipt{}, s.failure
	}
	return sinks.Receipt{Held: len(records), State: encode(s.progress)}, rejection
}

func (s *sender) checkSendable(record *message.Record) error {
	if length := record.Length(); length > int(s.terms.MessageSize) {
		return message.Errorf(message.ReasonMsgTooBigForChannel,
			"%d bytes with its MQXQH is over the channel's MAXMSGL(%d); raise it at both ends", length, s.terms.MessageSize)
	}
	inner := record.Message
	if _, err := inner.RemoveTransmissionHeader(); err != nil {
		return err
	}
	return inner.Validate()
}

func (s *sender) transfer(ctx context.Context, id luwid, records []*message.Record) error {
	for taken, most := 0, int(s.terms.BatchSize); taken < len(records); {
		sent, answer, err := s.sendPart(id, records[taken:min(taken+most, len(records))])
		if err != nil {
			return err
		}
		gained := 0
		if answer.LUWID == id {
			gained = int(answer.Taken) - taken
		}
		if gained < 0 || gained > sent || answer.Seq != advance(s.progress.Seq, gained, s.terms.SequenceWrap) {
			return fmt.Errorf("%w: the receiver confirms what was not sent", mqwire.ErrMalformed)
		}
		s.heard, s.progress.Seq, s.progress.LUWID = time.Now(), answer.Seq, answer.LUWID
		s.meter.committed(gained, answer.Seq)
		if taken, most = taken+gained, int(s.terms.BatchSize); gained == 0 {
			most = 1 // The receiver is waiting for room, and would throw the others away.
		}
		if err := s.pause(ctx, answer); err != nil {
			return err
		}
	}
	return nil
}

// sendPart sends messages up to BATCHLIM, and returns how many and the receiver's answer.
func (s *sender) sendPart(id luwid, records []*message.Record) (sent int, answer report, err error) {
	limit, bytes := int(integer(s.channel.Attributes, "BATCHLIM"))<<10, 0
	var body []byte
	for {
		record := records[sent]
		sent++
		source := record.SourceQueue
		if source == s.queue {
			source = "" // It is no copy, so its source is the queue where it arrives.
		}
		body = appendMessage(body[:0], advance(s.progress.Seq, sent, s.terms.SequenceWrap), record, source)
		if bytes += len(body); sent == len(records) || limit > 0 && bytes >= limit {
			f, err := s.link.ask(mqwire.TypeMessage, id, body, mqwire.TypeStatus)
			return sent, parseReport(f), err
		}
		if err := s.link.write(mqwire.TypeMessage, 0, id, body); err != nil {
			return sent, answer, err
		}
	}
}

// pause waits out the receiver's MRTMR.
func (s *sender) pause(ctx context.Context, answer report) error {
	if answer.pause <= 0 {
		return nil
	}
	s.meter.pause(fmt.Sprintf("the receiver is waiting to put a message again: %q", answer.text))
	defer s.meter.pause("")
	select {
	case <-time.After(answer.pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Maintain implements sinks.Maintainer, with heartbeats.
func (s *sender) Maintain(ctx context.Context, now time.Time) (time.Time, error) {
	defer s.link.closeWith(ctx)()
	switch idle := now.Sub(s.heard); {
	case s.terms.Heartbeat > 0 && idle >= time.Duration(s.terms.Heartbeat)*time.Second:
		if _, err := s.link.ask(mqwire.TypeHeartbeat, 0, nil, mqwire.TypeHeartbeat); err != nil {
			s.failure = fmt.Errorf("no answer to a heartbeat: %w", err)
		}
		s.heard = now
	case idle >= idleCheck:
		s.failure = s.link.checkIdle()
	}
	return now.Add(idleCheck), s.failure
}

// Close implements sinks.Sink.
func (s *sender) Close() error {
	l := s.link
	if l == nil {
		// An outage is one event, however often it is tried.
		if s.failure != nil && (!s.announced || errors.Is(s.failure, sinks.ErrUnrecognised)) {
			s.announced = true
			s.announceEnd(s.status(), s.failure)
		}
		return nil
	}
	if s.failure == nil {
		l.closeChannel(report{status: mqwire.StatusClosedByUser})
	} else {
		s.announced = true
	}
	s.announceEnd(s.status(), s.failure)
	s.link = nil
	s.meter.disconnected()
	return l.conn.Close()
}

func (s *sender) status() Status {
	status := s.meter.status(s.name, senderType)
	status.XmitQ, status.ConnName = s.queue, cmp.Or(status.ConnName, s.channel.Attributes["CONNAME"])
	return status
}
