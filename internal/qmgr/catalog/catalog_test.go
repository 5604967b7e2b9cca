package catalog

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
)

type attrs = map[string]string

func TestEveryDefaultIsCanonicalAndEveryKeywordUnique(t *testing.T) {
	for _, info := range Types() {
		seen := map[string]bool{}
		for _, a := range Attributes(info.Type) {
			for _, keyword := range append([]string{a.Name}, a.Synonyms...) {
				if seen[keyword] {
					t.Errorf("%s has %s twice", info.Type, keyword)
				}
				seen[keyword] = true
			}
			if got, err := a.Canonical(a.Default); !a.ReadOnly && a.Name != info.Variant && (err != nil || got != a.Default) {
				t.Errorf("%s %s: the default %q becomes %q, %v", info.Type, a.Name, a.Default, got, err)
			}
		}
	}
}

func TestApplyMakesValuesCanonicalAndLeavesItsArgumentsAlone(t *testing.T) {
	base := attrs{"DESCR": "kept"}
	got, err := Apply(QLocal, base, attrs{"maxdepth": " 007 ", "STRMQOS": "mustdup", "STREAMQ": "Copy  ", "BOQNAME": " ", "SHARE": "no"})
	want := Defaults(QLocal)
	maps.Copy(want, attrs{"DESCR": "kept", "MAXDEPTH": "7", "STRMQOS": "MUSTDUP", "STREAMQ": "Copy", "SHARE": "NO"})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
	if len(base) != 1 {
		t.Errorf("base became %v", base)
	}
}

func TestApplyRefusesBadChanges(t *testing.T) {
	for want, changes := range map[string]attrs{
		"0 to 999999999":     {"MAXDEPTH": "-1"},
		"0 to 104857600":     {"MAXMSGL": "104857601"},
		"or NOLIMIT":         {"CAPEXPRY": "0"},
		`NOLIMIT, not "ten"`: {"CUSTOM": "CAPEXPRY(ten)"},
		"set twice":          {"CUSTOM": "CAPEXPRY(5)", "CAPEXPRY": "6"},
		"BESTEF or MUSTDUP":  {"STRMQOS": "ALWAYS"},
		"at most 64 bytes":   {"DESCR": strings.Repeat("é", 33)},
		"control characters": {"DESCR": "two\nlines"},
		"not UTF-8":          {"DESCR": "caf\xe9"},
		"may hold only":      {"STREAMQ": "A-B"},
		"read-only":          {"CURDEPTH": "0"},
		"no attribute":       {"MAXHANDS": "1"},
		"given twice":        {"PUT": "ENABLED", "put": "DISABLED"},
	} {
		_, err := Apply(QLocal, nil, changes)
		if !errors.Is(err, message.ReasonAttrValueError) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", changes, err, want)
		}
	}
}

func TestSecretsAreNotKept(t *testing.T) {
	got, err := Apply(QMgr, nil, attrs{"KEYRPWD": "hunter2"})
	if err != nil || got["KEYRPWD"] != masked {
		t.Errorf("got %q, %v", got["KEYRPWD"], err)
	}
}

func TestCapExpiryReadsBothSpellings(t *testing.T) {
	for _, c := range []struct {
		changes attrs
		want    int32
	}{
		{nil, -1},
		{attrs{"CAPEXPRY": "600"}, 600},
		{attrs{"CUSTOM": "CAPEXPRY(50)"}, 50},
		{attrs{"CUSTOM": "OTHER(1) capexpry ( 7 )"}, 7},
		{attrs{"CUSTOM": "CAPEXPRY(NOLIMIT)"}, -1},
		{attrs{"CUSTOM": "NOTCAPEXPRY(3)", "CAPEXPRY": "9"}, 9},
	} {
		definition, err := Apply(QLocal, nil, c.changes)
		if got := CapExpiry(definition); err != nil || got != c.want {
			t.Errorf("%v: got %d, %v, want %d", c.changes, got, err, c.want)
		}
	}
}

func TestNamesFollowIBMsRules(t *testing.T) {
	for name, valid := range map[string]bool{
		"a.B/9_%": true, strings.Repeat("Q", 48): true, strings.Repeat("Q", 49): false,
		"": false, "A B": false, "A-B": false, "A*": false, "É": false,
	} {
		if err := CheckName(QLocal, name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
