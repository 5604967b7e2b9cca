package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
)

// The key spaces of a RemoteLedger, besides spaceRepeats.
const (
	// spaceSent has a history under each message's digest, in hex.
	spaceSent = "replay.1.sent"
	// spaceIntent has an intent, from before a far commit until its outcome is stored.
	spaceIntent = "replay.1.intent"
	intentKey   = "unit"
)

// RemoteLedger knows what has been replayed to one other queue manager. It is a
// small data folder on this machine, which one process at a time can have open.
//
// It knows messages by their digests, since that queue manager's STREAMQ copies what
// is replayed, and the copies may reach the archive under new ids.
type RemoteLedger struct {
	*Ledger
	// Dir is its folder.
	Dir string
}

// history is what the ledger holds of the messages that have one digest.
type history struct {
	// Twins is how many there were before any was replayed. It is nearly always 1.
	Twins int `json:"twins"`
	// Settled counts those that each scope has had. A repeat's id goes before its scopes.
	Settled map[string]int `json:"settled"`
}

// intent is a far unit of work, and what to store if it commits.
type intent struct {
	Members []member           `json:"members"`
	Changes map[string]history `json:"changes"`
	// LastMsgID is for the operator.
	LastMsgID string `json:"lastMsgId"`
}

type member struct {
	Queue  string `json:"queue"`
	Digest string `json:"digest"`
	// Before is the most with that digest that the queue can hold without this unit.
	Before int `json:"before"`
}

// OpenRemoteLedger opens the ledger of a connection's queue manager, within a folder.
// A queue manager that is created again has another id, and so a new ledger.
func OpenRemoteLedger(root string, conn *mqclient.Conn) (*RemoteLedger, error) {
	const segmentBytes = 1 << 20
	sum := sha256.Sum256([]byte(conn.QMgr() + "\x00" + conn.Info().QMgrID))
	dir := filepath.Join(root, "qmgr-"+hex.EncodeToString(sum[:8]))
	log, err := journal.Open(filepath.Join(dir, "journal"), journal.Options{SegmentBytes: segmentBytes})
	if err != nil {
		return nil, err
	}
	m, err := mqcore.OpenLog(log, mqcore.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return &RemoteLedger{NewLedger(m, time.Now), dir}, nil
}

// Close releases the folder.
func (l *RemoteLedger) Close() error { return l.manager.Close() }

// read leaves into as it is if there is no such key.
func (l *RemoteLedger) read(space, name string, into any) error {
	value, exists := l.manager.Key(space, name)
	if !exists {
		return nil
	}
	if err := json.Unmarshal(value, into); err != nil {
		return fmt.Errorf("read the ledger in %s: %w", l.Dir, err)
	}
	return nil
}

func setJSON(conn *mqcore.Conn, space, name string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return conn.SetKey(space, name, encoded)
}

func (l *RemoteLedger) storeIntent(unit intent) error {
	return l.transact(func(conn *mqcore.Conn) error {
		if err := setJSON(conn, spaceIntent, intentKey, unit); err != nil {
			return err
		}
		return conn.Commit()
	})
}

// storeOutcome ends any intent, and stores what it has changed, less the progress of finished repeats.
func (l *RemoteLedger) storeOutcome(changes map[string]history) error {
	unfinished := l.manager.Keys(spaceRepeats)
	return l.transact(func(conn *mqcore.Conn) error {
		for digest, h := range changes {
			maps.DeleteFunc(h.Settled, func(scope string, _ int) bool {
				repeat, _, isRepeat := strings.Cut(scope, " ")
				return isRepeat && unfinished[repeat] == nil
			})
			if err := setJSON(conn, spaceSent, digest, h); err != nil {
				return err
			}
		}
		if err := conn.DeleteKey(spaceIntent, intentKey); err != nil {
			return err
		}
		return conn.Commit()
	})
}
