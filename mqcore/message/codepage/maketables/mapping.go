package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// character is one code point, or one and a combining mark.
type character [2]rune

// mapping relates characters to codes, which are their bytes as a big-endian number.
type mapping struct {
	decode map[uint32]character
	encode map[character]uint32
}

// ucmLine is a mapping and its precision: 0 for both ways, 1 for a fallback from
// Unicode, 2 for a substitution, 3 for a fallback to Unicode, and 4 for one way from Unicode.
var ucmLine = regexp.MustCompile(`(?m)^<U(\w+)>(?:\+?<U(\w+)>)?\s+((?:\\x\w\w)+)\s+\|(\d)`)

func (s source) read(dir string) (*mapping, error) {
	text, err := os.ReadFile(filepath.Join(dir, s.file+".ucm"))
	if err != nil {
		return nil, err
	}
	m := &mapping{decode: map[uint32]character{}, encode: map[character]uint32{}}
	for _, line := range ucmLine.FindAllStringSubmatch(string(text), -1) {
		char := character{rune(hex(line[1])), rune(hex(line[2]))}
		code := hex(strings.ReplaceAll(line[3], `\x`, ""))
		precision := line[4]
		if precision == "0" || precision == "3" {
			m.decode[code] = char
		}
		if precision == "0" || precision == "4" || precision == "1" && s.fallbacks {
			m.encode[char] = code
		}
	}
	if len(m.decode) == 0 {
		return nil, fmt.Errorf("%s.ucm has no mappings", s.file)
	}
	if s.complete != nil {
		s.complete(m)
	}
	for change := range strings.FieldsSeq(s.changes) {
		m.apply(change)
	}
	return m, nil
}

// apply makes one of a source's changes.
func (m *mapping) apply(change string) {
	at := strings.IndexAny(change, "=<>-")
	code, char := hex(change[:at]), character{rune(hex(change[at+1:]))}
	switch change[at] {
	case '=':
		m.remove(code)
		m.decode[code], m.encode[char] = char, code
	case '>':
		m.decode[code] = char
	case '<':
		m.encode[char] = code
	case '-':
		m.remove(code)
	}
}

func (m *mapping) remove(code uint32) {
	old := m.decode[code]
	maps.DeleteFunc(m.encode, func(char character, its uint32) bool { return char == old && its == code })
	delete(m.decode, code)
}

// hex reads digits that a pattern has matched or that are written here. None is 0.
func hex(digits string) uint32 {
	n, err := strconv.ParseUint("0"+digits, 16, 32)
	if err != nil {
		panic(err)
	}
	return uint32(n)
}

// addGB18030Ranges adds the four-byte codes that ICU computes and does not list.
// In order, they stand for the characters that it does not list.
func addGB18030Ranges(m *mapping) {
	const codesInBMP = 39420
	var char character
	for i := range uint32(codesInBMP) {
		code := 0x81308130 + i/12600<<24 + i/1260%10<<16 + i/10%126<<8 + i%10
		if _, listed := m.decode[code]; listed {
			continue
		}
		for m.has(char) {
			char[0]++
		}
		m.decode[code], m.encode[char] = char, code
	}
}

// has counts the surrogates, which no code page may map.
func (m *mapping) has(char character) bool {
	_, mapped := m.encode[char]
	return mapped || char[0] >= 0xD800 && char[0] <= 0xDFFF
}
