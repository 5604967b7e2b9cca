// Package codepage converts between UTF-8 and the single-byte and multi-byte code
// pages that IBM MQ names by CCSID. The mappings are those of IBM's Java client,
// except that both of EBCDIC's line ends are always read as a line feed.
//
// A code page takes no memory for its table until it is first used.
package codepage

import (
	"maps"
	"slices"
	"sync"

	"golang.org/x/text/encoding/charmap"
)

// scheme is how a code page's bytes form characters. The zero value is that of
// ASCII's relations, in which a character has one to four bytes.
type scheme uint8

const (
	// gb18030 adds computed codes for the characters beyond U+FFFF.
	gb18030 scheme = iota + 1
	ebcdic
	// mixedEBCDIC has two bytes for each character between shiftOut and shiftIn.
	mixedEBCDIC
)

const (
	shiftOut = 0x0E
	shiftIn  = 0x0F
	ebcdicNL = 0x15
	ebcdicLF = 0x25
)

// Page is a code page. It is safe for concurrent use.
type Page struct {
	scheme   scheme
	javaName string
	// base is the mapping, where x/text has it, and amend changes that into IBM's.
	base  *charmap.Charmap
	amend func([]entry) []entry

	ccsid  int32
	load   sync.Once
	loaded *table
}

func init() {
	for ccsid, page := range pages {
		page.ccsid = ccsid
	}
}

// Lookup returns nil for a CCSID that is not known, and for UTF-8 and UTF-16.
func Lookup(ccsid int32) *Page {
	if page := pages[ccsid]; page != nil {
		return page
	}
	return pages[aliases[ccsid]]
}

// CCSIDs returns all that Lookup knows, in order.
func CCSIDs() []int32 {
	all := slices.AppendSeq(slices.Collect(maps.Keys(pages)), maps.Keys(aliases))
	slices.Sort(all)
	return all
}

// IsEBCDIC reports whether the code page is one of EBCDIC, with or without double bytes.
func (p *Page) IsEBCDIC() bool { return p.scheme == ebcdic || p.scheme == mixedEBCDIC }

// ExtendsASCII reports whether all ASCII text means the same in the code page.
// It does not in one that has, say, the yen sign in place of the backslash.
func (p *Page) ExtendsASCII() bool { return !p.IsEBCDIC() && p.table().extendsASCII }

// JavaName returns the name of the charset that IBM's Java client uses, or "" if it has none.
func (p *Page) JavaName() string { return p.javaName }

func (p *Page) table() *table {
	p.load.Do(func() { p.loaded = newTable(p.entries(), p.scheme) })
	return p.loaded
}

// CopyLineEnds gives EBCDIC text that was converted from other EBCDIC text the
// original's own line ends. On the way through Unicode, NL and LF have become one.
func CopyLineEnds(converted, original []byte) {
	isLineEnd := func(b byte) bool { return b == ebcdicNL || b == ebcdicLF } // Neither is ever half of a double byte.
	for _, b := range original {
		if isLineEnd(b) {
			at := slices.IndexFunc(converted, isLineEnd)
			converted[at] = b
			converted = converted[at+1:]
		}
	}
}
