package envelope

import (
	"encoding/hex"
	"fmt"
	"strings"

	"mqbridge/mqcore/message"
)

// Key says which part of a message is its key: one of the constants, or
// "property:" and a property's name.
type Key string

// The keys that are not properties. The default is KeyNone.
const (
	KeyNone        Key = "none"
	KeyMsgID       Key = "MsgId"
	KeyCorrelID    Key = "CorrelId"
	KeyGroupID     Key = "GroupId"
	KeyReplyToQ    Key = "ReplyToQ"
	KeySourceQueue Key = "SourceQueue"
)

const keyProperty = "property:"

// UnmarshalText reads a key in any letter case. A property's name keeps its case.
func (k *Key) UnmarshalText(text []byte) error {
	s := string(text)
	for _, known := range [...]Key{"", KeyNone, KeyMsgID, KeyCorrelID, KeyGroupID, KeyReplyToQ, KeySourceQueue} {
		if strings.EqualFold(s, string(known)) {
			*k = known
			return nil
		}
	}
	if hasPrefixFold(s, keyProperty) {
		if name := strings.TrimSpace(s[len(keyProperty):]); name != "" {
			*k = Key(keyProperty + name)
			return nil
		}
	}
	return fmt.Errorf("unknown key %q; use none, MsgId, CorrelId, GroupId, ReplyToQ, SourceQueue or property:NAME", s)
}

// Of returns the record's key, with ids as 48 hex digits. It is nil where that
// part is absent, zero or empty, so that such messages do not crowd one partition.
func (k Key) Of(r *message.Record) []byte {
	switch k {
	case KeyMsgID:
		return idKey(r.MsgID)
	case KeyCorrelID:
		return idKey(r.CorrelID)
	case KeyGroupID:
		return idKey(r.GroupID)
	case KeyReplyToQ:
		return textKey(r.ReplyToQ)
	case KeySourceQueue:
		return textKey(r.SourceQueue)
	default:
		name, isProperty := strings.CutPrefix(string(k), keyProperty)
		if !isProperty {
			return nil
		}
		value, _ := r.Property(name)
		return textKey(message.Property{Value: value}.Text())
	}
}

func idKey(id message.ID) []byte {
	if id.IsZero() {
		return nil
	}
	return hex.AppendEncode(nil, id[:])
}

func textKey(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}
