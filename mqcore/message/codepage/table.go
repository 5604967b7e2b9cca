package codepage

import (
	"math/bits"
	"slices"
	"unicode/utf8"
)

// table is a code page's mapping, laid out for conversion in both directions.
type table struct {
	// first says what each first byte is, and shifted the same between shiftOut and shiftIn.
	first, shifted [256]step
	// branches say what the further bytes of a code are.
	branches []branch
	// marked are the characters of two code points.
	marked []entry

	// codes has a block for each 256 code points, or nil where none has a code.
	codes []*[256]target
	// substitute is the code of SUB.
	substitute   uint32
	extendsASCII bool
}

// step is what a byte leads to: a code point, or a value marked by one of these.
type step int32

const (
	unassigned step = -1
	// toBranch and toMarked are added to an index.
	toBranch step = 1 << 24
	toMarked step = 1 << 25
)

// branch has the steps of the bytes from low on.
type branch struct {
	low   byte
	steps []step
}

// slot returns the step of a byte, and widens the branch to hold it.
func (b *branch) slot(of byte) *step {
	for b.low > of {
		b.steps = slices.Insert(b.steps, 0, unassigned)
		b.low--
	}
	for len(b.steps) <= int(of-b.low) {
		b.steps = append(b.steps, unassigned)
	}
	return &b.steps[of-b.low]
}

// target is what a code point is written as.
type target struct {
	code uint32
	// assigned is false for a character that the code page lacks. exact is false
	// also where the code is only a likeness, and reads back as another character.
	assigned, exact bool
	// takesMark says that some character in marked starts with this code point.
	takesMark bool
}

func newTable(entries []entry, s scheme) *table {
	t := &table{}
	for b := range t.first {
		t.first[b], t.shifted[b] = unassigned, unassigned
	}
	for _, e := range entries {
		if e.directions&decodes != 0 {
			t.addDecoding(e, s)
		}
		if e.directions&encodes != 0 {
			t.addEncoding(e)
		}
	}
	const sub = 0x1A
	t.substitute = t.targetOf(sub).code
	t.extendsASCII = true
	for b := range rune(utf8.RuneSelf) {
		t.extendsASCII = t.extendsASCII && t.first[b] == step(b) && t.targetOf(b).code == uint32(b)
	}
	return t
}

// codeLength relies on no code of several bytes starting with a zero.
func codeLength(code uint32) int { return max(1, (bits.Len32(code)+7)/8) }

func (t *table) addDecoding(e entry, s scheme) {
	length := codeLength(e.code)
	byteAt := func(i int) byte { return byte(e.code >> (8 * (length - 1 - i))) }
	slot := &t.first[byteAt(0)]
	if s == mixedEBCDIC && length > 1 {
		slot = &t.shifted[byteAt(0)]
	}
	for i := 1; i < length; i++ {
		if *slot == unassigned {
			*slot = toBranch + step(len(t.branches))
			t.branches = append(t.branches, branch{low: byteAt(i)})
		}
		slot = t.branches[*slot-toBranch].slot(byteAt(i))
	}
	*slot = step(e.char)
	if e.mark != 0 {
		*slot = toMarked + step(len(t.marked))
		t.marked = append(t.marked, e)
	}
}

func (t *table) addEncoding(e entry) {
	block := int(e.char >> 8)
	for len(t.codes) <= block {
		t.codes = append(t.codes, nil)
	}
	if t.codes[block] == nil {
		t.codes[block] = new([256]target)
	}
	slot := &t.codes[block][byte(e.char)]
	if e.mark != 0 {
		slot.takesMark = true
		return
	}
	slot.code, slot.assigned, slot.exact = e.code, true, e.directions&decodes != 0
}

func (t *table) targetOf(char rune) target {
	if block := int(char >> 8); block < len(t.codes) && t.codes[block] != nil {
		return t.codes[block][byte(char)]
	}
	return target{}
}
