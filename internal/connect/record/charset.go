package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

const wideCharset = "UTF-16"

var charsetNames = map[int32]string{
	1208: "UTF-8", 367: "US-ASCII",
	1200: wideCharset, 13488: wideCharset, 17584: wideCharset, 1201: "UTF-16BE", 1202: "UTF-16LE",
	1047: "IBM1047",
	437:  "IBM437", 850: "IBM850", 852: "IBM852", 858: "IBM00858", 866: "IBM866",
	819: "ISO-8859-1", 912: "ISO-8859-2", 915: "ISO-8859-5", 813: "ISO-8859-7", 916: "ISO-8859-8", 920: "ISO-8859-9", 923: "ISO-8859-15",
	1250: "windows-1250", 1251: "windows-1251", 1252: "windows-1252", 1253: "windows-1253", 1254: "windows-1254", 1257: "windows-1257",
	5346: "windows-1250", 5347: "windows-1251", 5348: "windows-1252", 5349: "windows-1253", 5350: "windows-1254", 5353: "windows-1257",
}

// charsetName returns Java's name for a code page, or its number if that is not known.
func charsetName(p message.Payload) string {
	switch name, known := charsetNames[p.CCSID]; {
	case isNationalEBCDIC(p.CCSID) && p.CCSID < firstEuroEBCDIC:
		return fmt.Sprintf("IBM%03d", p.CCSID)
	case isNationalEBCDIC(p.CCSID):
		return fmt.Sprintf("IBM%05d", p.CCSID)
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

const firstEuroEBCDIC, lastEuroEBCDIC = 1140, 1149

func isNationalEBCDIC(ccsid int32) bool {
	return slices.Contains([]int32{37, 273, 277, 278, 280, 284, 285, 297, 500, 871}, ccsid) ||
		(ccsid >= firstEuroEBCDIC && ccsid <= lastEuroEBCDIC)
}

var swapLineEnds = strings.NewReplacer("\u0085", "\n", "\n", "\u0085")

// javaText decodes a body as Java's charsets do. They read EBCDIC's new line,
// 0x15, as a line feed and not as U+0085. In 1047 alone they give EBCDIC's line
// feed, 0x25, that place in turn.
func javaText(p message.Payload) (string, error) {
	text, err := p.Text()
	switch {
	case p.CCSID == 1047:
		text = swapLineEnds.Replace(text)
	case isNationalEBCDIC(p.CCSID):
		text = strings.ReplaceAll(text, "\u0085", "\n")
	}
	return text, err
}
