package jetstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/storage/journal"
)

// Import puts a stopped single-machine folder on a stream that is missing, empty, or
// retired by this journal's export. The folder is marked first, so nothing changes it
// meanwhile, and no standby leads until the last record. If it is interrupted, run it again.
func Import(ctx context.Context, o Options) (err error) {
	m, err := lock(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if m.mark.state == unmarked {
		if err := m.settle(); err != nil {
			return err
		}
	}
	if err := m.connect(ctx); err != nil {
		return err
	}
	im := importer{Member: m}
	if m.mark.state == unmarked || m.mark.state == importing {
		if im.source, err = m.dir.OpenCopy(0); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, im.source.Close()) }()
	}
	for im.progressAt = time.Now(); ; pause(ctx, m.timing.Heartbeat) {
		err := im.attempt(ctx)
		if err == nil || errors.Is(err, ErrHalted) || ctx.Err() != nil || time.Since(im.progressAt) > m.timing.StepDown {
			return err
		}
		if _, failed := errors.AsType[diskError](err); failed {
			return err
		}
	}
}

// settle recovers the journal and closes it, so that it is synced and has no torn end.
func (m *Member) settle() error {
	holds, err := m.dir.HoldsJournal()
	if err != nil {
		return err
	}
	if !holds {
		return fmt.Errorf("%s holds no journal to import; a new queue manager needs no import", m.options.Dir)
	}
	j, err := m.dir.Open(nil)
	if err != nil {
		return err
	}
	return errors.Join(j.Replay(func(journal.Position, []byte) error { return nil }), j.Close())
}

type importer struct {
	*Member
	source     *journal.Copy // nil if the folder is a member's already
	progressAt time.Time
}

// attempt goes on from wherever the stream has got to.
func (im *importer) attempt(ctx context.Context) error {
	last, err := im.streamEnd(ctx)
	if err != nil {
		return err
	}
	ours := im.mark.state != unmarked && last.history == im.mark.checkpoint.history
	switch {
	case im.source == nil && ours && last.kind != kindRetire:
		return nil
	case im.source == nil:
		return halt("%s belongs to a cluster already; to put it on a new stream, first run `bridge cluster export --nats-is-gone`", im.options.Dir)
	case ours && !last.midImport():
		return im.store(following, im.mark.checkpoint)
	case !ours:
		if last, err = im.begin(ctx, last); err != nil {
			return err
		}
	}
	// What is left of a retired history goes, so that a rebuild starts in this one.
	if last.kind == kindImport {
		if err := im.stream.trim(ctx, last.seq); err != nil {
			return err
		}
	}
	for last.end < im.source.Held() {
		frames, err := im.source.Frames(last.end)
		if err != nil {
			return diskError{err}
		}
		if last, err = im.append(ctx, last, kindFrames, frames); err != nil {
			return err
		}
	}
	// Others may lead as soon as the resignation is stored, so the checkpoint is taken before it.
	if err := im.store(importing, last); err != nil {
		return err
	}
	if last, err = im.append(ctx, last, kindResign, nil); err != nil {
		return err
	}
	return im.store(following, last)
}

// streamEnd returns the stream's last record. If it has none, only the sequence is set.
func (im *importer) streamEnd(ctx context.Context) (link, error) {
	info, err := im.stream.info(ctx)
	if isMissing(err) && im.source == nil {
		return link{}, nil
	}
	if isMissing(err) {
		if err = im.stream.create(ctx, im.options.Replicas); err == nil {
			info, err = im.stream.info(ctx)
		}
	}
	if err != nil {
		return link{}, err
	}
	im.observe(info)
	if err := im.stream.checkSettings(info.Config); err != nil || info.State.Msgs == 0 {
		return link{header: header{seq: info.State.LastSeq}}, err
	}
	last, err := im.stream.get(ctx, messageQuery{Seq: info.State.LastSeq})
	return last.link, err
}

// begin marks the folder, and appends the first record after last.
func (im *importer) begin(ctx context.Context, last link) (link, error) {
	id := im.source.Identity()
	if last.kind != 0 && (last.kind != kindRetire || last.journal != id) {
		if im.mark.state == importing {
			if err := im.mark.remove(); err != nil {
				return link{}, diskError{err}
			}
		}
		return link{}, halt("stream %s holds a journal already; if nothing in it is needed, stop its bridges and delete it, and then import again", im.stream.name)
	}
	start := origin(id, im.source.Oldest(), last.seq)
	if im.mark.state == importing {
		// An earlier first record may yet arrive, and must then be known for this import's.
		start.history = im.mark.checkpoint.history
	}
	start.run = start.history
	if err := im.store(importing, start); err != nil {
		return link{}, err
	}
	return im.append(ctx, start, kindImport, nil)
}

func (im *importer) append(ctx context.Context, last link, k kind, frames []byte) (link, error) {
	end, _ := last.journal.After(last.end, frames)
	message, next := last.next(k, last.run).encode(nil, frames, end)
	if err := im.stream.append(ctx, next, message); err != nil {
		return link{}, err
	}
	im.progressAt = time.Now()
	return next, nil
}

func (im *importer) store(state folderState, checkpoint link) error {
	if err := im.mark.store(state, checkpoint); err != nil {
		return diskError{err}
	}
	return nil
}
