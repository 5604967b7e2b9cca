package message

import "strings"

const maskedPrefix = "masked-"

// MaskedID returns the ID of a record's masked copy. mask tells one mask from
// another, and has no hyphen. The ID still ends in the record's serial number.
func MaskedID(mask, id string) string { return maskedPrefix + mask + "-" + id }

// IsFrom reports whether the record comes from the same stored message as the one
// that had the given ID, even if a mask has been changed, added or removed since.
func (r *Record) IsFrom(id string) bool { return UnmaskedID(r.ID) == UnmaskedID(id) }

// UnmaskedID returns the ID of the record that a masked one was made from, and any other ID as it is.
func UnmaskedID(id string) string {
	rest, masked := strings.CutPrefix(id, maskedPrefix)
	if !masked {
		return id
	}
	_, original, _ := strings.Cut(rest, "-")
	return original
}
