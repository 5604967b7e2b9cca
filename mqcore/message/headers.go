package message

import (
	"encoding/hex"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"
)

// header is one member of the record's "headers".
type header struct {
	name string
	// field returns a *string, *int32, *ID, *[32]byte or *time.Time.
	field func(*Record) any
}

// headers is the one list behind writing, reading and Record.Headers.
var headers = [...]header{
	{"MsgId", func(r *Record) any { return &r.MsgID }},
	{"CorrelId", func(r *Record) any { return &r.CorrelID }},
	{"QMgr", func(r *Record) any { return &r.QMgr }},
	{"SourceQueue", func(r *Record) any { return &r.SourceQueue }},
	{"PutTime", func(r *Record) any { return &r.PutTime }},
	{"Format", func(r *Record) any { return &r.Format }},
	{"CCSID", func(r *Record) any { return &r.CCSID }},
	{"Encoding", func(r *Record) any { return &r.Encoding }},
	{"Priority", func(r *Record) any { return &r.Priority }},
	{"Persistence", func(r *Record) any { return &r.Persistence }},
	{"Expiry", func(r *Record) any { return &r.Expiry }},
	{"Report", func(r *Record) any { return &r.Report }},
	{"ReplyToQ", func(r *Record) any { return &r.ReplyToQ }},
	{"ReplyToQMgr", func(r *Record) any { return &r.ReplyToQMgr }},
	{"MsgType", func(r *Record) any { return &r.MsgType }},
	{"Feedback", func(r *Record) any { return &r.Feedback }},
	{"BackoutCount", func(r *Record) any { return &r.BackoutCount }},
	{"UserIdentifier", func(r *Record) any { return &r.UserIdentifier }},
	{"AccountingToken", func(r *Record) any { return &r.AccountingToken }},
	{"ApplIdentityData", func(r *Record) any { return &r.ApplIdentityData }},
	{"PutApplType", func(r *Record) any { return &r.PutApplType }},
	{"PutApplName", func(r *Record) any { return &r.PutApplName }},
	{"ApplOriginData", func(r *Record) any { return &r.ApplOriginData }},
	{"GroupId", func(r *Record) any { return &r.GroupID }},
	{"MsgSeqNumber", func(r *Record) any { return &r.MsgSeqNumber }},
	{"Offset", func(r *Record) any { return &r.Offset }},
	{"MsgFlags", func(r *Record) any { return &r.MsgFlags }},
	{"OriginalLength", func(r *Record) any { return &r.OriginalLength }},
	{"IrregularPutTime", func(r *Record) any { return &r.IrregularPutTime }},
}

// usualHeaders leaves out the last, which only a JSON record has, and only if it is set.
const usualHeaders = len(headers) - 1

// Headers yields the names and values of the "headers" that every record has, in order. A
// blank PutTime is "". Text fields are yielded as they are, so they may hold
// control characters and bytes that are not UTF-8.
func (r *Record) Headers() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		// The values that need formatting are cut from one string.
		var ends [usualHeaders]int
		buffer := make([]byte, 0, 512)
		for i := range usualHeaders {
			buffer = appendField(buffer, headers[i].field(r))
			ends[i] = len(buffer)
		}
		formatted, start := string(buffer), 0
		for i := range usualHeaders {
			value := formatted[start:ends[i]]
			if text, ok := headers[i].field(r).(*string); ok {
				value = *text
			}
			if start = ends[i]; !yield(headers[i].name, value) {
				return
			}
		}
	}
}

// appendField appends any field but a string. What it appends needs no escaping.
func appendField(dst []byte, field any) []byte {
	switch v := field.(type) {
	case *int32:
		return strconv.AppendInt(dst, int64(*v), 10)
	case *ID:
		return hex.AppendEncode(dst, v[:])
	case *[32]byte:
		return hex.AppendEncode(dst, v[:])
	case *time.Time:
		return appendTime(dst, *v)
	}
	return dst
}

// appendTime always writes the hundredths, so that times sort as text.
func appendTime(dst []byte, t time.Time) []byte {
	const hundredth = int(10 * time.Millisecond)
	switch {
	case t.IsZero():
		return dst
	case t.Nanosecond()%hundredth != 0:
		return t.UTC().AppendFormat(dst, time.RFC3339Nano)
	}
	// The standard layout is several times faster than one with hundredths.
	dst = t.UTC().AppendFormat(dst, time.RFC3339)
	n := byte(t.Nanosecond() / hundredth)
	return append(dst[:len(dst)-len("Z")], '.', '0'+n/10, '0'+n%10, 'Z')
}

// setField reads a value as Headers yields it.
func setField(field any, text string) (err error) {
	switch v := field.(type) {
	case *string:
		*v = text
	case *int32:
		// Tools that hold every number as a float write 4 as 4.0.
		number, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
		if err != nil {
			return fmt.Errorf("%.80q is not a whole number of 32 bits", text)
		}
		*v = int32(number)
	case *ID:
		if text != "" {
			*v, err = ParseID(text)
		}
	case *[32]byte:
		if text != "" {
			err = decodeHex(v[:], text)
		}
	case *time.Time:
		if text != "" {
			*v, err = parseTime(text)
		}
	}
	return err
}

func parseTime(text string) (time.Time, error) {
	canonical := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, zone := range [...]string{"Z07:00", "Z0700", "Z07"} {
		t, err := time.Parse("2006-01-02T15:04:05"+zone, canonical)
		if t = t.UTC(); err == nil && t.Year() >= 0 && t.Year() <= maxYear {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is not a time with its zone; write it like 2026-12-25T09:30:00.12Z", text)
}
