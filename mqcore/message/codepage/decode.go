package codepage

import (
	"strings"
	"unicode/utf8"
)

// Decode returns data as UTF-8. Where it is not text in the code page, exact is
// false and the text has U+FFFD in that place.
func (p *Page) Decode(data []byte) (text string, exact bool) {
	t := p.table()
	var out strings.Builder
	out.Grow(len(data))
	first := &t.first
	exact = true
	for i := 0; i < len(data); {
		b := data[i]
		s := first[b]
		if uint32(s) < utf8.RuneSelf {
			out.WriteByte(byte(s))
			i++
			continue
		}
		length := 1
		if s >= toBranch {
			s, length = t.follow(s, data[i:])
		}
		if s == unassigned && p.scheme == gb18030 {
			s, length = decodeSupplementary(data[i:])
		}
		switch {
		case s >= toMarked:
			out.WriteRune(t.marked[s-toMarked].char)
			out.WriteRune(t.marked[s-toMarked].mark)
		case s != unassigned:
			out.WriteRune(rune(s))
		case b == shiftOut && p.scheme == mixedEBCDIC:
			first = &t.shifted
		case b == shiftIn && p.scheme == mixedEBCDIC:
			first = &t.first
		default:
			out.WriteRune(utf8.RuneError)
			exact = false
		}
		i += length
	}
	return out.String(), exact
}

// follow reads the rest of the code at the start of data, whose first byte has led to s.
func (t *table) follow(s step, data []byte) (_ step, length int) {
	for length = 1; s >= toBranch && s < toMarked; length++ {
		if length == len(data) {
			return unassigned, length
		}
		b := &t.branches[s-toBranch]
		at := int(data[length]) - int(b.low)
		if at < 0 || at >= len(b.steps) {
			return unassigned, length
		}
		s = b.steps[at]
	}
	return s, length
}
