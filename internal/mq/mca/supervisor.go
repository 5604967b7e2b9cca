package mca

import (
	"errors"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// triggerInterval is how often the transmission queues of triggered senders are looked at, until each has started.
const triggerInterval = 100 * time.Millisecond

// supervisor keeps the channels in step with their definitions.
type supervisor struct {
	*Channels
	changed    chan struct{}
	complaints rate.Sometimes
}

// Defined implements mqcore.Watcher.
func (s *supervisor) Defined(o mqcore.Object) {
	if o.Type == catalog.Channel || o.Attributes["USAGE"] == "XMITQ" {
		s.wake()
	}
}

// Deleted implements mqcore.Watcher.
func (s *supervisor) Deleted(o mqcore.Object) {
	if o.Type == catalog.Channel {
		s.wake()
	}
}

func (s *supervisor) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *supervisor) run() {
	s.complaints.First, s.complaints.Interval = 1, time.Minute
	var armed []mqcore.Object
	for s.wake(); ; {
		var tick <-chan time.Time
		if len(armed) > 0 {
			tick = time.After(triggerInterval)
		}
		var err error
		select {
		case <-s.ctx.Done():
			return
		case <-s.Manager.Done():
			return
		case <-s.changed:
			armed, err = s.triggered()
			err = errors.Join(err, s.dropDeleted())
		case <-tick:
			armed, err = s.fire(armed)
		}
		if err != nil && s.ctx.Err() == nil {
			s.complaints.Do(func() { s.Logger.Warn("a channel could not be started or removed", "error", err) })
		}
	}
}

// triggered returns the senders that their transmission queues would start.
func (s *supervisor) triggered() (senders []mqcore.Object, err error) {
	err = s.withConn(func(conn *mqcore.Conn) error {
		channels, err := conn.Objects(catalog.Channel)
		for _, channel := range channels {
			if channel.Attributes["CHLTYPE"] != senderType {
				continue
			}
			queue, _ := conn.Object(mqcore.LocalQueue, channel.Attributes["XMITQ"]) // One that is missing has no TRIGGER.
			q := queue.Attributes
			if named := strings.TrimSpace(q["TRIGDATA"]); q["TRIGGER"] == "YES" && q["TRIGTYPE"] != "NONE" && (named == channel.Name || named == "") {
				senders = append(senders, channel)
			}
		}
		return err
	})
	return senders, err
}

// fire starts the senders that have a message, and returns those that are still to be watched.
func (s *supervisor) fire(armed []mqcore.Object) (waiting []mqcore.Object, failures error) {
	for _, channel := range armed {
		settled := false
		failures = errors.Join(failures, s.command(channel.Name, func(to subject) error {
			if settled = to.Stopped || to.Queue != ""; settled {
				return nil
			}
			return s.withConn(func(conn *mqcore.Conn) error {
				if status, err := conn.QueueStatus(to.Attributes["XMITQ"]); err != nil || status.Depth == 0 {
					return err
				}
				return s.start(s.ctx, to)
			})
		}))
		if !settled {
			waiting = append(waiting, channel)
		}
	}
	return waiting, failures
}

// dropDeleted ends the channels that are no longer defined. A receiver's positions
// stay, so that deleting it and defining it again costs its senders nothing.
func (s *supervisor) dropDeleted() (failures error) {
	s.commands.Lock()
	defer s.commands.Unlock()
	gone := func(name string, types ...string) bool {
		_, err := s.definition(name, types...)
		return errors.Is(err, message.ReasonUnknownChannelName) || errors.Is(err, message.ReasonChannelConfigError)
	}
	for _, r := range s.receiversOf("") {
		if gone(r.name, receiverType) {
			r.end(errStopped)
		}
	}
	for name := range s.Manager.Keys(controlSpace) {
		if !gone(name, senderType, receiverType) {
			continue
		}
		// With a batch in doubt the sink stays, for a channel of the same name to settle.
		failures = errors.Join(failures, s.withConn(func(conn *mqcore.Conn) error {
			if err := retire(s.ctx, s.set.Load(), name); err != nil {
				return err
			}
			return errors.Join(conn.DeleteKey(controlSpace, name), conn.Commit())
		}))
	}
	return failures
}
