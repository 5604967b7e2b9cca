package jetstream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs"
)

// Init creates a queue manager's stream, and starts an empty journal on it. A member never
// does either, as it cannot tell a new queue manager from one whose stream is lost.
//
// The start is one record, which the stream takes only as its first. So of several calls,
// one after another or at once, one reports created. The data folder is not locked or changed.
func Init(ctx context.Context, o Options) (created bool, err error) {
	// This comes first: a member that is waiting on the folder fills it once the stream is there.
	holds, err := journal.Exists(cmp.Or(o.FS, vfs.OS), journalDir(o.Dir))
	if err != nil {
		return false, err
	}
	m := withoutFolder(o)
	if err := m.connect(ctx); err != nil {
		return false, err
	}
	defer m.conn.close()
	in := initialiser{Member: m, folderHoldsJournal: holds, start: origin(journal.NewIdentity(o.SegmentBytes), 1, 0)}
	for began := time.Now(); ; pause(ctx, m.timing.Heartbeat) {
		created, err := in.attempt(ctx)
		if err == nil || errors.Is(err, ErrHalted) || ctx.Err() != nil || time.Since(began) > m.timing.StepDown {
			return created, err
		}
	}
}

type initialiser struct {
	*Member
	folderHoldsJournal bool
	// start is the same in every attempt, so that a record whose answer was lost is recognised.
	start link
}

func (in initialiser) attempt(ctx context.Context) (created bool, err error) {
	s := in.stream
	info, err := s.info(ctx)
	if in.folderHoldsJournal && (isMissing(err) || err == nil && info.State.LastSeq == 0) {
		return false, halt("%s holds a journal, and a new queue manager would have none of its messages; put it on the cluster with `bridge cluster import`, "+
			"after `bridge cluster export --nats-is-gone` if its stream is lost, or else set BRIDGE_DATA_DIR to an empty folder", in.options.Dir)
	}
	if isMissing(err) {
		if err = s.create(ctx, cmp.Or(in.options.Replicas, defaultReplicas)); err == nil {
			info, err = s.info(ctx)
		}
	}
	if err != nil {
		return false, err
	}
	if err := s.checkSettings(info.Config); err != nil {
		return false, err
	}
	switch {
	case info.State.LastSeq == 0:
		// A resignation lets the first member take over at once.
		message, first := in.start.next(kindResign, in.start.history).encode(nil, nil, in.start.end)
		err := s.offer(ctx, first, message)
		if errors.Is(err, errDeposed) {
			return false, nil
		}
		return err == nil, err
	case info.State.Msgs == 0:
		return false, lost(s.name, errors.New("it has been purged"))
	}
	return in.existing(ctx, info.State.LastSeq)
}

// existing judges a stream that has records by its last.
func (in initialiser) existing(ctx context.Context, lastSeq uint64) (created bool, err error) {
	last, err := in.stream.get(ctx, messageQuery{Seq: lastSeq})
	switch {
	case err != nil:
		return false, err
	case last.kind == kindRetire:
		return false, halt("stream %s is retired, because its journal was exported to a single machine; "+
			"import that machine's data folder or, for a new and empty queue manager, delete the stream first", in.stream.name)
	case last.midImport():
		return false, halt("an import into stream %s is unfinished; if it was interrupted, run `bridge cluster import` again", in.stream.name)
	}
	return last.history == in.start.history, nil
}
