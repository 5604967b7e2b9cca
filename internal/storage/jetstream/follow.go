package jetstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/storage/journal"
)

// follower is a standby's turn: it follows the stream until it has fenced it.
//
// It fences only at a record that it has known for a whole lease, in which it heard no
// leader. The fence fails unless that record is still the last. So a leader can count
// on nearly a lease from the moment that it sent its last record.
type follower struct {
	*Member
	goal    kind // of the fence: kindEpoch to lead, or kindRetire
	run     token
	reader  reader
	replica *replica // nil after the folder has failed

	checked bool      // the stream's settings and identity
	tookAt  time.Time // when the last record became known
	doubts  doubts
	// reachedAt is since when every look at the stream has succeeded, or zero if the last did not.
	reachedAt time.Time
}

// follow returns the fence, once the stream has it and the folder is synced up to it.
func (m *Member) follow(ctx context.Context, goal kind) (link, error) {
	f := &follower{Member: m, goal: goal, run: newToken(), reader: reader{stream: m.stream}}
	defer f.close()
	for troubleFree := time.Now(); ctx.Err() == nil; {
		err := f.judge(f.round(ctx))
		switch {
		case err == nil && f.arrived():
			if err = f.replica.checkpoint(); err == nil {
				m.view.setTrouble(nil)
				return f.replica.last, nil
			}
			err = f.judge(err)
		case err == nil:
			troubleFree = time.Now()
		case ctx.Err() != nil:
			continue
		case errors.Is(err, ErrHalted), goal == kindRetire && !isDoubt(err) && time.Since(troubleFree) > m.timing.StepDown:
			m.view.setHalt(err)
			return link{}, err
		}
		m.view.setTrouble(err)
		if f.replica == nil || errors.Is(err, journal.ErrFull) {
			pause(ctx, m.timing.Lease) // Trying again means reading much of the folder or the stream.
		} else if err != nil {
			pause(ctx, m.timing.Heartbeat)
		}
	}
	return link{}, context.Cause(ctx)
}

// arrived reports whether the last record is the fence. One whose answer was lost is met in the stream.
func (f *follower) arrived() bool {
	r := f.replica
	return r.copy != nil && r.whole() && r.last.kind == f.goal && (r.last.run == f.run || f.goal == kindRetire)
}

// judge acts on how a round ended.
func (f *follower) judge(err error) error {
	if f.doubts.confirm(err) {
		return lost(f.stream.name, err)
	}
	if isDoubt(err) {
		return fmt.Errorf("stream %s: %w", f.stream.name, err)
	}
	if _, ok := errors.AsType[diskError](err); ok {
		if f.replica != nil {
			f.replica.close()
		}
		f.replica = nil
		return fmt.Errorf("the data folder has failed: %w", err)
	}
	return err
}

// round looks at the stream, and then fences it or reads it for a short while.
func (f *follower) round(ctx context.Context) (err error) {
	if f.replica == nil {
		if f.replica, err = openReplica(f.Member); err != nil {
			return diskError{err}
		}
		f.tookAt = time.Now()
		f.view.setPlace(f.replica.last)
	}
	info, err := f.inspect(ctx)
	if err != nil {
		f.reachedAt = time.Time{}
		return err
	}
	if f.reachedAt.IsZero() {
		f.reachedAt = time.Now()
	}
	r, state := f.replica, info.State
	if r.last.seq != 0 && r.last.seq+1 < state.FirstSeq {
		f.logger.Warn("the stream has been trimmed past this data folder, which will be rebuilt from it if it is whole")
		r.rewind()
	}
	switch {
	case state.Msgs == 0:
		return f.whyEmpty(state)
	case r.last.seq >= state.LastSeq && !r.whole():
		return f.stream.purged(r.last.oldest)
	case r.auditing && r.whole() && r.last.seq >= f.mark.checkpoint.seq && r.last.seq+pullRecords >= state.LastSeq:
		return f.endAudit(ctx, state.LastSeq)
	case r.last.kind == kindRetire:
		return f.retired()
	case r.last.seq == state.LastSeq && r.last.midImport():
		return errors.New("an import into the stream is unfinished; if it was interrupted, run `bridge cluster import` again")
	case r.last.seq == state.LastSeq && f.vacant():
		return f.fence(ctx, info)
	}
	if f.goal == kindRetire && r.copy != nil && r.whole() && r.last.seq+pullRecords >= state.LastSeq {
		f.view.evict()
	}
	if err := f.read(ctx, max(r.last.seq+1, state.FirstSeq), state.LastSeq); err != nil {
		return err
	}
	if err := r.checkpointIfStale(); err != nil {
		return err
	}
	return f.conn.denied()
}

// retired halts all but an export, which has then nothing left to do.
func (f *follower) retired() error {
	if f.goal == kindRetire {
		return nil
	}
	return halt("stream %s is retired, because its journal was exported to a single machine; "+
		"stop this bridge, or import that machine's data folder and move this one aside", f.stream.name)
}

func (f *follower) read(ctx context.Context, from, last uint64) error {
	err := f.reader.read(ctx, from, last, func(next record) error {
		if err := f.take(next); err != nil {
			return err
		}
		if next.seq >= last && (next.kind == kindResign || next.kind == kindRetire || next.run == f.run) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (f *follower) take(next record) error {
	if err := f.replica.take(next); err != nil {
		return err
	}
	f.tookAt = time.Now()
	if !f.replica.auditing {
		f.view.setPlace(next.link)
	}
	return nil
}

// endAudit reads the last of the stream as it was just seen, and gives up the folder.
func (f *follower) endAudit(ctx context.Context, last uint64) error {
	r := f.replica
	for r.last.seq < last && ctx.Err() == nil {
		if err := f.read(ctx, r.last.seq+1, last); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.last.kind == kindRetire && f.goal != kindRetire {
		return f.retired()
	}
	if err := r.condemn(); err != nil {
		return diskError{err}
	}
	return nil
}

func (f *follower) close() {
	f.reader.close()
	if r := f.replica; r != nil {
		if r.last != f.mark.checkpoint {
			_ = r.checkpoint() // Without it the next start reads a little more.
		}
		r.close()
	}
}
