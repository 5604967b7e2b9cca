package record

import (
	"strconv"

	"mqbridge/mqcore/message"
	"mqbridge/mqcore/message/codepage"
)

const wideCharset = "UTF-16"

var unicodeCharsets = map[int32]string{
	1208: "UTF-8", 1200: wideCharset, 13488: wideCharset, 17584: wideCharset, 1201: "UTF-16BE", 1202: "UTF-16LE",
}

// charsetName returns Java's name for a code page, or its number if it has none.
func charsetName(p message.Payload) string {
	name := unicodeCharsets[p.CCSID]
	if page := codepage.Lookup(p.CCSID); page != nil {
		name = page.JavaName()
	}
	switch {
	case name == "":
		return strconv.Itoa(int(p.CCSID))
	case name == wideCharset && isLittleEndian(p.Encoding):
		return "x-UTF-16LE-BOM"
	}
	return name
}

func isLittleEndian(encoding int32) bool {
	const integerMask = 0xF
	return encoding&integerMask == message.EncodingLittleEndian&integerMask
}
