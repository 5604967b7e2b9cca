package drain

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// The properties that a dead letter gains. Nothing else about it changes.
const (
	propertyCause = "DeadLetterCause"
	propertySink  = "DeadLetterSink"
	propertyTime  = "DeadLetterTime"

	maxCauseRunes = 500
)

const membershipPoll = 10 * time.Millisecond

// deadLetterOrWait moves the rejected message to the dead-letter queue in the
// commit that settles it. If it cannot, it says why and backs off.
func (l *loop) deadLetterOrWait() error {
	if l.spec.Managed && l.spec.DeadLetterQueue == "" {
		// Whoever holds the membership may be adding a sink to this queue, or waiting for this loop.
		if !l.membership.TryLock() {
			l.sleep(membershipPoll)
			return l.manager.Err()
		}
		if l.drainsAlone() && !l.hasPeer() {
			defer l.membership.Unlock()
			return l.standAside()
		}
		l.membership.Unlock()
	}
	record, cause := l.blockedAt, l.cut.cause
	// Settling first lets the dead letter use the journal's reserve on a full disk.
	l.ledger.source().Settle(l.ledger.conn, 1)
	if err := l.putDeadLetter(l.spec.DeadLetterQueue, record, cause); err != nil {
		if err := l.ledger.backout(); err != nil {
			return err
		}
		mend := "set its deadLetterQueue"
		if l.spec.DeadLetterQueue != "" {
			mend = fmt.Sprintf("see that %s can take the message, and the sink goes on unaided", l.spec.DeadLetterQueue)
		}
		skip := l.noteBlocker()
		l.complain(Blocked, fmt.Sprintf("%s is rejected: %s; %v", describe(record), cause, err),
			fmt.Sprintf("%s; or offer the message again with %s; or discard it with %s", mend, l.command("resume"), skip))
		l.waitToRetry()
		return l.manager.Err()
	}
	if err := l.ledger.update(func(p *progress) { p.DeadLettered++ }); err != nil {
		return err
	}
	l.blockedAt, l.cut = nil, cut{}
	l.recovered()
	l.deadLetterLog.Do(func() {
		l.log.Warn("dead-lettered a message", "queue", l.spec.DeadLetterQueue, "message", describe(record),
			"cause", cause, "total", l.ledger.current().DeadLettered)
	})
	return nil
}

func (r *runner) putDeadLetter(queue string, record *message.Record, cause string) error {
	if queue == "" {
		return errors.New("the sink has no dead-letter queue")
	}
	// The objects may have been altered since the start.
	route := Spec{Queue: r.spec.place(), DeadLetterQueue: queue}
	if err := checkDeadLetterRoute(r.manager, r.ledger.conn, route, r.peers()); err != nil {
		return err
	}
	letter := record.Message
	letter.Properties = withoutRejection(letter.Properties)
	runes := []rune(cause)
	letter.Properties = append(letter.Properties,
		message.Property{Name: propertyCause, Value: string(runes[:min(len(runes), maxCauseRunes)])},
		message.Property{Name: propertySink, Value: r.spec.Name},
		message.Property{Name: propertyTime, Value: time.Now().UTC().Format(time.RFC3339)})
	err := r.ledger.conn.Put(queue, &letter, mqcore.PutOptions{
		Syncpoint: true, KeepContext: true, SourceQueue: record.SourceQueue, Masked: record.Masked, Original: record.Original,
		ReplayOf: record.ReplayOf, Moves: record.Moves,
	})
	if err != nil {
		return fmt.Errorf("dead-letter queue %s cannot take it: %w", queue, err)
	}
	return nil
}

// Rejection returns the sink that dead-lettered a message and why, if one did.
func Rejection(m *message.Message) (sink, cause string, rejected bool) {
	for _, p := range m.Properties {
		switch p.Name {
		case propertySink:
			sink, rejected = p.Value.(string)
		case propertyCause:
			cause, _ = p.Value.(string)
		}
	}
	return sink, cause, rejected
}

func withoutRejection(properties []message.Property) []message.Property {
	return slices.DeleteFunc(slices.Clone(properties), func(p message.Property) bool {
		return p.Name == propertyCause || p.Name == propertySink || p.Name == propertyTime
	})
}

func describe(r *message.Record) string { return fmt.Sprintf("message %s (MsgId %s)", r.ID, r.MsgID) }
