package message

import (
	"encoding/hex"
	"maps"

	"golang.org/x/text/encoding/charmap"
)

// The national EBCDIC code pages each move a few characters of CCSID 37.
var (
	german        = variantOf37("434A4F595A5F636A7CA1B0B5BABBC0CCD0DCE0ECFC", "{Ä!~Ü^[ö§ß¢@¬|ä¦ü}Ö\\]")
	danish        = variantOf37("474A4F5A5B5F676A707B7C809C9E9FA1B0BABBC0D0DC", "}#!¤Å^$ø¦ÆØ@{[]ü¢¬|æå~")
	swedish       = variantOf37("43474A4F515A5B5F63676A71797B7C9FA1B0B5BABBC0CCD0DCE0EC", "{}§!`¤Å^#$ö\\éÄÖ]ü¢[¬|ä¦å~É@")
	italian       = variantOf37("44484A4F5154585A5F6A797B7C90A1B0B1B5BABBC0CDD0DDE0", "{\\°!]}~é^òù£§[ì¢#@¬|à¦è`ç")
	spanish       = variantOf37("494A5A696A7BA1B0BABBBD", "¦[]#ñÑ¨¢^!~")
	british       = variantOf37("4A5BA1B0B1BABC", "$£¯¢[^~")
	french        = variantOf37("44484A4F51545A5F6A797B7C90A0A1B0B1B5BABBBDC0D0DDE0", "@\\°!{}§^ùµ£à[`¨¢#]¬|~éè¦ç")
	international = variantOf37("4A4F5A5FB0BABB", "[!]^¢¬|")
	icelandic     = variantOf37("4A4F5A5F797C8C8E9C9EA1ACAEB0BABBBEC0CCD0E0EC", "Þ!ÆÖðÐ`{}]ö@[¢¬|\\þ~æ´^")
)

// variantOf37 takes the bytes that differ, in hex, and the character of each.
func variantOf37(places, characters string) codePage {
	data, err := hex.DecodeString(places)
	if err != nil {
		panic(err)
	}
	page := codePage{base: charmap.CodePage037, changes: map[byte]rune{}}
	for i, r := range []rune(characters) {
		page.changes[data[i]] = r
	}
	return page
}

// withEuro returns the code page that has the euro sign in place of the currency sign.
func (c codePage) withEuro() codePage {
	place, _ := c.encodeRune('¤')
	c.changes = maps.Clone(c.changes)
	c.changes[place] = '€'
	return c
}
