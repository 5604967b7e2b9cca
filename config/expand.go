package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// References to variables are swapped for numbered marks before the YAML is
// parsed, and filled in afterwards. So one may stand unquoted inside [ ] or { },
// one in a comment needs no value, and no value is ever read as YAML.
var (
	reference    = regexp.MustCompile(`\$?\$\{[^{}\n]*\}`)
	mark         = regexp.MustCompile("\uE000[0-9]+\uE001")
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

type references []string

func (refs *references) hide(text string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		*refs = append(*refs, ref)
		return fmt.Sprintf("\uE000%d\uE001", len(*refs)-1)
	})
}

// fill replaces each mark in text with what value makes of its reference.
func (refs references) fill(text string, value func(ref string) string) string {
	return mark.ReplaceAllStringFunc(text, func(m string) string {
		i, err := strconv.Atoi(strings.Trim(m, "\uE000\uE001"))
		if err != nil || i >= len(refs) {
			return m
		}
		return value(refs[i])
	})
}

// resolve gives the value of ${NAME} or ${NAME:-default}. $${NAME} is the text ${NAME}.
func (e environment) resolve(ref string) (string, error) {
	if strings.HasPrefix(ref, "$$") {
		return ref[1:], nil
	}
	name, fallback, hasFallback := strings.Cut(ref[2:len(ref)-1], ":-")
	if !variableName.MatchString(name) {
		return "", errors.New("a variable is written ${NAME} or ${NAME:-default}; write $${ for a plain ${")
	}
	e.used[name] = true
	value, set := e.values[name]
	switch {
	case value == "" && hasFallback:
		return fallback, nil
	case !set:
		return "", fmt.Errorf("the variable %s is not set; set it, or write ${%[1]s:-default}", name)
	}
	return value, nil
}
