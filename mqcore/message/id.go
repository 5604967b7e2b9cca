package message

import "encoding/hex"

// ID is a MsgId, CorrelId or GroupId. The zero ID means "none".
type ID [24]byte

// IsZero reports whether the ID is unset.
func (id ID) IsZero() bool { return id == ID{} }

// String returns 48 lower-case hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }
