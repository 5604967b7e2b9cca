package jetstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs"
)

// Member is one process's part in a cluster. Its methods are safe for concurrent use.
type Member struct {
	options Options
	timing  Timing
	logger  *slog.Logger
	disk    *watchedDisk
	dir     *journal.Dir
	conn    *connection
	stream  *stream
	view    view
	syncs   syncPoll

	alive context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup
	close func() error

	// turn is held by Lead. The mark belongs to its holder, or else to the open log.
	turn sync.Mutex
	mark *markFile
}

// Join locks the data folder. It fails only for what retrying cannot mend: with NATS
// down it succeeds, and Lead keeps trying.
func Join(ctx context.Context, o Options) (*Member, error) {
	m, err := lock(o)
	if err != nil {
		return nil, err
	}
	if err = m.checkFolder(); err == nil {
		err = m.connect(ctx)
	}
	if err == nil {
		err = m.speak()
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	m.tasks.Go(func() { m.syncs.askOften(m.alive, m.stream) })
	return m, nil
}

// lock makes a member that has its folder and no connection yet.
func lock(o Options) (*Member, error) {
	if len(o.QMgr) > maxNameBytes {
		return nil, fmt.Errorf("a queue manager's name has at most %d characters", maxNameBytes)
	}
	if o.Replicas = cmp.Or(o.Replicas, defaultReplicas); o.Replicas < 1 || o.Replicas > 5 {
		return nil, fmt.Errorf("a stream has from 1 to 5 replicas, not %d", o.Replicas)
	}
	m := &Member{options: o, timing: o.Timing.withDefaults(), logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler))}
	m.disk = watchDisk(cmp.Or(o.FS, vfs.OS))
	m.view = view{id: newToken(), instance: o.Instance, lease: m.timing.Lease, logger: m.logger, standbys: map[token]heard{}}
	var err error
	if m.dir, err = journal.Lock(journalDir(o.Dir), journal.Options{FS: m.disk, SegmentBytes: o.SegmentBytes, Logger: o.Logger}); err != nil {
		return nil, err
	}
	if m.mark, err = loadMark(m.disk, journalDir(o.Dir), o.QMgr); err != nil {
		return nil, errors.Join(err, m.dir.Close())
	}
	m.alive, m.stop = context.WithCancelCause(context.Background())
	m.close = sync.OnceValue(m.shutDown)
	return m, nil
}

// checkFolder refuses one that following would overwrite.
func (m *Member) checkFolder() error {
	if m.mark.state == importing {
		return fmt.Errorf("the import of %s is unfinished; run `bridge cluster import` again", m.options.Dir)
	}
	holds, err := m.dir.HoldsJournal()
	if holds && m.mark.state == unmarked {
		return fmt.Errorf("%s %w; put it on the cluster with `bridge cluster import`, or join with an empty data folder", m.options.Dir, errSingleMachine)
	}
	return err
}

func (m *Member) connect(ctx context.Context) (err error) {
	if m.mark.qmgr == "" {
		return errors.New("a replicated queue manager needs a name")
	}
	if m.conn, err = connect(ctx, m.options); err != nil {
		return err
	}
	m.stream = &stream{conn: m.conn, name: StreamName(m.mark.qmgr), prefix: "mqbridge." + escape(m.mark.qmgr) + ".", timing: m.timing}
	return nil
}

// speak starts sending and hearing heartbeats.
func (m *Member) speak() error {
	subject, incoming := m.stream.prefix+"members", make(chan *nats.Msg, 4*maxStandbys)
	if _, err := m.conn.ChanSubscribe(subject, incoming); err != nil {
		return err
	}
	m.tasks.Go(func() {
		for {
			select {
			case <-m.alive.Done():
				return
			case message := <-incoming:
				var h heartbeat
				if json.Unmarshal(message.Data, &h) == nil {
					m.view.hear(h)
				}
			}
		}
	})
	m.tasks.Go(func() {
		for ; m.alive.Err() == nil; pause(m.alive, m.timing.Heartbeat) {
			m.checkDisk()
			data, _ := json.Marshal(m.view.heartbeat())
			_ = m.conn.Publish(subject, data) // Another follows soon.
		}
	})
	return nil
}

// Lead follows as a standby until it has taken over, and returns a journal.Replicated.
// That fails with journal.ErrFailed when it is deposed or cut off, even while idle or in
// Replay. After its Close, call Lead again. An error is ctx's, or a halt.
func (m *Member) Lead(ctx context.Context) (journal.Log, error) {
	m.turn.Lock()
	defer m.turn.Unlock()
	if m.alive.Err() != nil {
		return nil, journal.ErrClosed
	}
	if m.view.openLog() != nil {
		return nil, errors.New("the log of the last turn is still open")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(m.alive, func() { cancel(journal.ErrClosed) })()
	for {
		fence, err := m.follow(ctx, kindEpoch)
		if err != nil {
			return nil, err
		}
		log, err := openLog(ctx, m, fence)
		if err == nil {
			return log, nil
		}
		m.view.setTrouble(err)
	}
}

// observe notes the stream's state and settings, and logs each new warning.
func (m *Member) observe(info *js.StreamInfo) {
	v := &m.view
	var place link
	v.locked(func() { place = v.placeLocked() })
	warnings := m.stream.weaknesses(info.Config, place.journal.SegmentBytes)
	if warning := m.syncs.warning(m.alive, m.stream, info); warning != "" {
		warnings = append(warnings, warning)
	}
	var before []string
	v.locked(func() {
		before, v.warnings, v.streamSeq, v.streamBytes = v.warnings, warnings, info.State.LastSeq, int64(info.State.Bytes)
		if info.Cluster != nil {
			v.streamHost = info.Cluster.Leader
		}
	})
	for _, warning := range warnings {
		if !slices.Contains(before, warning) {
			m.logger.Warn(warning)
		}
	}
}

// Status does no I/O.
func (m *Member) Status() Status {
	s := m.view.status()
	_, err := m.conn.connectedSince()
	if s.Stream, s.Connected = m.stream.name, err == nil; err != nil && s.Trouble == "" {
		s.Trouble = err.Error()
	}
	return s
}

// Close ends Lead, closes the log if it is open, and unlocks the folder.
func (m *Member) Close() error { return m.close() }

func (m *Member) shutDown() (err error) {
	m.stop(journal.ErrClosed)
	m.turn.Lock()
	defer m.turn.Unlock()
	if log := m.view.openLog(); log != nil {
		err = log.Close()
	}
	if m.conn != nil {
		m.conn.close()
	}
	m.tasks.Wait()
	return errors.Join(err, m.dir.Close())
}
