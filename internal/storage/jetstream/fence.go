package jetstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
)

// inspect returns the stream's state, if nothing in it speaks against following.
func (f *follower) inspect(ctx context.Context) (*js.StreamInfo, error) {
	known := max(f.mark.checkpoint.seq, f.replica.last.seq)
	info, err := f.stream.info(ctx)
	switch {
	case isMissing(err) && known > 0:
		return nil, doubt{errors.New("it does not exist"), f.timing.Lease}
	case isMissing(err) && f.goal == kindRetire:
		return nil, halt("there is no stream %s to export; check the queue manager's name", f.stream.name)
	case isMissing(err):
		return nil, awaitsInit(f.stream.name, "does not exist")
	}
	if err != nil {
		return nil, err
	}
	f.observe(info)
	if !f.checked {
		if err := f.verify(ctx, info); err != nil {
			return nil, err
		}
		f.checked = true
	}
	if info.State.LastSeq < known {
		return nil, doubt{fmt.Errorf("it ends at message %d, and this data folder has had message %d", info.State.LastSeq, known), f.timing.StepDown}
	}
	if info.State.NumDeleted > 0 {
		return nil, doubt{fmt.Errorf("%d messages have been deleted from within it", info.State.NumDeleted), f.timing.Lease}
	}
	return info, nil
}

// verify checks the stream's settings, and that its last record is of the folder's history.
func (f *follower) verify(ctx context.Context, info *js.StreamInfo) error {
	// An export is the way off a stream with bad settings.
	if err := f.stream.checkSettings(info.Config); err != nil && f.goal != kindRetire {
		return err
	}
	if info.State.Msgs == 0 {
		return nil
	}
	last, err := f.stream.get(ctx, messageQuery{Seq: info.State.LastSeq})
	if err != nil {
		return err
	}
	return f.replica.recognise(last.link)
}

// vacant reports whether the last record's writer can have no claim left.
func (f *follower) vacant() bool {
	// A member that would have to refuse puts lets any other go first.
	var deference time.Duration
	if r := f.replica; f.goal == kindEpoch && r.copy != nil && r.copy.Cramped(r.last.end.Segment()) {
		deference = f.timing.Lease / 2
	}
	if f.replica.last.kind == kindResign && (f.goal == kindRetire || !f.view.evicting()) {
		return time.Since(f.tookAt) >= deference
	}
	// A NATS server that was cut off from the rest has passed on no heartbeat, so the next is waited
	// for. It is not a whole lease, which would come on top of every election in NATS.
	if time.Since(f.reachedAt) < 2*f.timing.Heartbeat {
		return false
	}
	// Silence counts only while this member could have heard.
	connected, err := f.conn.connectedSince()
	return err == nil && min(time.Since(f.tookAt), time.Since(connected), f.view.silence()) >= f.timing.Lease+deference
}

// whyEmpty explains a stream that has no record to follow.
func (f *follower) whyEmpty(state js.StreamState) error {
	switch {
	case state.LastSeq > 0 || f.mark.state != unmarked:
		return doubt{errors.New("it has been purged"), f.timing.Lease}
	case f.goal == kindRetire:
		return halt("stream %s is empty, so there is nothing to export", f.stream.name)
	}
	return awaitsInit(f.stream.name, "is empty")
}

// awaitsInit is no halt, so that members may be started before Init or Import.
func awaitsInit(stream, finding string) error {
	return fmt.Errorf("stream %s %s, and this instance waits for it. For a new queue manager, run `bridge cluster init` once. "+
		"If it had messages, check BRIDGE_NATS_URL and BRIDGE_QMGR, or import the data folder that led last", stream, finding)
}

// fence makes sure of the stream and the folder, and then tries to take the next place.
func (f *follower) fence(ctx context.Context, info *js.StreamInfo) error {
	r := f.replica
	if err := f.verify(ctx, info); err != nil {
		return err
	}
	if r.copy.Held() > r.last.end {
		return doubt{errors.New("it lacks the last records that this data folder was given"), f.timing.StepDown}
	}
	if _, err := f.stream.startOf(ctx, r.last.header); err != nil {
		return err
	}
	// This also keeps a member whose disk has failed from deposing anyone.
	if err := r.checkpoint(); err != nil || !f.vacant() {
		return err
	}
	return f.offer(ctx, r.last)
}

func (f *follower) offer(ctx context.Context, after link) error {
	message, fence := after.next(f.goal, f.run).encode(nil, nil, after.end)
	switch err := f.stream.offer(ctx, fence, message); {
	case errors.Is(err, errDeposed):
		return nil
	case err != nil:
		return fmt.Errorf("take over: %w", err)
	}
	return f.take(record{link: fence})
}
