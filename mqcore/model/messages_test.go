package model

import (
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	reportsNotCopied   = 0x07E03F04
	transmissionHeader = 428
)

// parcel is a message on its way.
type parcel struct {
	view
	// lifetime is in tenths of a second, and 0 is unlimited.
	lifetime int
}

// sending is a put or a publication under way.
type sending struct {
	// copyOf is the source, once the put has come to its copy.
	copyOf string
	*world
	verdict
	unit
}

// pack resolves "as queue default" by the object that was named.
func pack(msg *message.Message, named object) parcel {
	p := parcel{lifetime: int(max(msg.Expiry, 0)), view: view{
		Label: labelOf(msg.Body), Length: len(msg.Body), Priority: msg.Priority, Report: msg.Report,
		Persistent: msg.Persistence == message.Persistent,
	}}
	if msg.Priority == message.PriorityAsQueue {
		p.Priority = int32(named.number("DEFPRTY"))
	}
	if msg.Persistence == message.PersistenceAsQueue {
		p.Persistent = named.is("DEFPSIST", "YES")
	}
	return p
}

func (p parcel) cappedBy(o object) parcel {
	if limit := o.number("CAPEXPRY"); limit > 0 && (p.lifetime == 0 || limit < p.lifetime) {
		p.lifetime = limit
	}
	return p
}

func (w *world) put(conn int, name string, msg *message.Message, syncpoint bool) verdict {
	s := &sending{world: w}
	r, p := w.config.resolve(name), pack(msg, w.config[name])
	s.refuse(s.deliver(r, p)...)
	if !s.refused() && !r.topic {
		s.copy(r.end(), p)
	}
	return s.finish(conn, syncpoint)
}

func (w *world) putByHandle(at slot, msg *message.Message, syncpoint bool) verdict {
	h := w.handles[at]
	if h.broken != 0 {
		s := &sending{world: w}
		s.refuse(h.broken)
		return s.finish(at.conn, syncpoint)
	}
	return w.put(at.conn, h.path[0], msg, syncpoint)
}

func (w *world) publish(conn int, topic string, msg *message.Message, syncpoint bool) verdict {
	s := &sending{world: w}
	s.refuse(s.fanOut(topic, pack(msg, object{}))...)
	return s.finish(conn, syncpoint)
}

func (s *sending) finish(conn int, syncpoint bool) verdict {
	if !syncpoint {
		s.store(s.unit)
		return s.verdict
	}
	s.count(&s.verdict, conn)
	u := &s.units[conn]
	u.puts, u.lost = append(u.puts, s.puts...), append(u.lost, s.unit.lost...)
	return s.verdict
}

// count holds a unit of work to MAXUMSGS, towards which copies do not count.
func (w *world) count(v *verdict, conn int) {
	if w.units[conn].calls++; w.units[conn].calls > maxUnit {
		v.refuse(message.ReasonSyncpointLimitReached)
	}
}

// copy is rules 4 to 10.
func (s *sending) copy(name string, p parcel) {
	source := s.config[name]
	target := source.attributes["STREAMQ"]
	if target == "" {
		return
	}
	p.lifetime, p.Report = 0, p.Report&^reportsNotCopied
	r, lostBefore, putsBefore := s.config.resolve(target), s.unit.lost, len(s.puts)
	s.copyOf = name
	failure := s.deliver(r, p)
	if failure == nil && len(s.puts) == putsBefore && len(s.unit.lost) == len(lostBefore) {
		failure = []message.Reason{message.ReasonNoSubsMatched}
	}
	if failure != nil {
		s.unit.lost = lostBefore
	}
	switch {
	case failure == nil:
		s.notes = append(s.notes, "copy "+s.config.describe(r))
	case source.is("STRMQOS", "MUSTDUP"):
		for _, reason := range failure {
			s.refusals = append(s.refusals, refusal{reason: reason, mentions: []string{target}, note: fmt.Sprintf("MUSTDUP %d", reason)})
		}
	default:
		l := loss{source: name}
		if len(failure) == 1 {
			l.reason = failure[0]
			s.notes = append(s.notes, fmt.Sprintf("BESTEF %d", l.reason))
		}
		s.unit.lost = append(s.unit.lost, l)
	}
}

func (c config) describe(r route) string {
	switch {
	case r.topic:
		return "to a topic"
	case r.bound != "":
		return "to another queue manager"
	default:
		return "by " + c[r.path[0]].kind
	}
}

// deliver takes a message along a route, or returns every reason why it cannot.
func (s *sending) deliver(r route, p parcel) (failure []message.Reason) {
	for _, name := range r.path {
		if p = p.cappedBy(s.config[name]); s.config[name].is("PUT", "DISABLED") {
			failure = []message.Reason{message.ReasonPutInhibited}
		}
	}
	if r.failure != nil {
		return append(failure, r.failure...)
	}
	q, length := s.config[r.end()], p.Length
	if r.topic {
		before := s.puts
		if failure = append(failure, s.fanOut(q.attributes["TOPICSTR"], p)...); failure != nil {
			s.puts = before
		}
		return failure
	}
	if p.Bound = r.bound; r.bound != "" {
		length += transmissionHeader
	}
	if length > q.number("MAXMSGL") {
		failure = append(failure, message.ReasonMsgTooBigForQ)
	}
	if p.Persistent && q.is("DEFTYPE", "TEMPDYN") {
		failure = append(failure, message.ReasonPersistentNotAllowed)
	}
	if s.depth(r.end())+countOn(r.end(), s.puts) >= q.number("MAXDEPTH") {
		failure = append(failure, message.ReasonQFull)
	}
	if failure == nil {
		e := entry{view: p.view, queue: r.end(), forSink: s.copyOf != "" && q.is("USAGE", "XMITQ") && !q.is("DEFTYPE", "TEMPDYN")}
		if p.lifetime != 0 {
			e.expires = s.now + int64(p.lifetime)
		}
		s.puts = append(s.puts, e)
	}
	return failure
}

// fanOut publishes with IBM's defaults: a persistent message reaches every durable
// subscriber or none, and any other reaches those that can take it. A MUSTDUP copy
// must reach all, and each that a BESTEF copy misses is a loss.
func (s *sending) fanOut(topic string, p parcel) (failure []message.Reason) {
	if o := s.config[topicObject]; o.kind != "" && matches(o.attributes["TOPICSTR"]+"/#", topic) {
		if p = p.cappedBy(o); o.is("PUB", "DISABLED") {
			return []message.Reason{message.ReasonPutInhibited}
		}
	}
	p.Published, p.Report = true, 0
	reachedBy := map[string]string{}
	for _, name := range s.config.names(mqcore.Subscription) {
		sub := s.config[name]
		if name == defaultObject[mqcore.Subscription] || !matches(sub.attributes["TOPICSTR"], topic) {
			continue
		}
		r := s.config.resolve(sub.attributes["DEST"])
		if r.topic {
			r = r.fails(message.ReasonAliasBaseQTypeError, message.ReasonQTypeError)
		}
		if other := reachedBy[r.end()]; other != "" && other != r.path[0] {
			s.unpredictable = true
		}
		reachedBy[r.end()] = r.path[0]
		if reasons := s.deliver(r, p); reasons == nil {
			s.notes = append(s.notes, "publication")
		} else if p.Persistent && s.copyOf == "" || s.config[s.copyOf].is("STRMQOS", "MUSTDUP") {
			failure = slices.Concat(failure, reasons, []message.Reason{message.ReasonPublicationFailure})
		} else if s.copyOf != "" {
			s.unit.lost = append(s.unit.lost, loss{source: s.copyOf})
		}
	}
	return failure
}

// matches knows the one wildcard that a run uses, a last level of "#".
func matches(pattern, topic string) bool {
	if parent, wild := strings.CutSuffix(pattern, "#"); wild {
		return strings.HasPrefix(topic+"/", parent)
	}
	return pattern == topic
}

func (w *world) get(conn int, name string, syncpoint bool) (got view, v verdict) {
	r := w.config.resolve(name)
	v.refuse(r.failure...)
	if r.topic || slices.ContainsFunc(r.path, func(n string) bool { return w.config[n].kind == mqcore.RemoteQueue }) {
		v.refuse(message.ReasonOptionNotValidForType, message.ReasonAliasBaseQTypeError)
	}
	if w.config[name].is("GET", "DISABLED") {
		v.refuse(message.ReasonGetInhibited)
	}
	if syncpoint {
		w.count(&v, conn)
	}
	entries := w.visible(r.end())
	if syncpoint {
		entries = w.visibleTo(conn, r.end())
	}
	if len(entries) == 0 {
		v.refuse(message.ReasonNoMsgAvailable)
		return got, v
	}
	got = w.viewOf(entries[0])
	if !slices.Contains(w.visible(r.end()), entries[0]) {
		v.notes = append(v.notes, "a get of the unit's own put")
	}
	if entries[0].takenBy = conn + 1; !syncpoint {
		entries[0].takenBy = -1
		w.discard(func(e entry) bool { return e.takenBy == -1 })
	}
	return got, v
}
