package envelope

import (
	"iter"
	"net/url"
	"strings"

	"mqbridge/mqcore/message"
)

// EscapedHeaders is Headers for a protocol whose headers are lines of text, such
// as HTTP and NATS. What such a line cannot carry unchanged is percent-encoded,
// so no name or value can end its line or begin another header.
func EscapedHeaders(r *message.Record, o Options) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for name, value := range Headers(r, o) {
			if !yield(EscapeName(name), EscapeValue(value)) {
				return
			}
		}
	}
}

// EscapeName percent-encodes every byte but ASCII letters, digits, '-', '.' and '_'.
func EscapeName(name string) string {
	return escape(name, func(i int) bool {
		c := name[i]
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_'
	})
}

// EscapeValue percent-encodes '%', every byte that is not printable ASCII, and a
// space at either end, which a receiver would trim.
func EscapeValue(value string) string {
	return escape(value, func(i int) bool {
		c := value[i]
		return ' ' < c && c <= '~' && c != '%' || c == ' ' && 0 < i && i < len(value)-1
	})
}

// Unescape undoes EscapeName and EscapeValue.
func Unescape(text string) (string, error) { return url.PathUnescape(text) }

func escape(text string, plain func(i int) bool) string {
	const digits = "0123456789ABCDEF"
	var escaped strings.Builder
	copied := 0
	for i := range len(text) {
		if !plain(i) {
			escaped.WriteString(text[copied:i])
			escaped.Write([]byte{'%', digits[text[i]>>4], digits[text[i]&0xf]})
			copied = i + 1
		}
	}
	if copied == 0 {
		return text
	}
	return escaped.String() + text[copied:]
}
