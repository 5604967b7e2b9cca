package record

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// How Java prints values and orders maps, which both show in the records.

const defaultHashMapCapacity = 16

// inHashOrder sorts distinct entries as a HashMap would that started with the
// capacity and was given them in order.
func inHashOrder(entries []entry, capacity uint32) hashMap {
	type hashed struct {
		entry
		hash uint32
	}
	// A small table also grows when one bucket has more than this.
	const longestChain, smallestTreeTable = 8, 64
	all := make([]hashed, len(entries))
	for i, e := range entries {
		hash := hashCode(e.key)
		all[i] = hashed{e, hash ^ hash>>16}
		if i >= longestChain && capacity < smallestTreeTable {
			chain := 0
			for _, earlier := range all[:i+1] {
				if (earlier.hash^all[i].hash)&(capacity-1) == 0 {
					chain++
				}
			}
			if chain > longestChain {
				capacity *= 2
			}
		}
		if uint32(i+1) > capacity*3/4 {
			capacity *= 2
		}
	}
	slices.SortStableFunc(all, func(a, b hashed) int { return cmp.Compare(a.hash&(capacity-1), b.hash&(capacity-1)) })
	for i := range all {
		entries[i] = all[i].entry
	}
	return entries
}

// hashCode is Java's, but takes every whole number for a long, which differs
// from the narrower types when it is negative.
func hashCode(key any) uint32 {
	switch k := key.(type) {
	case string:
		return stringHash(k)
	case int64:
		return uint32(k ^ k>>32)
	case bool:
		if k {
			return 1231
		}
		return 1237
	}
	return 0
}

func stringHash(s string) (hash uint32) {
	for s != "" {
		r, size := decodeRune(s)
		if s = s[size:]; r > 0xFFFF {
			high, low := utf16.EncodeRune(r)
			hash, r = 31*hash+uint32(high), low
		}
		hash = 31*hash + uint32(r)
	}
	return hash
}

// A Java string can hold half a surrogate pair, and so can JSON. Here it takes
// the three bytes that UTF-8 would give it.

func appendRune(dst []byte, r rune) []byte {
	if utf16.IsSurrogate(r) {
		return append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
	}
	return utf8.AppendRune(dst, r)
}

func decodeRune(s string) (rune, int) {
	if len(s) >= 3 && s[0] == 0xED && s[1]&0xE0 == 0xA0 && s[2]&0xC0 == 0x80 {
		return 0xD000 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F), 3
	}
	return utf8.DecodeRuneInString(s)
}

// appendJavaText appends text as String.getBytes does, with "?" for half a pair.
func appendJavaText(dst []byte, s string) []byte {
	if utf8.ValidString(s) {
		return append(dst, s...)
	}
	for s != "" {
		r, size := decodeRune(s)
		if s = s[size:]; utf16.IsSurrogate(r) {
			r = '?'
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// appendJavaFloat is Double.toString, or Float.toString for 32 bits.
func appendJavaFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || (size >= 1e-3 && size < 1e7):
		start := len(dst)
		if dst = strconv.AppendFloat(dst, f, 'f', -1, bits); !bytes.ContainsRune(dst[start:], '.') {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	text := strconv.FormatFloat(f, 'e', -1, bits)
	if !strings.Contains(text, ".") {
		text = strconv.FormatFloat(f, 'e', 1, bits)
	}
	digits, exponent, _ := strings.Cut(text, "e")
	power, _ := strconv.ParseInt(exponent, 10, 32)
	return strconv.AppendInt(append(append(dst, digits...), 'E'), power, 10)
}

// appendTo is BigDecimal.toString.
func (d decimal) appendTo(dst []byte) []byte {
	digits, negative := strings.CutPrefix(d.unscaled.String(), "-")
	if negative {
		dst = append(dst, '-')
	}
	whole := len(digits) - d.scale
	switch power := whole - 1; {
	case d.scale == 0:
		return append(dst, digits...)
	case d.scale > 0 && whole > 0:
		return append(dst, digits[:whole]+"."+digits[whole:]...)
	case d.scale > 0 && power >= -6:
		return append(dst, "0."+strings.Repeat("0", -whole)+digits...)
	default:
		if dst = append(dst, digits[0]); len(digits) > 1 {
			dst = append(dst, "."+digits[1:]...)
		}
		if dst = append(dst, 'E'); power > 0 {
			dst = append(dst, '+')
		}
		return strconv.AppendInt(dst, int64(power), 10)
	}
}

// appendToString is Object.toString, except that bytes are base64 where Java
// prints their address.
func appendToString(dst []byte, s *schema, value any) []byte {
	switch v := value.(type) {
	case bool:
		return strconv.AppendBool(dst, v)
	case int64:
		if t, isTime := s.instant(v); isTime {
			return t.UTC().AppendFormat(dst, "Mon Jan 02 15:04:05 MST 2006")
		}
		return strconv.AppendInt(dst, v, 10)
	case float32:
		return appendJavaFloat(dst, float64(v), 32)
	case float64:
		return appendJavaFloat(dst, v, 64)
	case exactNumber:
		return append(dst, v...)
	case decimal:
		return v.appendTo(dst)
	case string:
		return appendJavaText(dst, v)
	case []byte:
		return base64.StdEncoding.AppendEncode(dst, v)
	case []any:
		dst = append(dst, '[')
		for i, item := range v {
			dst = appendToString(separate(dst, i, ", "), s.ofValues(), item)
		}
		return append(dst, ']')
	case hashMap:
		dst = append(dst, '{')
		for i, e := range v {
			dst = appendToString(separate(dst, i, ", "), s.ofKeys(), e.key)
			dst = appendToString(append(dst, '='), s.ofValues(), e.value)
		}
		return append(dst, '}')
	case structure:
		dst = append(dst, "Struct{"...)
		written := 0
		for i, f := range s.fields {
			if v[i] != nil {
				dst = append(appendJavaText(separate(dst, written, ","), f.name), '=')
				dst = appendToString(dst, f.schema, v[i])
				written++
			}
		}
		return append(dst, '}')
	}
	return append(dst, "null"...)
}

// instant returns the java.util.Date that a number of a logical type stands for.
func (s *schema) instant(n int64) (time.Time, bool) {
	switch {
	case s == nil:
	case s.name == logicalDate:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(n)), true
	case s.name == logicalTime || s.name == logicalTimestamp:
		return time.UnixMilli(n), true
	}
	return time.Time{}, false
}

// separate appends the separator before every item but the first.
func separate(dst []byte, index int, separator string) []byte {
	if index == 0 {
		return dst
	}
	return append(dst, separator...)
}
