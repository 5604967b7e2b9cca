package mqcore

import (
	"cmp"
	"slices"
	"time"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// delivery works out all the entries that one put will add, and takes their room
// on the queues. That is settled before anything is stored, which makes a put a
// unit of its own: if a part is refused, the application's unit of work has not
// been touched.
type delivery struct {
	m          *Manager
	descriptor message.Descriptor
	origin     store.Origin
	now        time.Time
	// quiet is set for an event message, which raises no event, nor does its copy.
	quiet bool
	// persistenceOptional is set if the putter did not ask for the persistence that the message has.
	persistenceOptional bool

	placements []placement
	streamed   []streamed
	// exceptions are the reasons for the exception reports that are due.
	exceptions []message.Reason

	// verdicts are those of the subscriptions' selectors, and unjudged the ones still needed.
	verdicts map[question]bool
	unjudged []question
}

// leg is the message at one point of its way.
type leg struct {
	route           route
	msgID, correlID message.ID
	expiry          int32
	length          int
	// reports are the report options that this leg can set off.
	reports int32

	// copyOf is the source, if this is a copy.
	copyOf                 *queue
	isDeadLetter, noStream bool
	// hasOriginal is set once the route describes an original, which a further copy then keeps.
	hasOriginal bool
}

type placement struct {
	queue *queue
	leg
}

// attempt undoes a part of the delivery if it fails.
func (p *delivery) attempt(part func() error) error {
	placements, streamed, exceptions := len(p.placements), len(p.streamed), len(p.exceptions)
	err := part()
	if err != nil {
		p.giveBackRoom(placements)
		p.placements, p.streamed, p.exceptions = p.placements[:placements], p.streamed[:streamed], p.exceptions[:exceptions]
	}
	return err
}

func (p *delivery) giveBackRoom(from int) {
	for _, placed := range p.placements[from:] {
		p.m.holdRoom(placed.queue, -1)
		p.m.purgeIfDeleted(placed.queue)
	}
}

// sendTo is send to a name.
func (p *delivery) sendTo(name, qmgr string, l leg) error {
	var to destination
	if err := p.m.resolve(&to, name, qmgr); err != nil {
		return err
	}
	if to.isTopic() && l.isDeadLetter && l.copyOf == nil {
		return message.Errorf(message.ReasonQTypeError, "the dead-letter queue %s is an alias of a topic; name a queue", name)
	}
	return p.send(&to, l)
}

// send takes a leg to its destination, or does nothing and says why not.
func (p *delivery) send(to *destination, l leg) error {
	for _, hop := range to.path() {
		if hop.putInhibited {
			return message.Errorf(message.ReasonPutInhibited, "%s is PUT(DISABLED); enable it with ALTER", hop.name)
		}
		l.expiry = streamq.CapExpiry(l.expiry, hop.capExpiry)
	}
	if to.isTopic() {
		return p.attempt(func() error { return p.publish(to.topic, l) })
	}
	if to.isRemote() {
		l.route += transmissionStep(to.remoteQ, to.remoteQMgr)
		l.msgID, l.correlID = p.m.derivedID(p.origin, l.route), l.msgID
		l.length += message.TransmissionHeaderLength(&p.descriptor)
	}
	if to.queue.transmission {
		l.reports &= message.ReportExpirationWithFullData // It has not arrived yet.
	}
	return p.attempt(func() error { return p.place(to.queue, l) })
}

// place tries the original first, and then its copy.
func (p *delivery) place(q *queue, l leg) error {
	if err := p.check(q, l); err != nil {
		return err
	}
	p.m.holdRoom(q, 1)
	p.placements = append(p.placements, placement{q, l})
	if q.streamQ == "" || l.noStream {
		return nil
	}
	if l.expiry != message.ExpiryUnlimited && !l.hasOriginal {
		l.route += expiryStep(p.descriptor.PutTime, expiresAt(p.now, l.expiry))
	}
	l.route += q.copyStep
	l.hasOriginal = true
	l.expiry, l.reports, l.copyOf = streamq.CopyExpiry, streamq.CopyReport(l.reports), q
	return p.sendCopy(q, l)
}

// check returns why a queue cannot take a leg now, or nil.
func (p *delivery) check(q *queue, l leg) error {
	maxDepth, maxLength := q.maxDepth, q.maxLength
	if q.boundForSink(&l) {
		maxDepth, maxLength = q.limitsForSink()
	}
	switch {
	case q.kind() == ModelQueue:
		return message.Errorf(message.ReasonQTypeError, "%s is a model queue; open it to create a queue, and put to that", q.name)
	case l.length > maxLength:
		return message.Errorf(message.ReasonMsgTooBigForQ,
			"a message of %d bytes is over MAXMSGL(%d) of %s; send less, or raise MAXMSGL", l.length, q.maxLength, q.name)
	case p.descriptor.Persistence == message.Persistent && !p.persistenceOptional && q.temporary():
		return message.Errorf(message.ReasonPersistentNotAllowed, "%s is a temporary queue, which takes only non-persistent messages", q.name)
	}
	if q.depth() >= maxDepth {
		p.m.expireSome(q)
	}
	if q.depth() < maxDepth {
		return nil
	}
	if !p.quiet {
		p.m.noteFull(q)
	}
	return message.Errorf(message.ReasonQFull, "%s is full at %d messages; drain it, or raise MAXDEPTH", q.name, q.depth())
}

// publish sends a leg to each subscription that matches a topic.
func (p *delivery) publish(topic string, l leg) error {
	rules := p.m.topicRules(topic)
	if rules.putInhibited {
		return message.Errorf(message.ReasonPutInhibited, "topic %s is PUB(DISABLED); enable it with ALTER", rules.object)
	}
	l.expiry, l.reports = streamq.CapExpiry(l.expiry, rules.capExpiry), l.reports&message.ReportExceptionWithFullData
	policy := rules.attributes["NPMSGDLV"]
	if p.descriptor.Persistence == message.Persistent {
		policy = rules.attributes["PMSGDLV"]
	}
	if l.copyOf != nil {
		policy = copyPolicy(l.copyOf.streamQoS, policy)
	}
	for _, s := range p.selecting(p.m.subscribersOf(topic, rules), topic, l.route) {
		own := l
		own.route += publicationStep(s, topic)
		own.msgID, own.correlID = p.m.derivedID(p.origin, own.route), cmp.Or(s.correlID, l.correlID)
		err := p.sendPublication(s, own)
		if err != nil && rules.attributes["USEDLQ"] == "YES" {
			err = p.deadLetter(own, err, s.queue, s.qmgr)
		}
		if err == nil {
			continue
		}
		if policy == "ALL" || policy == "ALLDUR" && s.durable() {
			return message.Errorf(message.ReasonPublicationFailure, "nothing was published, as subscription %q cannot take it: %w", s.name, err)
		}
		if l.copyOf != nil {
			p.streamed = append(p.streamed, streamed{l.copyOf, err})
		} else {
			p.m.countDropped("a publication", err)
		}
	}
	return nil
}

func (p *delivery) sendPublication(s *subscription, l leg) error {
	var to destination
	if err := p.m.resolve(&to, s.queue, s.qmgr); err != nil {
		return err
	}
	if to.isTopic() {
		return message.Errorf(message.ReasonQTypeError, "%s is an alias of a topic, which a subscription cannot deliver to", s.queue)
	}
	return p.send(&to, l)
}

// deadLetter sends a leg that failed for some cause to the dead-letter queue, or
// returns that cause.
func (p *delivery) deadLetter(l leg, cause error, queue, qmgr string) error {
	reason, exception := message.ReasonOf(cause), l.reports&message.ReportException != 0
	// A copy keeps the option to discard, but that was the sender's word on the original.
	if l.copyOf != nil || p.descriptor.Report&message.ReportDiscardMsg == 0 {
		name := p.m.self.Attributes["DEADQ"]
		if name == "" || l.isDeadLetter {
			return cause
		}
		l.route += deadLetterStep(reason, p.now, queue, cmp.Or(qmgr, p.m.name))
		l.length += message.DeadLetterHeaderLength
		l.reports &^= message.ReportCOAWithFullData
		l.copyOf, l.isDeadLetter = nil, true
		if p.sendTo(name, "", l) != nil {
			return cause
		}
	}
	if exception {
		p.exceptions = append(p.exceptions, reason)
	}
	return nil
}

// arrives reports whether an entry is to be confirmed with a COA report.
func (p *delivery) arrives() bool {
	return slices.ContainsFunc(p.placements, func(placed placement) bool { return placed.reports&message.ReportCOA != 0 })
}

// stage adds the entries to a unit of work.
func (p *delivery) stage(u *unit, content store.ContentID) {
	state, persistent := p.m.state, p.descriptor.Persistence == message.Persistent
	for i := range p.placements {
		placed := &p.placements[i]
		q := placed.queue
		state.Contents.Retain(content)
		u.puts = append(u.puts, q)
		u.commit.Adds = append(u.commit.Adds, store.Add{Queue: q.entries.ID, Entry: store.Entry{
			Place:      store.NewPlace(placed.turn(p.descriptor.Priority), 0),
			Expires:    expiresAt(p.now, placed.expiry),
			Content:    content,
			Route:      state.Routes.Add(string(placed.route)),
			Hashes:     [...]uint32{store.MsgID: store.HashID(&placed.msgID), store.CorrelID: store.HashID(&placed.correlID)},
			Persistent: (persistent || q.boundForSink(&placed.leg)) && !q.definition.transient,
			Marks:      marksFor(placed.reports),
		}})
		if !p.quiet {
			p.m.noteDeeper(q)
		}
	}
}
