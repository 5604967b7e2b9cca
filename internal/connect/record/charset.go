package record

import (
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

const wideCharset = "UTF-16"

var charsetNames = map[int32]string{
	1208: "UTF-8", 367: "US-ASCII",
	1200: wideCharset, 13488: wideCharset, 17584: wideCharset, 1201: "UTF-16BE", 1202: "UTF-16LE",
	37: "IBM037", 500: "IBM500", 1047: "IBM1047", 1140: "IBM01140", 1148: "IBM01148",
	437: "IBM437", 850: "IBM850", 852: "IBM852", 858: "IBM00858", 866: "IBM866",
	819: "ISO-8859-1", 912: "ISO-8859-2", 915: "ISO-8859-5", 813: "ISO-8859-7", 916: "ISO-8859-8", 920: "ISO-8859-9", 923: "ISO-8859-15",
	1250: "windows-1250", 1251: "windows-1251", 1252: "windows-1252", 1253: "windows-1253", 1254: "windows-1254", 1257: "windows-1257",
	5346: "windows-1250", 5347: "windows-1251", 5348: "windows-1252", 5349: "windows-1253", 5350: "windows-1254", 5353: "windows-1257",
}

// charsetName returns Java's name for a code page, or its number if that is not known.
func charsetName(p message.Payload) string {
	switch name, known := charsetNames[p.CCSID]; {
	case !known:
		return strconv.Itoa(int(p.CCSID))
	case name == wideCharset && isLittleEndian(p.Encoding):
		return "x-UTF-16LE-BOM"
	default:
		return name
	}
}

func isLittleEndian(encoding int32) bool {
	const integerMask = 0xF
	return encoding&integerMask == message.EncodingLittleEndian&integerMask
}

// Java reads EBCDIC's new line, 0x15, as a line feed and not as U+0085. In 1047
// alone it gives EBCDIC's line feed, 0x25, that place in turn.
var (
	mergeLineEnds = strings.NewReplacer("\u0085", "\n")
	javaLineEnds  = map[int32]*strings.Replacer{
		37: mergeLineEnds, 500: mergeLineEnds, 1140: mergeLineEnds, 1148: mergeLineEnds,
		1047: strings.NewReplacer("\u0085", "\n", "\n", "\u0085"),
	}
)

// javaText decodes a body as Java's charsets do.
func javaText(p message.Payload) (string, error) {
	text, err := p.Text()
	if lineEnds := javaLineEnds[p.CCSID]; lineEnds != nil {
		text = lineEnds.Replace(text)
	}
	return text, err
}
