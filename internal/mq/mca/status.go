package mca

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// The states of a channel, in IBM's words.
const (
	Binding  = "BINDING"
	Running  = "RUNNING"
	Paused   = "PAUSED"
	Retrying = "RETRYING"
	Stopped  = "STOPPED"
	Inactive = "INACTIVE"
)

// Status is a sender, one sender's connection to a receiver, or a stopped channel.
type Status struct {
	Name, Type, State, ConnName, RQMName, XmitQ string
	// Trouble says what is wrong, and what to do.
	Trouble string
	InDoubt bool
	// LastSeq is the number of the last message that was committed, and CurSeq of the last that was moved.
	LastSeq, CurSeq int32
	// The counts are those of the latest connection. Backlog is what waits on a sender's transmission queue.
	Msgs, Batches, BytesSent, BytesReceived, Backlog int64
	Started, LastMsg                                 time.Time
}

// meter is what one end shows of itself to other goroutines.
type meter struct {
	sent, received atomic.Int64
	seq            atomic.Int32

	mu    sync.Mutex
	shown Status
}

func (m *meter) change(apply func(*Status)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply(&m.shown)
}

func (m *meter) connected(address, qmgr string) {
	m.sent.Store(0)
	m.received.Store(0)
	if i := strings.LastIndexByte(address, ':'); i >= 0 {
		address = strings.Trim(address[:i], "[]") + "(" + address[i+1:] + ")"
	}
	m.change(func(s *Status) { *s = Status{State: Running, ConnName: address, RQMName: qmgr, Started: time.Now()} })
}

func (m *meter) disconnected() { m.change(func(s *Status) { s.State, s.ConnName = "", "" }) }

// pause shows why messages are held up. A blank cause ends that.
func (m *meter) pause(cause string) {
	m.change(func(s *Status) {
		if s.State, s.Trouble = Running, cause; cause != "" {
			s.State = Paused
		}
	})
}

func (m *meter) committed(messages int, seq int32) {
	m.seq.Store(seq)
	m.change(func(s *Status) {
		if s.LastSeq = seq; messages > 0 {
			s.Msgs, s.Batches, s.LastMsg = s.Msgs+int64(messages), s.Batches+1, time.Now()
		}
	})
}

func (m *meter) status(name, kind string) Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.shown
	s.Name, s.Type, s.CurSeq, s.BytesSent, s.BytesReceived = name, kind, m.seq.Load(), m.sent.Load(), m.received.Load()
	return s
}

// Statuses reports on every channel that is not inactive, by name.
func (c *Channels) Statuses() (statuses []Status) {
	for _, r := range c.receiversOf("") {
		statuses = append(statuses, r.status())
	}
	for name, stored := range c.Manager.Keys(controlSpace) {
		channel, err := c.definition(name, senderType, receiverType)
		if err != nil {
			continue
		}
		s, hasSink := c.senderStatus(name)
		if asked, _ := decode[control](stored); !hasSink && !asked.Stopped {
			continue
		}
		s.Type = channel.Attributes["CHLTYPE"]
		s.ConnName, s.XmitQ = cmp.Or(s.ConnName, channel.Attributes["CONNAME"]), cmp.Or(s.XmitQ, channel.Attributes["XMITQ"])
		statuses = append(statuses, s)
	}
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Started.Compare(b.Started)) })
	return statuses
}

// InactiveSenders reports on the senders that have never been started or stopped, by name.
// DISPLAY CHSTATUS leaves them out, but their messages are waiting all the same. One with no
// XMITQ is only a model for others.
func (c *Channels) InactiveSenders() (statuses []Status) {
	active := c.Statuses()
	// It fails only once the manager has stopped, when no channel has a status.
	_ = c.withConn(func(conn *mqcore.Conn) error {
		channels, err := conn.Objects(catalog.Channel)
		for _, channel := range channels {
			a := channel.Attributes
			if a["CHLTYPE"] != senderType || a["XMITQ"] == "" || slices.ContainsFunc(active, func(s Status) bool { return s.Name == channel.Name }) {
				continue
			}
			queue, _ := conn.QueueStatus(a["XMITQ"]) // One that is missing has no backlog.
			statuses = append(statuses, Status{
				Name: channel.Name, Type: senderType, State: Inactive, ConnName: a["CONNAME"], XmitQ: a["XMITQ"], Backlog: int64(queue.Depth),
			})
		}
		return err
	})
	return statuses
}

func (c *Channels) senderStatus(name string) (_ Status, hasSink bool) {
	set := c.set.Load()
	if set == nil {
		return Status{Name: name, State: Stopped}, false
	}
	sink, ok := set.Status(sinkName(name))
	if !ok {
		return Status{Name: name, State: Stopped}, false
	}
	s := c.sender(name).meter.status(name, senderType)
	saved, inDoubt := set.Saved(sink.Name)
	p, _ := decode[progress](saved) // The sink reports a state that it cannot read.
	s.XmitQ, s.Backlog, s.InDoubt, s.LastSeq = sink.Queue, int64(sink.Backlog), inDoubt, p.Seq
	if !inDoubt || s.CurSeq == 0 {
		s.CurSeq = p.Seq
	}
	switch sink.State {
	case drain.Running:
		s.State = cmp.Or(s.State, Binding)
	case drain.Retrying:
		if s.State != Paused {
			s.State, s.Trouble = Retrying, sink.Trouble
		}
	case drain.Paused:
		s.State = Stopped
	case drain.Blocked:
		s.State, s.Trouble = Stopped, sink.Trouble+"; "+sink.NextStep
	case drain.Halted, drain.Unconfigured:
		s.State, s.Trouble = Stopped, sink.Trouble
	}
	return s, true
}
