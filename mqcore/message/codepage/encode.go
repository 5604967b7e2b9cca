package codepage

import "unicode/utf8"

// Encode returns UTF-8 text in the code page. For a character that the code page
// lacks, exact is false and the data has a likeness that IBM names, or else SUB.
func (p *Page) Encode(text string) (data []byte, exact bool) {
	t := p.table()
	data = make([]byte, 0, len(text))
	exact = true
	shifted := false
	for i := 0; i < len(text); {
		char, length := rune(text[i]), 1
		if char >= utf8.RuneSelf {
			char, length = utf8.DecodeRuneInString(text[i:])
		}
		i += length
		to := t.targetOf(char)
		if to.takesMark {
			to, length = t.withMark(to, char, text[i:])
			i += length
		}
		if !to.assigned {
			to = p.unlisted(char)
		}
		exact = exact && to.exact

		if double := to.code > 0xFF; double != shifted && p.scheme == mixedEBCDIC {
			data = append(data, shiftTo(double))
			shifted = double
		}
		for shift := 8 * (codeLength(to.code) - 1); shift > 0; shift -= 8 {
			data = append(data, byte(to.code>>shift))
		}
		data = append(data, byte(to.code))
	}
	if shifted {
		data = append(data, shiftIn)
	}
	return data, exact && utf8.ValidString(text)
}

func shiftTo(double bool) byte {
	if double {
		return shiftOut
	}
	return shiftIn
}

// withMark returns the one code of char and the mark that starts rest, and the
// length of that mark. If there is no such code it returns alone.
func (t *table) withMark(alone target, char rune, rest string) (_ target, length int) {
	mark, length := utf8.DecodeRuneInString(rest)
	for _, e := range t.marked {
		if e.char == char && e.mark == mark {
			return target{code: e.code, assigned: true, exact: true}, length
		}
	}
	return alone, 0
}

// unlisted returns what to write for a character that is not in the table.
func (p *Page) unlisted(char rune) target {
	if p.scheme == gb18030 && char >= firstSupplementary {
		return target{code: encodeSupplementary(char), exact: true}
	}
	return target{code: p.loaded.substitute}
}
