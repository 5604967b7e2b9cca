package message

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
)

// Digest is equal for a message and its copies. Different messages have different
// ones, unless they share their ids, put time, properties and data.
type Digest [16]byte

// Digest covers only what streaming, archiving, a replay and a client channel all
// leave as it is. Replay ledgers store it, so its formula can never change.
func (m *Message) Digest() Digest {
	head := slices.Concat(m.MsgID[:], m.CorrelID[:], m.GroupID[:])
	head = binary.AppendVarint(head, m.PutTime.UnixMilli()/10)
	for _, n := range [...]int32{m.MsgType, m.MsgSeqNumber, m.Offset} {
		head = binary.AppendVarint(head, int64(n))
	}
	properties := m.applicationProperties()
	head = binary.AppendUvarint(head, uint64(len(properties)))
	for _, p := range properties {
		head = append(binary.AppendUvarint(head, uint64(len(p))), p...)
	}
	hash := sha256.New()
	hash.Write(head)
	hash.Write(m.Payload().Data)
	return Digest(hash.Sum(head[:0]))
}

// applicationProperties returns each as NAME=VALUE, sorted. It leaves out the folders
// that queue managers add, and those of a segment, which a channel does not carry.
func (m *Message) applicationProperties() (texts []string) {
	if m.isSegment() {
		return nil
	}
	for _, p := range m.AllProperties() {
		switch folder, _, _ := strings.Cut(p.Name, "."); folder {
		case "mcd", "mqps", "mqext":
		default:
			texts = append(texts, strings.TrimPrefix(p.Name, "usr.")+"="+p.Text())
		}
	}
	slices.Sort(texts)
	return texts
}
