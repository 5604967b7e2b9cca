// Package mask makes a copy of a message that holds only what a list allows.
//
// It fails closed because it builds the copy from nothing: a property, a field of
// the JSON body or a field of the descriptor is there only if a rule put it there.
// The headers in front of the body are never copied. No error quotes a message.
package mask

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mqbridge/internal/support/secret"
	"mqbridge/mqcore/message"
)

const (
	// minKeyBytes keeps the key from being guessed from one known value and its hash.
	minKeyBytes = 16
	// hashBytes is how much of a hash is written as text.
	hashBytes = 16
	nameBytes = 6
)

// Mask applies Settings. It is safe for concurrent use, and nil masks nothing.
type Mask struct {
	body, properties scope
	descriptor       map[string]action
	key              []byte
	// name is in the id of each masked record.
	name string
}

// New checks the settings, and reads the key.
func New(s Settings) (*Mask, error) {
	m := &Mask{descriptor: map[string]action{}}
	for how, entries := range s.lists() {
		for _, entry := range entries {
			if err := m.add(strings.TrimSpace(entry), action(how)); err != nil {
				return nil, fmt.Errorf("%s: %q %w", action(how), entry, err)
			}
		}
	}
	setting := secret.Setting{Name: "key", Value: s.Key, File: s.KeyFile}
	if len(s.Hash) == 0 {
		if setting.IsSet() {
			return nil, errors.New("a key is set but nothing is hashed; list the fields under hash")
		}
		m.name = m.nameOf(s)
		return m, nil
	}
	key, err := setting.Require()
	if err != nil {
		return nil, err
	}
	if len(key) < minKeyBytes {
		return nil, fmt.Errorf("the key is shorter than %d bytes; make one with `openssl rand -hex 32`", minKeyBytes)
	}
	m.key = []byte(key)
	m.name = m.nameOf(s)
	return m, nil
}

// nameOf digests the lists, whatever their order, with the key. A new formula
// would change the id of every masked record.
func (m *Mask) nameOf(s Settings) string {
	var entries []string
	for how, list := range s.lists() {
		for _, entry := range list {
			entries = append(entries, action(how).String()+" "+strings.TrimSpace(entry))
		}
	}
	slices.Sort(entries)
	return hex.EncodeToString(m.sum([]byte(strings.Join(slices.Compact(entries), "\x00")))[:nameBytes])
}

// Apply returns the masked copy, and leaves the record as it is. An error is final for this record.
func (m *Mask) Apply(r *message.Record) (*message.Record, error) {
	if m == nil {
		return r, nil
	}
	// A piece of a document can be JSON by itself, with its fields at the wrong paths.
	if r.Offset != 0 || r.MsgFlags&(segment|lastSegment) == segment {
		return nil, errors.New("it cannot be masked, as it is one segment of a longer message")
	}
	payload := r.ApplicationData()
	body, err := m.maskBody(payload)
	if err != nil {
		return nil, fmt.Errorf("it cannot be masked, as %w", err)
	}
	masked := m.Outline(r)
	masked.Properties, masked.Body = m.maskProperties(r.AllProperties()), body
	if payload.Format != message.FormatNone {
		masked.Format = message.FormatString
	}
	return masked, nil
}

// Outline returns the masked copy without its properties and body. Every record has one.
func (m *Mask) Outline(r *message.Record) *message.Record {
	masked := &message.Record{
		ID: message.MaskedID(m.name, r.ID), QMgr: r.QMgr, SourceQueue: r.SourceQueue, Moves: r.Moves, Masked: true,
		Message: message.Message{Descriptor: m.maskDescriptor(r.Descriptor)},
	}
	if r.ReplayOf != "" {
		masked.ReplayOf = message.MaskedID(m.name, r.ReplayOf)
	}
	if r.Original != nil {
		masked.Original = &message.Original{Expires: r.Original.Expires}
		if masked.ReplyToQ != "" {
			masked.Original.Report = r.Original.Report
		}
	}
	return masked
}

func (m *Mask) maskProperties(properties []message.Property) (masked []message.Property) {
	for _, p := range properties {
		s := m.properties
		for name := range strings.SplitSeq(p.Name, ".") {
			s = s.enter(name)
		}
		switch {
		case s.action == remove:
			continue
		case s.action == hash && p.Value != nil:
			p.Value = m.hashText(p.Text())
		case s.action == blank && p.Value != nil:
			p.Value = reflect.Zero(reflect.TypeOf(p.Value)).Interface()
		}
		masked = append(masked, p)
	}
	return masked
}

// sum depends on the value alone, not on its name or type, so that it joins across fields.
func (m *Mask) sum(data []byte) []byte {
	mac := hmac.New(sha256.New, m.key)
	mac.Write(data)
	return mac.Sum(nil)
}

func (m *Mask) hashText(text string) string {
	return hex.EncodeToString(m.sum([]byte(text))[:hashBytes])
}
