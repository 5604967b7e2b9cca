package conf

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
)

// parseConnectProperties reads a worker's or a connector's file, which Connect takes for ISO 8859-1.
func parseConnectProperties(data []byte) (File, error) {
	text, err := decode(data, charmap.ISO8859_1.NewDecoder())
	if err != nil {
		return File{}, err
	}
	f, err := parseProperties(text)
	for number, line := range logicalLines(text) {
		if looksLikeUTF8(line) {
			f.Warnings = append(f.Warnings, fmt.Sprintf(`line %d looks like UTF-8 but is read as ISO 8859-1, as Kafka Connect reads it; write \uXXXX for what is not ASCII`, number))
		}
	}
	return f, err
}

func looksLikeUTF8(line string) bool {
	saved, err := charmap.ISO8859_1.NewEncoder().String(line)
	return err == nil && saved != line && utf8.ValidString(saved)
}

// parseProperties hands the library one entry at a time, because it reports
// neither lines nor repeated keys. Its errors may quote a secret, so they are dropped.
func parseProperties(text string) (File, error) {
	f := newFile()
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	for number, line := range logicalLines(text) {
		if strings.ContainsRune(line, 0) {
			return File{}, fmt.Errorf("line %d holds a zero byte; save the file as plain text, not as UTF-16", number)
		}
		if line[0] == '=' || line[0] == ':' {
			return File{}, fmt.Errorf("line %d has a value but no key; add the key, or end the line before with a backslash", number)
		}
		entry, err := loader.LoadBytes([]byte(joinSurrogates(line) + "\n"))
		if err != nil {
			return File{}, fmt.Errorf(`line %d has a \u without four hex digits after it; write a backslash as \\`, number)
		}
		for name, value := range entry.Map() {
			f.set(name, value, number)
		}
	}
	return f, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// logicalLines yields each entry, with its continuations joined, and the line on which it starts.
func logicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var entry strings.Builder
		number, start := 0, 0
		for line := range strings.SplitSeq(lineEnds.Replace(text)+"\n", "\n") {
			number++
			line = strings.TrimLeft(line, " \t\f")
			if entry.Len() == 0 {
				if line == "" || line[0] == '#' || line[0] == '!' {
					continue
				}
				start = number
			}
			if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
				entry.WriteString(line[:len(line)-1])
				continue
			}
			if !yield(start, entry.String()+line) {
				return
			}
			entry.Reset()
		}
	}
}

var surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

// joinSurrogates decodes the pairs of escapes that the library would turn into two invalid characters.
func joinSurrogates(line string) string {
	return surrogatePair.ReplaceAllStringFunc(line, func(match string) string {
		if match == `\\` {
			return match
		}
		first, _ := strconv.ParseUint(match[2:6], 16, 16)
		second, _ := strconv.ParseUint(match[8:], 16, 16)
		return string(utf16.DecodeRune(rune(first), rune(second)))
	})
}
