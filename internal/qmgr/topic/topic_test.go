package topic

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWildcardsMatchAsInIBMMQ(t *testing.T) {
	for _, test := range []struct {
		pattern     Pattern
		yes, no     string
		fixedPrefix string
	}{
		{ByLevel("a/b"), "a/b", "a a/b/ a/b/c A/b", "a/b"},
		{ByLevel("a/#"), "a a/ a/b a/b/c", "ab b/a", "a"},
		{ByLevel("a/+"), "a/b a/", "a a/b/c", "a"},
		{ByLevel("#/c"), "c a/c a/c/c", "a/c/d", ""},
		{ByLevel("+/b/#/e"), "a/b/e /b/c/d/e", "b/e a/b/c", ""},
		{ByLevel("a#/b+"), "a#/b+", "a/b ax/by", "a#/b+"},
		{ByCharacter("a*c?"), "acé ab/cd", "ac abcde", "a"},
		{ByCharacter("a%*%%%b"), "a*%%b", "ax%%b", "a*%%b"},
	} {
		for want, topics := range map[bool]string{true: test.yes, false: test.no} {
			for topic := range strings.FieldsSeq(topics) {
				if test.pattern.Matches(topic) != want {
					t.Errorf("%v matches %q: got %t", test.pattern.tokens, topic, !want)
				}
			}
		}
		if fixed, _ := test.pattern.Fixed(); fixed != test.fixedPrefix {
			t.Errorf("%v starts with %q, want %q", test.pattern.tokens, fixed, test.fixedPrefix)
		}
	}
}

func TestAncestorsEndWithTheRoot(t *testing.T) {
	for topic, want := range map[string][]string{"a/b/": {"a/b", "a", ""}, "/a": {"/a", ""}, "": {""}} {
		if got := slices.Collect(Ancestors(topic)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", topic, got, want)
		}
	}
}

func FuzzLevelsAgreeWithARegexp(f *testing.F) {
	f.Add("a/#/+/b", "a/x/y/b")
	f.Fuzz(func(t *testing.T, pattern, topic string) {
		if !utf8.ValidString(pattern+" "+topic) || len(pattern) > 100 {
			return
		}
		expression := "(?s)^"
		for level := range strings.SplitSeq(pattern, "/") {
			switch level {
			case "#":
				expression += "(/[^/]*)*"
			case "+":
				expression += "/[^/]*"
			default:
				expression += "/" + regexp.QuoteMeta(level)
			}
		}
		if want := regexp.MustCompile(expression + "$").MatchString("/" + topic); ByLevel(pattern).Matches(topic) != want {
			t.Errorf("%q matches %q: got %t", pattern, topic, !want)
		}
	})
}
