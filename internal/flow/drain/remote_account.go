package drain

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	accountKeySpace = "sinks.remote"
	accountVersion  = 1

	// maxRemoteBatch and maxEntries keep an account within the 256 KiB of a key.
	maxRemoteBatch = 500
	maxEntries     = 1200
)

// account is what is journaled about the messages of a remote queue, in the place
// of a claim. It is stored as JSON under the sink's name, in the same commits as
// its progress. A message goes from Batch to Owed to Leaving, and is then forgotten.
// The slices are replaced, never changed.
type account struct {
	Version int    `json:"v"`
	Queue   string `json:"queue"`
	QMgr    string `json:"qmgr,omitempty"`
	// Batch is the held messages while they are in doubt.
	Batch []entry `json:"batch,omitempty"`
	// Released were taken and not settled. They keep their ids when they are taken again.
	Released []entry `json:"released,omitempty"`
	// Owed are settled, and no commit that removes them can have reached the far end.
	Owed []entry `json:"owed,omitempty"`
	// Leaving are settled, and the commit that removes them may have been sent.
	Leaving  []entry  `json:"leaving,omitempty"`
	Evidence evidence `json:"evidence,omitzero"`
}

// entry is how a remote message is known again.
type entry struct {
	ID    string      `json:"id"`
	Print fingerprint `json:"print"`
	MsgID []byte      `json:"msgId"`
	// Backouts is the BackoutCount at the last get, and Shown that which sinks see:
	// the first, so that the sink's own backouts do not change the record.
	Backouts int32 `json:"n,omitempty"`
	Shown    int32 `json:"shown,omitempty"`
	// Volatile is set for a non-persistent message, and Expires in Unix milliseconds if it does.
	Volatile bool  `json:"volatile,omitempty"`
	Expires  int64 `json:"expires,omitempty"`
}

// fingerprint is 144 bits of a hash of all in a message that time and backouts leave
// alone. Messages that share one are twins. It is stored, so it must never change.
type fingerprint string

func fingerprintOf(m *message.Message) fingerprint {
	d := m.Descriptor
	d.BackoutCount, d.Expiry = 0, 0
	hash := sha256.New()
	hash.Write(d.AppendMQMD(nil, 2, message.EncodingBigEndian))
	for _, p := range m.Properties {
		_, _ = fmt.Fprintf(hash, "%q %T %q\n", p.Name, p.Value, p.Text())
	}
	hash.Write([]byte{0})
	hash.Write(m.Body)
	return fingerprint(base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:18]))
}

// sighting is a message that has just been got or browsed. Its entry has no ID.
type sighting struct {
	entry
	*message.Message
	serial uint64
}

func sight(m *message.Message, token [16]byte) sighting {
	e := entry{Print: fingerprintOf(m), MsgID: slices.Clone(m.MsgID[:]), Backouts: m.BackoutCount, Shown: m.BackoutCount,
		Volatile: m.Persistence != message.Persistent}
	if m.Expiry != message.ExpiryUnlimited {
		e.Expires = time.Now().UnixMilli() + 100*int64(m.Expiry)
	}
	return sighting{e, m, serialOf(token)}
}

func (e entry) msgID() (id message.ID) {
	copy(id[:], e.MsgID)
	return id
}

// lasting reports whether only a get can have taken the message off its queue.
func (e entry) lasting() bool {
	return !e.Volatile && (e.Expires == 0 || time.Now().UnixMilli() < e.Expires)
}

func (e entry) outlasts(other entry) bool {
	return !e.Volatile && (e.Expires == 0 || other.Expires != 0 && e.Expires >= other.Expires)
}

// is reports whether the first message found with e's fingerprint is e. If e may have
// vanished, a twin could be first, so the message must show that it was backed out.
func (e entry) is(s sighting) bool {
	return e.Print == s.Print && (e.lasting() || s.Backouts > e.Backouts)
}

// draw takes the entry of a message out of a multiset, and brings its count up to date.
func draw(from *[]entry, s sighting) (entry, bool) {
	i := slices.IndexFunc(*from, func(e entry) bool { return e.is(s) })
	if i < 0 {
		return entry{}, false
	}
	e := (*from)[i]
	e.Backouts = s.Backouts
	*from = slices.Concat((*from)[:i], (*from)[i+1:])
	return e, true
}

// without returns the entries that are not among others.
func without(entries, others []entry) []entry {
	ids := make(map[string]bool, len(others))
	for _, e := range others {
		ids[e.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return ids[e.ID] })
}

// storedAccount returns a sink's account, if it has one.
func storedAccount(m *mqcore.Manager, name string) (a account, found bool, err error) {
	stored, found := m.Key(accountKeySpace, name)
	if !found {
		return a, false, nil
	}
	if err := json.Unmarshal(stored, &a); err != nil {
		return a, true, fmt.Errorf("read its account of the remote queue: %w", err)
	}
	if a.Version != accountVersion {
		return a, true, fmt.Errorf("its account of the remote queue has format %d and this release reads %d; run the release that wrote it",
			a.Version, accountVersion)
	}
	return a, true, nil
}
