package codepage

import (
	"archive/zip"
	_ "embed"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// packedTables is written by ./maketables; NOTICE gives its source and licence.
// Each file is a run of entries in the order of their codes, as three varints:
// the step from the last code, the signed step from the last char, and mark<<2|directions.
//
//go:embed tables.zip
var packedTables string

// entry relates a code, which is its bytes as a big-endian number, to a character.
type entry struct {
	code uint32
	// mark is the second code point of the few characters that have two, or else 0.
	char, mark rune
	directions uint8
}

const (
	decodes = 1
	encodes = 2
)

// entries returns the code page's mapping.
func (p *Page) entries() []entry {
	if p.base == nil {
		entries, err := unpack(strconv.Itoa(int(p.ccsid)))
		if err != nil {
			panic(fmt.Sprintf("the built-in table of CCSID %d is damaged: %v", p.ccsid, err))
		}
		return entries
	}
	entries := make([]entry, 256)
	for code := range entries {
		entries[code] = entry{code: uint32(code), char: p.base.DecodeByte(byte(code)), directions: decodes | encodes}
	}
	if p.amend != nil {
		entries = p.amend(entries)
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.char == utf8.RuneError })
}

func unpack(name string) ([]entry, error) {
	archive, err := zip.NewReader(strings.NewReader(packedTables), int64(len(packedTables)))
	if err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(archive, name)
	if err != nil {
		return nil, err
	}
	var entries []entry
	var e entry
	for len(data) > 0 {
		codeStep, a := binary.Uvarint(data)
		charStep, b := binary.Varint(data[a:])
		rest, c := binary.Uvarint(data[a+b:])
		data = data[a+b+c:]
		e = entry{code: e.code + uint32(codeStep), char: e.char + rune(charStep), mark: rune(rest >> 2), directions: uint8(rest & 3)}
		entries = append(entries, e)
	}
	return entries, nil
}

// addC1Controls adds what all of IBM's ISO 8859 code pages have, but only some of x/text's.
func addC1Controls(entries []entry) []entry {
	for code := rune(0x80); code < 0xA0; code++ {
		entries[code].char = code
	}
	return entries
}

func keepASCII(entries []entry) []entry { return entries[:utf8.RuneSelf] }

// dropHolamHaser removes a late addition to Windows 1255, which IBM's client lacks.
func dropHolamHaser(entries []entry) []entry { return slices.Delete(entries, 0xCA, 0xCB) }

// useNL makes EBCDIC's new line the line feed's code, in place of U+0085's.
func useNL(entries []entry) []entry {
	entries[ebcdicLF].directions = decodes
	entries[ebcdicNL].directions = encodes
	return slices.Insert(entries, ebcdicNL, entry{code: ebcdicNL, char: '\n', directions: decodes | encodes})
}
