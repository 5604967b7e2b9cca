package codepage

import "unicode"

// GB 18030 counts off the characters beyond U+FFFF in codes of four bytes. Each
// byte is a digit, which starts at its place in supplementaryStart.
const firstSupplementary = 0x10000

var (
	supplementaryStart = [4]rune{0x90, 0x30, 0x81, 0x30}
	supplementaryBases = [4]rune{111, 10, 126, 10}
)

func decodeSupplementary(data []byte) (_ step, length int) {
	if len(data) < len(supplementaryStart) {
		return unassigned, 1
	}
	var count rune
	for i, base := range supplementaryBases {
		digit := rune(data[i]) - supplementaryStart[i]
		if digit < 0 || digit >= base {
			return unassigned, 1
		}
		count = count*base + digit
	}
	if firstSupplementary+count > unicode.MaxRune {
		return unassigned, 1
	}
	return step(firstSupplementary + count), len(supplementaryStart)
}

func encodeSupplementary(char rune) (code uint32) {
	count := char - firstSupplementary
	for i := range supplementaryBases {
		place := len(supplementaryBases) - 1 - i
		code |= uint32(supplementaryStart[place]+count%supplementaryBases[place]) << (8 * i)
		count /= supplementaryBases[place]
	}
	return code
}
