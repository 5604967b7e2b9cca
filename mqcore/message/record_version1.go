package message

import (
	"slices"
	"unicode/utf8"
)

// version1ASCII are the CCSIDs whose ASCII text a version 1 record was written with in "body".
var version1ASCII = []int32{
	367, 437, 813, 819, 850, 852, 858, 866, 912, 915, 916, 920, 923,
	1250, 1251, 1252, 1253, 1254, 1257, 5346, 5347, 5348, 5349, 5350, 5353,
}

// AppendVersion1JSON appends the record as the release that had only version 1
// wrote it. It is for repeating, byte for byte, a request that was in doubt at an upgrade.
func (r *Record) AppendVersion1JSON(dst []byte) []byte {
	isText := unpadded(r.Format) == FormatString &&
		(resolveCCSID(r.CCSID, CCSIDUTF8) == CCSIDUTF8 && utf8.Valid(r.Body) || slices.Contains(version1ASCII, r.CCSID) && isASCII(r.Body))
	body := recordBody{data: r.Body, text: r.Body, isText: isText}
	dst = appendString(append(dst, `{"id":`...), readable(r.ID))
	dst = r.appendHeaders(dst)
	dst = r.appendProperties(dst, false)
	return append(body.appendJSON(dst), '}')
}
