package mqcore

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"sync"
	"time"

	"mqbridge/internal/mq/pcf"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Options configure a Manager. The zero value is ready to use.
type Options struct {
	// Name is the queue manager's name. Blank means the folder's, or QM1 for a
	// new one. A folder keeps its name, so any other is an error.
	Name string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Now is the clock for put times and expiry. It defaults to time.Now.
	Now func() time.Time
	// Authorizer decides what connections may do. Nil allows everything.
	Authorizer Authorizer
	// MaxMessages, unless 0, bounds the messages on all queues together, each of which
	// takes memory. Past it puts fail with QSpaceNotAvailable. A folder that holds more still opens.
	MaxMessages int64
	// Prepare runs after recovery and before messages start to expire. Its error fails Open.
	Prepare func(*Manager) error

	// reclaimByHand lets crash tests put reclaiming at repeatable points.
	reclaimByHand bool
}

// Open starts the queue manager in a data folder, creating it if need be. Only
// one process at a time can have a folder open.
func Open(dir string, o Options) (*Manager, error) {
	log, err := journal.Open(filepath.Join(dir, "journal"), journal.Options{Logger: o.Logger})
	if err != nil {
		return nil, err
	}
	return OpenLog(log, o)
}

// OpenLog is Open on one of this module's other logs. It closes the log if it
// fails, and otherwise Close does.
func OpenLog(log journal.Log, o Options) (*Manager, error) {
	m := &Manager{
		log:         log,
		logger:      cmp.Or(o.Logger, slog.Default()),
		now:         o.Now,
		authorizer:  o.Authorizer,
		maxMessages: o.MaxMessages,
		disk:        diskRoom{bytes: math.MaxInt64},
		done:        make(chan struct{}),
		spaceWanted: make(chan struct{}, 1),
		state:       store.New(),
		readers:     new(sync.WaitGroup),
		objects:     map[objectName]*definition{},
		queues:      map[string]*queue{},
		mentions:    map[string]map[*queue]bool{},
		claims:      map[string]*Claim{},

		expectedSinks: map[string]string{},
		topics:        map[string]*definition{},
		rulesByTopic:  map[*definition]*topicRules{},
		subscriptions: map[string]*subscription{},
		listings:      map[string][]*subscription{},
	}
	if m.now == nil {
		m.now = time.Now
	}
	m.replicated, _ = log.(journal.Replicated)
	m.closeOnce = sync.OnceValue(m.close)
	m.run = randomRun()
	idBase := randomRun()
	m.lastID = binary.BigEndian.Uint64(idBase[:])

	if err := m.recover(o.Name); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	if o.Prepare != nil {
		if err := o.Prepare(m); err != nil {
			return nil, errors.Join(err, m.Close())
		}
	}
	m.mu.Lock()
	m.raiseStartOrStop(pcf.QMgrActive)
	m.reclaims = !o.reclaimByHand
	m.mu.Unlock()
	if m.reclaims {
		m.background.Go(m.reclaimLoop)
	}
	m.background.Go(m.expiryLoop)
	if m.replicated != nil {
		m.background.Go(m.stopWhenLost)
	}
	return m, nil
}

func (m *Manager) recover(name string) error {
	replayer := store.Replayer{State: m.state}
	if err := m.log.Replay(replayer.Apply); err != nil {
		return err
	}
	use := m.log.Usage()
	if segment, missing := m.state.MissingSegment(use.Oldest); missing {
		return fmt.Errorf("%w: queued messages are in segment %d, which is missing; restore the data folder from a backup",
			journal.ErrDamaged, segment)
	}
	m.pieceBytes = store.PieceBytes(use.SegmentBytes)
	m.visible, m.wroteSinceLap = m.state.LastSeq(), true

	m.mu.Lock()
	defer m.mu.Unlock()
	m.measureDisk()
	version, err := m.loadIdentity(name)
	if err != nil {
		return err
	}
	if err := m.loadObjects(); err != nil {
		return err
	}
	if err := m.loadClaims(); err != nil {
		return err
	}
	if version < formatVersion {
		// This comes before anything new in the log, and may use the reserve of a full disk.
		if err := m.writeRecord(&store.Commit{Keys: []store.KeyChange{m.identityKey()}}, false); err != nil {
			return err
		}
	}
	return m.addCompatibilityObjects()
}

// formatVersion is that of the manager's records and keys. It rises when a
// release stores something that an older one would misread. Version 2 adds steps
// of routes and optional fields of a content's header; all of version 1 is valid in it.
const formatVersion = 2

// identity is the first key of every store.
type identity struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	StoreID string `json:"storeId"`
}

const identityKeyName = "identity"

func (m *Manager) identityKey() store.KeyChange {
	return jsonKey(spaceStore, identityKeyName, identity{formatVersion, m.name, m.storeID})
}

// loadIdentity returns the store's format version. It creates a store that is empty.
func (m *Manager) loadIdentity(name string) (version int, err error) {
	stored, exists := m.state.Key(spaceStore, identityKeyName)
	if !exists {
		return formatVersion, m.createStore(cmp.Or(name, "QM1"))
	}
	var id identity
	if err := json.Unmarshal(stored, &id); err != nil {
		return 0, fmt.Errorf("%w: the store's identity: %w", journal.ErrDamaged, err)
	}
	if id.Version > formatVersion {
		return 0, fmt.Errorf("format %d: %w", id.Version, store.ErrNewerFormat)
	}
	if name != "" && name != id.Name {
		return 0, message.Errorf(message.ReasonQMgrNameError,
			"the data folder belongs to queue manager %s, not %s; use that name or another folder", id.Name, name)
	}
	m.name, m.storeID = id.Name, id.StoreID
	return id.Version, nil
}

func (m *Manager) createStore(name string) error {
	if err := catalog.CheckName(QMgr, name); err != nil {
		return err
	}
	m.name, m.storeID = name, hexOf(randomRun())
	commit := store.Commit{Keys: []store.KeyChange{
		m.identityKey(),
		m.newDefinition(QMgr, name).key(),
	}}
	for _, object := range catalog.CoreObjects() {
		commit.Keys = append(commit.Keys, m.newDefinitionWith(object.Type, object.Name, object.Attributes).key())
	}
	if err := m.write(&commit); err != nil {
		return err
	}
	return m.awaitDurable()
}

func randomRun() (run store.Run) {
	_, _ = rand.Read(run[:]) // It never fails.
	return run
}

func hexOf(run store.Run) string { return hex.EncodeToString(run[:]) }
