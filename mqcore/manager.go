// Package mqcore is a durable queue manager that a Go program can embed.
//
// Open a Manager on a folder, Connect, and then define queues and put and get
// messages as in IBM's MQI. Every error carries a reason code: test for one with
// errors.Is(err, message.ReasonQFull), or read it with message.ReasonOf.
//
// Once a put or a commit returns nil, its persistent messages survive a crash,
// a power cut and a full disk. Until then no getter or sink sees them.
package mqcore

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"time"

	"mqbridge/internal/mq/pcf"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Manager is a running queue manager. It is safe for concurrent use.
type Manager struct {
	name        string
	storeID     string
	run         store.Run
	log         journal.Log
	replicated  journal.Replicated // the log again, or nil on one machine
	pieceBytes  int
	logger      *slog.Logger
	now         func() time.Time
	authorizer  Authorizer
	maxMessages int64
	// reclaims is set once reclaiming runs by itself, so that a call can wait for it.
	reclaims bool

	done        chan struct{}
	spaceWanted chan struct{}
	background  sync.WaitGroup
	closeOnce   func() error

	// mu guards all that follows, and every queue and claim. It is held while a
	// record is appended, so memory and log change in the same order, and never
	// while waiting for the disk.
	mu    sync.Mutex
	state *store.State
	// uncommittedPuts is the sum of the queues'.
	uncommittedPuts int64
	// lastCommit is the position of the last commit appended.
	lastCommit journal.Position
	disk       diskRoom
	// visible is the highest entry number whose commit is known to be durable.
	// Later entries are on their queues already, but no reader may take them.
	visible uint64
	// readers counts the reads under way, which keep their segments from release.
	readers *sync.WaitGroup
	// wroteSinceLap is set if another lap of reclaiming could find new garbage.
	wroteSinceLap bool
	stopped       error
	// gathered is what Atomically will store, and nil outside it.
	gathered    *store.Commit
	connections registry

	watchers     []Watcher
	censuses     censuses
	objects      map[objectName]*definition
	self         *definition
	limits       limits
	defaultXmitQ reliance
	queues       map[string]*queue
	// mentions holds, for each name, the queues whose definitions give it.
	mentions map[string]map[*queue]bool
	claims   map[string]*Claim
	// expectedSinks holds the queue of each sink that ExpectSink has named.
	expectedSinks map[string]string
	// topics holds the topic objects by their node in the tree.
	topics        map[string]*definition
	rulesByTopic  map[*definition]*topicRules
	subscriptions map[string]*subscription
	listings      map[string][]*subscription

	events              [][]pcf.Event
	dropped             uint64
	droppedLastReported time.Time

	lastID   uint64
	contents uint64
	encoding []byte
}

// Name returns the queue manager's name.
func (m *Manager) Name() string { return m.name }

// StoreID returns the random id that the data folder was given when it was created.
func (m *Manager) StoreID() string { return m.storeID }

// RunID returns a random id drawn at this start. Unlike StoreID, it tells a
// folder from its clones and its backups.
func (m *Manager) RunID() string { return hexOf(m.run) }

// Done is closed when the manager has been closed or has failed. A failed
// manager cannot go on: close it, and open the folder again.
func (m *Manager) Done() <-chan struct{} { return m.done }

// Err returns nil until Done is closed, and then the reason.
func (m *Manager) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stopped
}

// Ready returns nil if the manager could store a persistent message now.
func (m *Manager) Ready() error {
	m.mu.Lock()
	err := cmp.Or(m.stopped, m.checkCapacity(false))
	m.mu.Unlock()
	if err != nil {
		return err
	}
	if err := m.log.Admit(journal.Ordinary, m.pieceBytes); err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.logError(err)
	}
	return nil
}

// Storage describes the journal.
type Storage struct {
	// DiskBytes is what the journal occupies, and LiveBytes about what it needs.
	DiskBytes, LiveBytes int64
	// AppendedBytes and Syncs count from the start.
	AppendedBytes, Syncs int64
	// Full is set while puts are refused for lack of disk space.
	Full bool
}

// Storage returns the journal's size and activity.
func (m *Manager) Storage() Storage {
	use := m.log.Usage()
	m.mu.Lock()
	defer m.mu.Unlock()
	return Storage{use.DiskBytes, m.state.LiveBytes(), use.AppendedBytes, use.Syncs, use.Full}
}

// Close stops the manager. Waiting gets end, open units of work are backed out,
// and non-persistent messages are lost, but for those that wait for a sink or on a queue with NPMCLASS(HIGH).
func (m *Manager) Close() error { return m.closeOnce() }

func (m *Manager) close() error {
	m.mu.Lock()
	if m.stopped == nil {
		m.raiseStartOrStop(pcf.QMgrNotActive)
		m.storeOverflow()
		m.journalQueuedAtStop()
	}
	m.stop(message.Errorf(message.ReasonQMgrStopping, "queue manager %s is stopping", m.name))
	m.mu.Unlock()
	m.background.Wait()
	return m.log.Close()
}

func (m *Manager) stop(cause error) {
	if m.stopped == nil {
		m.stopped = cause
		close(m.done)
		for _, q := range m.queues {
			q.wake()
		}
	}
}

// logError turns an error of the log into one for callers. Anything but a full
// disk stops the manager: memory may then be ahead of the disk, or the disk wrong.
func (m *Manager) logError(err error) error {
	if errors.Is(err, journal.ErrFull) {
		m.wantSpace()
		return message.Errorf(message.ReasonQSpaceNotAvailable,
			"%w; drain some queues or give the data folder more space", err)
	}
	m.fail(err)
	return m.stopped
}

func (m *Manager) fail(err error) {
	if m.stopped == nil {
		m.logger.Error("the queue manager has failed and must be recovered", "error", err)
		m.stop(message.Errorf(message.ReasonQMgrNotAvailable, "queue manager %s has failed: %w", m.name, err))
	}
}

// unlocked runs slow work without the lock, which the caller holds.
func (m *Manager) unlocked(work func()) {
	m.mu.Unlock()
	defer m.mu.Lock()
	work()
}
