// Package secret holds passwords, tokens and keys in settings.
//
// A secret setting x is a pair of fields: x, a Value, and xFile, the path of a
// file that holds it. A package with exported settings gives Value a public
// alias, so that other modules can name it.
package secret

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const hidden = "[hidden]"

// Value is text that fmt, slog, JSON and YAML all write as "[hidden]".
// Converting it to a string reveals it.
type Value string

// Format hides the value from every verb of fmt.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, hidden) }

// MarshalText hides the value from encoders and loggers.
func (Value) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Setting is a secret as it was configured: in place, in a file, or not at all.
type Setting struct {
	// Name is the setting's name in messages, such as "sasl.password".
	Name  string
	Value Value
	File  string
}

// IsSet reports whether either form was given.
func (s Setting) IsSet() bool { return s.Value != "" || s.File != "" }

// Read returns the secret, or "" if it is not set. A file is read at each call,
// so a rotated secret needs no restart. The byte order mark and the trailing
// white space that editors add are not part of it.
func (s Setting) Read() (string, error) {
	if s.File == "" {
		return string(s.Value), nil
	}
	if s.Value != "" {
		return "", fmt.Errorf("%s and %[1]sFile are both set; keep one", s.Name)
	}
	data, err := os.ReadFile(s.File)
	if err != nil {
		return "", fmt.Errorf("%sFile: %w", s.Name, err)
	}
	text := strings.TrimRight(strings.TrimPrefix(string(data), "\uFEFF"), " \t\r\n")
	switch {
	case text == "":
		return "", fmt.Errorf("%sFile: %s is empty", s.Name, s.File)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%sFile: %s is binary or UTF-16; save it as UTF-8 text", s.Name, s.File)
	}
	return text, nil
}

// Require is Read for a secret that must be set.
func (s Setting) Require() (string, error) {
	if !s.IsSet() {
		return "", fmt.Errorf("%s is missing; set it or %[1]sFile", s.Name)
	}
	return s.Read()
}
