package jetstream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"mqbridge/internal/storage/journal"
)

// leaderLog is a leader's turn: the folder's ordinary journal, with the stream as its remote.
type leaderLog struct {
	*journal.Journal
	m *Member
	// alive ends, with the cause, when nothing more may be acknowledged.
	alive context.Context
	end   context.CancelCauseFunc
	tasks sync.WaitGroup
	close func() error

	// appending is held from sending a record until the folder has it too. So one record is
	// in flight, and the folder has been given everything up to the latest.
	appending sync.Mutex
	buffer    []byte
	latest    atomic.Pointer[appended]
	inFlight  atomic.Bool

	checkpointing sync.Mutex
	syncFailure   error                // final: a sync is never tried again
	synced        atomic.Pointer[link] // the checkpoint

	upkeep   upkeep
	shortcut atomic.Pointer[stream] // or nil
}

// appended is a record that the stream has acknowledged.
type appended struct {
	link
	sent  time.Time // for the first time
	total int64     // of the bytes that this turn has added to the stream
}

var _ journal.Replicated = (*leaderLog)(nil)

func openLog(ctx context.Context, m *Member, fence link) (*leaderLog, error) {
	l := &leaderLog{m: m}
	l.alive, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	l.latest.Store(&appended{link: fence})
	l.synced.Store(&fence)
	var err error
	if l.Journal, err = m.dir.Open(remote{l}); err != nil {
		l.end(err)
		return nil, err
	}
	l.close = sync.OnceValue(l.shutDown)
	l.upkeep.accountRoom = unlimited
	l.upkeep.capacity.Store(unlimited)
	m.view.lead(l)
	_ = l.tend() // for the byte limit; the loop tries again
	l.tasks.Go(l.tendLoop)
	l.tasks.Go(l.checkpointLoop)
	l.tasks.Go(l.shortcutLoop)
	return l, nil
}

// Replay implements journal.Log. Damage is a failure of this turn only: the next Lead rebuilds the folder.
func (l *leaderLog) Replay(apply func(journal.Position, []byte) error) error {
	var refusal error
	err := l.Journal.Replay(func(at journal.Position, record []byte) error {
		refusal = apply(at, record)
		return refusal
	})
	if refusal == nil && errors.Is(err, journal.ErrDamaged) {
		return fmt.Errorf("%w: %w", journal.ErrFailed, err)
	}
	return err
}

// Sync implements journal.Replicated.
func (l *leaderLog) Sync(through journal.Position) error {
	led := l.leads()
	if err := l.Journal.Sync(through); err != nil || led {
		return err
	}
	return l.Confirm()
}

// Confirm implements journal.Replicated.
func (l *leaderLog) Confirm() error {
	if l.leads() {
		return nil
	}
	// An append that hangs on the disk keeps the lock.
	if l.alive.Err() != nil {
		return context.Cause(l.alive)
	}
	l.appending.Lock()
	defer l.appending.Unlock()
	if l.leads() {
		return nil
	}
	return l.note(kindProof)
}

// leads reports whether no rival can have fenced the stream yet. A rival waits for a lease
// after it has read the latest record, which was after that was sent. The last quarter
// allows for clocks that run at different rates. The wall clock is asked as well because
// the monotonic one may stand still while a machine is suspended.
func (l *leaderLog) leads() bool {
	sent, now := l.latest.Load().sent, time.Now()
	return max(now.Sub(sent), now.Round(0).Sub(sent)) < l.m.timing.Lease*3/4 && l.alive.Err() == nil
}

// Lost implements journal.Replicated.
func (l *leaderLog) Lost() <-chan struct{} { return l.alive.Done() }

// fail ends the turn, and returns why it ended.
func (l *leaderLog) fail(cause error) error {
	l.Fail(cause)
	return context.Cause(l.alive)
}

// note appends a record without frames. The caller holds appending.
func (l *leaderLog) note(k kind) error {
	last := l.latest.Load()
	return l.append(last.next(k, last.run), nil, last.end, nil)
}

// append stores a record in the stream, and then its frames by keep. The caller holds appending.
func (l *leaderLog) append(h header, frames []byte, end journal.Position, keep func(journal.Position, []byte) error) error {
	if l.alive.Err() != nil {
		return context.Cause(l.alive)
	}
	next := &appended{sent: time.Now()}
	l.inFlight.Store(true)
	defer l.inFlight.Store(false)
	l.buffer, next.link = h.encode(l.buffer, frames, end)
	err := l.store(next.link, l.buffer)
	if err == nil && keep != nil {
		err = keep(h.at, frames)
	}
	if err != nil {
		return l.fail(err)
	}
	overhead := int64(headerBytes + storedOverhead + len(l.m.stream.prefix))
	next.total = l.latest.Load().total + overhead + int64(len(frames))
	l.latest.Store(next)
	l.Charge(overhead)
	l.updateRoom()
	return nil
}

// remote is the log as its journal sees it.
type remote struct{ l *leaderLog }

func (r remote) Store(at, end journal.Position, frames []byte, keep func(journal.Position, []byte) error) error {
	r.l.appending.Lock()
	defer r.l.appending.Unlock()
	last := r.l.latest.Load()
	if at != last.end {
		return errors.New("the data folder does not end where the stream does")
	}
	return r.l.append(last.next(kindFrames, last.run), frames, end, keep)
}

func (r remote) Release(through journal.Segment) error {
	l := r.l
	l.appending.Lock()
	last := l.latest.Load()
	h := last.next(kindRelease, last.run)
	h.oldest = through + 1
	err := l.append(h, nil, last.end, nil)
	l.appending.Unlock()
	if err != nil {
		return err
	}
	// The checkpoint comes before the trim, or a crash would leave this folder behind the stream's start.
	if err := l.checkpoint(); err != nil {
		return err
	}
	_ = l.tend() // so that the room is there when Release returns; the loop tries again
	return nil
}

func (r remote) Failed(err error) { r.l.end(err) }

// checkpoint syncs the folder, and says so in the mark.
func (l *leaderLog) checkpoint() error {
	l.checkpointing.Lock()
	defer l.checkpointing.Unlock()
	mark, last := l.m.mark, l.latest.Load().link
	if last == mark.checkpoint || l.syncFailure != nil {
		return l.syncFailure
	}
	err := l.SyncFiles(mark.checkpoint.end, last.end)
	if err == nil {
		err = mark.store(following, last)
	}
	if l.syncFailure = err; err == nil {
		l.synced.Store(&last)
	}
	return err
}

// Close implements journal.Log. It hands over at once, unless the log has failed.
func (l *leaderLog) Close() error { return l.close() }

func (l *leaderLog) shutDown() error {
	patience, cancel := context.WithTimeout(context.Background(), l.m.timing.HandOver)
	defer cancel()
	defer context.AfterFunc(patience, func() { l.Fail(errNoAnswer) })()
	err := l.Journal.Close()

	// The resignation voids the lease, so nothing may be confirmed once it is on its way.
	l.appending.Lock()
	l.end(journal.ErrClosed)
	last := l.latest.Load()
	l.appending.Unlock()
	if !errors.Is(context.Cause(l.alive), journal.ErrFailed) && err == nil {
		message, resignation := last.next(kindResign, last.run).encode(nil, nil, last.end)
		if l.m.stream.append(patience, resignation, message) == nil {
			l.latest.Store(&appended{link: resignation, total: last.total})
		}
	}
	l.tasks.Wait()
	err = errors.Join(err, l.checkpoint())
	l.m.view.stepDown(l)
	return err
}
