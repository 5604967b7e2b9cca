package envelope

import (
	"maps"
	"regexp"
	"testing"

	"mqbridge/mqcore/message"
)

func TestEscapedHeadersCannotBeForgedByAProperty(t *testing.T) {
	r := &message.Record{ID: "1", Message: *message.NewText("")}
	r.Properties = []message.Property{
		{Name: "plain", Value: "two words, a+b"},
		{Name: "größe", Value: " 50% "},
		{Name: "a:b\r\nMQ-Id", Value: "x\r\nMQ-Id: 2"},
		{Name: "MQ-Id", Value: "3"},
	}
	got := maps.Collect(EscapedHeaders(r, Options{Set: IDs}))
	for name, want := range map[string]string{
		"MQ-Id": "1", "plain": "two words, a+b", "gr%C3%B6%C3%9Fe": "%2050%25%20", "a%3Ab%0D%0AMQ-Id": "x%0D%0AMQ-Id: 2", "MQ-Usr-MQ-Id": "3",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}

func FuzzEscapingIsSafeAndReversible(f *testing.F) {
	for _, seed := range []string{"", " ", "%41", "a b+c", "\t\x00\x7f\xff", "€\r\n"} {
		f.Add(seed)
	}
	name, value := regexp.MustCompile(`^[\w.%-]*$`), regexp.MustCompile(`^([!-~]([ -~]*[!-~])?)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		for safe, escaped := range map[*regexp.Regexp]string{name: EscapeName(text), value: EscapeValue(text)} {
			if back, err := Unescape(escaped); back != text || err != nil || !safe.MatchString(escaped) {
				t.Errorf("%q became %q, and then %q (%v)", text, escaped, back, err)
			}
		}
	})
}
