package jetstream

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
)

// upkeep is what a leader knows of its stream from asking. Asking appends nothing.
type upkeep struct {
	// capacity is how many bytes this turn may add to the stream in all.
	capacity atomic.Int64

	mu sync.Mutex
	// keep is the sequence at which segment oldest starts.
	oldest      journal.Segment
	keep        uint64
	foundAt     time.Time
	accountRoom int64
}

// tendLoop ends the turn of a leader that is deposed or cut off, even if it is idle.
func (l *leaderLog) tendLoop() {
	timing := l.m.timing
	inTouch := time.Now()
	var doubts doubts
	for pause(l.alive, 2*timing.Heartbeat); l.alive.Err() == nil; pause(l.alive, 2*timing.Heartbeat) {
		err := l.tend()
		if _, minor := errors.AsType[nuisance](err); err == nil || minor {
			inTouch = time.Now()
		}
		switch {
		case l.alive.Err() != nil:
		case errors.Is(err, errDeposed):
			l.Fail(err)
		case doubts.confirm(err):
			l.Fail(fmt.Errorf("stream %s: %w", l.m.stream.name, err))
		case min(time.Since(inTouch), time.Since(l.latest.Load().sent)) > timing.StepDown:
			l.Fail(fmt.Errorf("stream %s has been out of reach for %v: %w", l.m.stream.name, timing.StepDown, err))
		default:
			l.m.view.setTrouble(err)
		}
	}
}

// nuisance is trouble that is no reason to step down.
type nuisance struct{ error }

// tend looks at the stream, trims it, and tells the journal how much room is left.
func (l *leaderLog) tend() error {
	u, s := &l.upkeep, l.m.stream
	u.mu.Lock()
	defer u.mu.Unlock()
	before := l.latest.Load()
	info, err := s.info(l.alive)
	if isMissing(err) {
		return doubt{errors.New("it does not exist"), l.m.timing.Lease}
	}
	if err != nil {
		return err
	}
	if err := l.checkEnd(before, info.State); err != nil {
		return err
	}
	trimmed, trimErr := l.trim(info)
	if isDoubt(trimErr) {
		return trimErr
	}
	if trimmed {
		if info, err = s.info(l.alive); err != nil {
			return err
		}
	}
	l.m.observe(info)
	room, roomErr := s.accountRoom(l.alive, info.Config)
	if roomErr == nil {
		u.accountRoom = room
	}
	// The margin is for failovers, and for what Charge counts late.
	margin := before.journal.SegmentBytes / 2
	// Appends may have crossed the questions, so the answers only bound the capacity.
	// A figure within those bounds stands, or every busy moment would make the stream look fuller.
	free := min(streamRoom(info), u.accountRoom) - margin
	least, most := before.total+free, l.latest.Load().total+free
	u.capacity.Store(min(max(u.capacity.Load(), least), most))
	l.updateRoom()
	if err := cmp.Or(s.checkSettings(info.Config), trimErr, roomErr, l.m.conn.denied()); err != nil {
		return nuisance{err}
	}
	return nil
}

func (l *leaderLog) updateRoom() { l.SetRoom(l.upkeep.capacity.Load() - l.latest.Load().total) }

// checkEnd compares the stream's end with the latest record, which was before when the question was sent.
func (l *leaderLog) checkEnd(before *appended, state js.StreamState) error {
	// An append counts as in flight until latest has it, so this order misses none.
	var inFlight uint64
	if l.inFlight.Load() {
		inFlight = 1
	}
	switch {
	case state.LastSeq > l.latest.Load().seq+inFlight:
		return errDeposed
	case state.LastSeq < before.seq:
		return doubt{fmt.Errorf("it ends at message %d, and has acknowledged message %d", state.LastSeq, before.seq), l.m.timing.StepDown}
	case state.NumDeleted > 0:
		return doubt{fmt.Errorf("%d messages have been deleted from within it", state.NumDeleted), l.m.timing.Lease}
	}
	return nil
}

// trim removes what lies before the oldest segment that the checkpoint keeps. It goes by
// the stream's own state, so it makes up for a trim that failed or that another leader left.
// It is safe even for a deposed leader, as the stream has the record of that release.
//
// A standby that is trimmed past has to rebuild, so one that is on its way is given time.
func (l *leaderLog) trim(info *js.StreamInfo) (trimmed bool, err error) {
	u, s, first, synced := &l.upkeep, l.m.stream, info.State.FirstSeq, l.synced.Load()
	pressed := min(streamRoom(info), u.accountRoom) < 2*leastSegments*synced.journal.SegmentBytes
	if first > u.keep || u.oldest != synced.oldest && (first == u.keep || pressed) {
		keep, err := s.startOf(l.alive, synced.header)
		if err != nil {
			return false, err
		}
		u.oldest, u.keep, u.foundAt = synced.oldest, keep, time.Now()
	}
	if first >= u.keep || !pressed && l.m.view.awaited(u.keep) && time.Since(u.foundAt) < l.m.timing.StepDown {
		return false, nil
	}
	if err := s.trim(l.alive, u.keep); err != nil {
		return false, fmt.Errorf("trim stream %s: %w", s.name, err)
	}
	return true, nil
}

// checkpointLoop bounds what a restart has to read again, and finds out a failing disk.
func (l *leaderLog) checkpointLoop() {
	for pause(l.alive, l.m.timing.Lease); l.alive.Err() == nil; pause(l.alive, l.m.timing.Lease) {
		if err := l.checkpoint(); err != nil {
			l.Fail(err)
		}
	}
}
