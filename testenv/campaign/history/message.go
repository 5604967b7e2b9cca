package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"

	"mqbridge/mqcore/message"
)

// Every message has the integer property ShareProperty, from 0 to Shares-1, for
// selectors such as "share = 1".
const (
	ShareProperty = "share"
	Shares        = 4
)

// A body is "CCCC-NNNNNNNNNN-" and 48 hex digits that follow from those two numbers.
const (
	clientEnd  = 4
	numberEnd  = 15
	bodyLength = 64
)

// Key names a message by the client that put it, and its place among that client's puts.
// All else about the message follows from it.
type Key struct{ Client, Number uint32 }

func (k Key) String() string { return fmt.Sprintf("%04d-%010d", k.Client, k.Number) }

// Share returns the value of ShareProperty.
func (k Key) Share() int32 { return int32((k.Client + k.Number) % Shares) }

// Body returns the message's 64 bytes of ASCII.
func (k Key) Body() []byte {
	body := fmt.Appendf(make([]byte, 0, bodyLength), "%04d-%010d-", k.Client, k.Number)
	sum := sha256.Sum256(body)
	return hex.AppendEncode(body, sum[:(bodyLength-len(body))/2])
}

// CorrelID returns the message's CorrelId.
func (k Key) CorrelID() message.ID { return k.id("campaign correl.") }

// MsgID returns a MsgId for the clients that choose their own.
func (k Key) MsgID() message.ID { return k.id("campaign message") }

func (k Key) id(prefix string) (id message.ID) {
	copy(id[:], prefix)
	binary.BigEndian.PutUint32(id[16:], k.Client)
	binary.BigEndian.PutUint32(id[20:], k.Number)
	return id
}

// KeyOf returns the key with which a body begins.
func KeyOf(body []byte) (Key, bool) {
	if len(body) < numberEnd {
		return Key{}, false
	}
	client, clientErr := strconv.ParseUint(string(body[:clientEnd]), 10, 32)
	number, numberErr := strconv.ParseUint(string(body[clientEnd+1:numberEnd]), 10, 32)
	return Key{uint32(client), uint32(number)}, clientErr == nil && numberErr == nil
}

// Message is a message as it was found. Nothing keeps its Body.
type Message struct {
	// Body is the application's data, without any RFH2.
	Body            []byte
	MsgID, CorrelID message.ID
	// ID is the id on which consumers deduplicate. Only at-least-once destinations need it.
	ID string
}

// FromRecord returns what the checker needs of a record.
func FromRecord(r *message.Record) Message {
	return Message{Body: r.Payload().Data, MsgID: r.MsgID, CorrelID: r.CorrelID, ID: r.ID}
}

// digest stands for an id in four bytes. It is never zero, which means none.
func digest(id []byte) uint32 { return max(1, crc32.ChecksumIEEE(id)) }

// inspect names a message, and reports whatever has changed in it.
func (h *History) inspect(where string, m Message, withIDs bool) (Key, bool) {
	key, ok := KeyOf(m.Body)
	if !ok || int(key.Client) >= len(h.clients) || int(key.Number) >= len(h.clients[key.Client].msgIDs) {
		h.found.add(Foreign, where, "no client put %.80q", m.Body)
		return key, false
	}
	if !bytes.Equal(m.Body, key.Body()) {
		h.found.add(Changed, where, "%v has the body %.80q", key, m.Body)
	}
	if withIDs {
		if m.CorrelID != key.CorrelID() {
			h.found.add(Changed, where, "%v has the CorrelId %x", key, m.CorrelID[:])
		}
		h.matchMsgID(where, key, m.MsgID)
	}
	return key, true
}

// matchMsgID holds every sighting to the first, as a client whose answer was lost never learns the MsgId.
func (h *History) matchMsgID(where string, key Key, id message.ID) {
	known, seen := &h.clients[key.Client].msgIDs[key.Number], digest(id[:])
	if *known == 0 {
		*known = seen
	}
	if *known != seen || id.IsZero() {
		h.found.add(Changed, where, "%v has the MsgId %x, and another elsewhere", key, id[:])
	}
}
