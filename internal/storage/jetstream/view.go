package jetstream

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"mqbridge/internal/storage/journal"
)

// maxStandbys bounds what heartbeats can make a member remember.
const maxStandbys = 64

// heartbeat goes over core NATS, so it goes on while the stream elects a new leader of
// its own. It decides who tries to lead and when, and nothing is lost by a wrong one.
type heartbeat struct {
	Member   token            `json:"member"`
	Instance string           `json:"instance"`
	History  token            `json:"history"`
	Epoch    uint64           `json:"epoch"`
	Seq      uint64           `json:"seq"`
	End      journal.Position `json:"end"`
	Leading  bool             `json:"leading,omitempty"`
	// Evicting asks the leader to step down and standbys to wait, for an export.
	Evicting   bool  `json:"evicting,omitempty"`
	LagRecords int64 `json:"lagRecords,omitempty"`
	LagBytes   int64 `json:"lagBytes,omitempty"`
}

type heard struct {
	heartbeat
	at time.Time
}

// view is what a member knows of itself and of the others. No I/O is done under its lock.
type view struct {
	id       token
	instance string
	lease    time.Duration
	logger   *slog.Logger

	mu          sync.Mutex
	log         *leaderLog // from a failover until its Close
	place       link       // the last record that the folder has been given, while there is no log
	takeovers   int64
	evicts      bool
	leader      heard
	evictedAt   time.Time
	standbys    map[token]heard
	trouble     string
	loggedAt    time.Time
	warnings    []string
	streamSeq   uint64
	streamBytes int64
	streamHost  string // the NATS server that leads the stream
}

func (v *view) locked(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
}

func (v *view) setPlace(l link) { v.locked(func() { v.place = l }) }
func (v *view) evict()          { v.locked(func() { v.evicts = true }) }

func (v *view) lead(l *leaderLog) {
	v.locked(func() { v.log, v.leader, v.takeovers = l, heard{}, v.takeovers+1 })
}

func (v *view) stepDown(l *leaderLog) {
	v.locked(func() { v.log, v.place = nil, l.latest.Load().link })
}

func (v *view) openLog() *leaderLog {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.log
}

func (v *view) streamLeader() (server string) {
	v.locked(func() { server = v.streamHost })
	return server
}

// setHalt leaves the logging to whoever gets the error.
func (v *view) setHalt(err error) { v.locked(func() { v.trouble = err.Error() }) }

// setTrouble logs a change, though no more than once a lease.
func (v *view) setTrouble(err error) {
	var trouble string
	if err != nil {
		trouble = err.Error()
	}
	var news bool
	v.locked(func() {
		if news = trouble != v.trouble && err != nil && time.Since(v.loggedAt) > v.lease; news {
			v.loggedAt = time.Now()
		}
		v.trouble = trouble
	})
	if news {
		v.logger.Warn("replication is in trouble, and keeps trying", "error", trouble)
	}
}

// silence returns for how long nobody has claimed the stream.
func (v *view) silence() time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	return min(time.Since(v.leader.at), time.Since(v.evictedAt))
}

// evicting reports whether another process is about to export the journal.
func (v *view) evicting() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return time.Since(v.evictedAt) < v.lease
}

// awaited reports whether a standby has yet to read a record before the sequence.
func (v *view) awaited(seq uint64) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range v.standbys {
		if s.Seq+1 < seq && time.Since(s.at) <= v.lease {
			return true
		}
	}
	return false
}

func (v *view) hear(h heartbeat) {
	v.mu.Lock()
	log, place := v.log, v.placeLocked()
	ours := h.History == place.history || h.Seq == 0 || place.seq == 0
	switch {
	case !ours:
	case h.Evicting:
		v.evictedAt = time.Now()
	case h.Leading && h.Epoch >= place.epoch:
		v.leader = heard{h, time.Now()}
		delete(v.standbys, h.Member)
	case !h.Leading:
		maps.DeleteFunc(v.standbys, func(_ token, s heard) bool { return time.Since(s.at) > v.lease })
		if _, known := v.standbys[h.Member]; known || len(v.standbys) < maxStandbys {
			v.standbys[h.Member] = heard{h, time.Now()}
		}
	}
	v.mu.Unlock()
	switch {
	case log == nil || h.History != place.history:
	case h.Evicting:
		log.Fail(errors.New("the journal is being exported from the cluster"))
	case h.Epoch > place.epoch:
		log.Fail(errDeposed)
	}
}

func (v *view) placeLocked() link {
	if v.log != nil {
		return v.log.latest.Load().link
	}
	return v.place
}

func (v *view) heartbeatLocked() heartbeat {
	place := v.placeLocked()
	h := heartbeat{
		Member: v.id, Instance: v.instance, History: place.history, Epoch: place.epoch, Seq: place.seq, End: place.end,
		Leading: v.log != nil && v.log.alive.Err() == nil, Evicting: v.evicts,
	}
	if last := max(v.streamSeq, v.leader.Seq); !h.Leading && last > place.seq {
		h.LagRecords, h.LagBytes = int64(last-place.seq), v.streamBytes
		if place.seq != 0 {
			h.LagBytes = max(0, place.journal.Distance(place.end, v.leader.End))
		}
	}
	return h
}

func (v *view) heartbeat() heartbeat {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.heartbeatLocked()
}

func (v *view) status() Status {
	v.mu.Lock()
	defer v.mu.Unlock()
	h := v.heartbeatLocked()
	s := Status{
		Role: Standby, Instance: v.instance, Epoch: h.Epoch, Takeovers: v.takeovers, LagRecords: h.LagRecords, LagBytes: h.LagBytes,
		Trouble: v.trouble, Warnings: slices.Clone(v.warnings), StreamBytes: v.streamBytes,
	}
	switch {
	case h.Leading:
		s.Role, s.Leader = Leader, v.instance
		for _, standby := range v.standbys {
			if time.Since(standby.at) <= v.lease {
				s.Standbys = append(s.Standbys, StandbyStatus{standby.Instance, standby.LagRecords, standby.LagBytes})
			}
		}
		slices.SortFunc(s.Standbys, func(a, b StandbyStatus) int { return cmp.Compare(a.Instance, b.Instance) })
	case v.log != nil && errors.Is(context.Cause(v.log.alive), journal.ErrFailed):
		s.Trouble = context.Cause(v.log.alive).Error()
	}
	resigned := v.place.kind == kindResign && v.place.epoch >= v.leader.Epoch
	if !h.Leading && time.Since(v.leader.at) <= v.lease && !resigned {
		s.Leader = v.leader.Instance
	}
	return s
}
