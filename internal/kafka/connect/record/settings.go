package record

import (
	"fmt"
	"strings"
)

type problemList []Problem

func (l *problemList) add(key, format string, args ...any) {
	*l = append(*l, Problem{Key: key, Text: fmt.Sprintf(format, args...)})
}

// settings are those of one converter or transform.
type settings struct {
	prefix   string
	props    map[string]string
	problems *problemList
}

func (s settings) refuse(name, format string, args ...any) {
	s.problems.add(s.prefix+name, format, args...)
}

// oneOf returns the choice that the setting names in any letter case, or else the first.
func (s settings) oneOf(name string, choices ...string) string {
	value, isSet := s.props[name]
	for _, choice := range choices {
		if !isSet || strings.EqualFold(strings.TrimSpace(value), choice) {
			return choice
		}
	}
	s.refuse(name, "this value is not supported; use %s", strings.Join(choices, " or "))
	return choices[0]
}

// enabled reads a switch that is on by default.
func (s settings) enabled(name string) bool { return s.oneOf(name, "true", "false") == "true" }

func (s settings) required(name string) string {
	value := strings.TrimSpace(s.props[name])
	if value == "" {
		s.refuse(name, "is required")
	}
	return value
}
