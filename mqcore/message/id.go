package message

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// ID is a MsgId, CorrelId or GroupId. The zero ID means "none".
type ID [24]byte

// ParseID reads 48 hex digits in either case, with or without JMS's prefix "ID:".
func ParseID(s string) (ID, error) {
	const prefix = "ID:"
	if len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix) {
		s = s[len(prefix):]
	}
	var id ID
	if err := decodeHex(id[:], s); err != nil {
		return ID{}, err
	}
	return id, nil
}

// IsZero reports whether the ID is unset.
func (id ID) IsZero() bool { return id == ID{} }

// String returns 48 lower-case hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// decodeHex fills dst, exactly, from s.
func decodeHex(dst []byte, s string) error {
	if len(s) == 2*len(dst) {
		if _, err := hex.Decode(dst, []byte(s)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%.80q is not %d hex digits", s, 2*len(dst))
}
