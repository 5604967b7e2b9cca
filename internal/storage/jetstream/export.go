package jetstream

import (
	"context"
	"errors"
	"fmt"
)

// Export takes a queue manager off its cluster. It brings the folder, which may be empty,
// up to date, deposes any leader, and retires the stream so that no standby serves a
// fork. Then the folder is a single machine's. If it is interrupted, run it again.
func Export(ctx context.Context, o Options) (err error) {
	m, err := Join(ctx, o)
	if errors.Is(err, errSingleMachine) {
		return fmt.Errorf("%s belongs to no cluster, so there is nothing to export", o.Dir)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if _, err := m.follow(ctx, kindRetire); err != nil {
		return err
	}
	return m.mark.remove()
}

// Detach is Export for when the stream is gone for good. It asks nothing of NATS, so
// nothing is fenced, and whatever the folder had not been given is lost.
func Detach(_ context.Context, o Options) (err error) {
	m, err := lock(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	checkpoint := m.mark.checkpoint
	incomplete := fmt.Errorf("%s was still being built from the stream, and is not a whole journal; use another bridge's data folder", o.Dir)
	switch m.mark.state {
	case unmarked:
		return fmt.Errorf("%s belongs to no cluster, so there is nothing to detach", o.Dir)
	case importing:
		return m.mark.remove()
	case void:
		return incomplete
	case following:
	}
	c, err := m.dir.OpenCopy(checkpoint.end)
	if err != nil {
		return err
	}
	if c.Oldest() > checkpoint.oldest || checkpoint.midImport() {
		err = incomplete
	} else {
		err = c.Cut(checkpoint.end)
	}
	if err := errors.Join(err, c.Close()); err != nil {
		return err
	}
	return m.mark.remove()
}
