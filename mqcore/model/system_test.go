package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing/synctest"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

// segmentBytes is small, so that a short run has some to reclaim.
const segmentBytes = 16 << 10

var quiet = slog.New(slog.DiscardHandler)

// system is the real queue manager, on a simulated disk and a clock that only steps move.
type system struct {
	site    logs.Site
	tenths  atomic.Int64
	log     journal.Log
	manager *mqcore.Manager
	// admin runs the commands and looks at the queues.
	admin   *mqcore.Conn
	conns   [connections]*mqcore.Conn
	handles map[slot]*mqcore.Queue
}

func (s *system) now() time.Time {
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(s.tenths.Load()) * time.Second / 10)
}

func (s *system) start() (err error) {
	if s.log, err = s.site.Open(); err != nil {
		return err
	}
	manager, err := mqcore.OpenLog(s.log, mqcore.Options{Name: home, Logger: quiet, Now: s.now})
	if err != nil {
		return err
	}
	s.manager, s.handles = manager, map[slot]*mqcore.Queue{}
	for i := range s.conns {
		if s.conns[i], err = manager.Connect(mqcore.Identity{User: sender, Privileged: true}); err != nil {
			return err
		}
	}
	s.admin, err = manager.Connect(mqcore.Identity{User: "admin", Privileged: true})
	return err
}

func (s *system) restart() error {
	if err := s.manager.Close(); err != nil {
		return err
	}
	return s.start()
}

func (s *system) cutPower(luck uint64) error {
	if err := s.site.PowerCut(luck); err != nil {
		return err
	}
	_ = s.manager.Close() // Its disk has halted.
	return s.start()
}

// wait moves the clock, and gives the manager's timers a round of expiring and
// reclaiming. It reports whether that released a segment. A run is in a synctest
// bubble, so it takes no real time.
func (s *system) wait(tenths int64) (reclaimed bool) {
	oldest := s.log.Usage().Oldest
	s.tenths.Add(tenths)
	time.Sleep(time.Second)
	synctest.Wait()
	return s.log.Usage().Oldest > oldest
}

func (s *system) get(conn int, name string, syncpoint bool) (view, error) {
	q, err := s.conns[conn].Open(name, mqcore.OpenOptions{Input: true})
	if err != nil {
		return view{}, err
	}
	defer q.Close()
	record, err := q.Get(context.Background(), mqcore.GetOptions{Syncpoint: syncpoint})
	if err != nil {
		return view{}, err
	}
	return observe(record)
}

func (s *system) browse(name string) (views []view, err error) {
	q, err := s.admin.Open(name, mqcore.OpenOptions{Browse: true})
	if err != nil {
		return nil, err
	}
	defer q.Close()
	for {
		record, err := q.Browse(context.Background(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			return views, nil
		} else if err != nil {
			return nil, err
		}
		v, err := observe(record)
		if err != nil {
			return nil, err
		}
		views = append(views, v)
	}
}

const sender = "sender"

// newMessage derives the ids and a property from the label, so that observe can
// check them wherever the message turns up.
func newMessage(label string, length int) *message.Message {
	msg := message.NewText(label + strings.Repeat(" ", length-len(label)))
	copy(msg.MsgID[:], "id "+label)
	copy(msg.CorrelID[:], "correlation "+label)
	msg.ReplyToQ, msg.Properties = "REPLIES", []message.Property{{Name: "label", Value: label}}
	return msg
}

func labelOf(body []byte) string { return string(bytes.TrimRight(body, " ")) }

func observe(r *message.Record) (view, error) {
	v := view{Backouts: r.BackoutCount}
	if r.Format == message.FormatTransmission {
		header, err := r.RemoveTransmissionHeader()
		if err != nil {
			return v, err
		}
		v.Bound = header.RemoteQ + "@" + header.RemoteQMgr
	}
	v.Label, v.Length, v.Priority, v.Expiry = labelOf(r.Body), len(r.Body), r.Priority, r.Expiry
	v.Persistent, v.Published = r.Persistence == message.Persistent, r.PutApplType == message.ApplTypePublish

	sent := newMessage(v.Label, v.Length)
	label, _ := r.Property("label")
	intact := label == v.Label && r.Format == sent.Format && v.Published == (r.MsgID != sent.MsgID)
	if !v.Published {
		v.Report = r.Report
		intact = intact && r.CorrelID == sent.CorrelID && r.UserIdentifier == sender && r.ReplyToQ == sent.ReplyToQ
	}
	if !intact {
		return v, fmt.Errorf("message %q is not as it was sent: %+v, %v", v.Label, r.Descriptor, r.Properties)
	}
	return v, nil
}

// config returns the objects that the manager reports, with the attributes that the model knows.
func (s *system) config() (config, error) {
	c := config{}
	for kind, known := range modelled {
		objects, err := s.admin.Objects(kind)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			// The model has one set of names, and no run uses these, some of which are both a queue and a topic.
			if strings.HasPrefix(o.Name, "SYSTEM.BROKER.") {
				continue
			}
			c[o.Name] = object{kind, mqcore.Attributes{}}
			for _, attribute := range known {
				c[o.Name].attributes[attribute] = o.Attributes[attribute]
			}
		}
	}
	return c, nil
}

func (s *system) compareObjects(w *world) error {
	reported, err := s.config()
	if err != nil {
		return err
	}
	if breaches := reported.breaches(); breaches != nil {
		return fmt.Errorf("the configuration is forbidden: %+v", breaches)
	}
	for _, c := range []config{reported, w.config} {
		for name := range c {
			if got, want := reported[name], w.config[name]; got.kind != want.kind || !maps.Equal(got.attributes, want.attributes) {
				return fmt.Errorf("%s is\n\t%v, want\n\t%v", name, got, want)
			}
		}
	}
	return nil
}

func (s *system) compareQueues(w *world) error {
	for _, name := range targetNames {
		if w.config[name].kind != mqcore.LocalQueue {
			continue
		}
		got, err := s.browse(name)
		if err != nil {
			return fmt.Errorf("browse %s: %w", name, err)
		}
		var want []view
		for i, e := range w.visible(name) {
			if e.backoutsUnsure && i < len(got) {
				e.Backouts, e.backoutsUnsure = min(e.Backouts, got[i].Backouts), false
			}
			want = append(want, w.viewOf(e))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("%s holds\n\t%+v, want\n\t%+v", name, got, want)
		}
		if err := s.compareStatus(w, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *system) compareStatus(w *world, name string) error {
	status, err := s.admin.QueueStatus(name)
	if err != nil {
		return err
	}
	if status.Depth != w.depth(name) {
		return fmt.Errorf("the depth of %s is %d, want %d", name, status.Depth, w.depth(name))
	}
	// A copy that had several causes to fail is under reason 0 in the model, and may be under any.
	var got, want uint64
	for _, n := range status.LostCopies {
		got += n
	}
	for l, n := range w.lost {
		if l.source != name {
			continue
		}
		if want += n; l.reason != 0 && status.LostCopies[l.reason] < n {
			return fmt.Errorf("%s has lost the copies %v, want %d for reason %d", name, status.LostCopies, n, int(l.reason))
		}
	}
	if got != want {
		return fmt.Errorf("%s has lost the copies %v, want %d in all", name, status.LostCopies, want)
	}
	return nil
}
