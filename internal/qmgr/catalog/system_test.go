package catalog

import (
	"strings"
	"testing"
)

func TestEverySystemObjectIsValidAndCanonical(t *testing.T) {
	for _, o := range SystemObjects() {
		if err := CheckName(o.Type, o.Name); err != nil {
			t.Error(err)
		}
		applied, err := Apply(o.Type, nil, o.Attributes)
		for keyword, value := range o.Attributes {
			if err != nil || applied[keyword] != value {
				t.Errorf("%s: %s(%s) became %q, %v", o.Name, keyword, value, applied[keyword], err)
			}
		}
	}
}

func TestAChannelInheritsFromTheDefaultOfItsType(t *testing.T) {
	if got := DefaultObject(Channel, attrs{"chltype": "svrconn"}); got != "SYSTEM.DEF.SVRCONN" {
		t.Errorf("got %q", got)
	}
}

func TestAChannelHasOnlyTheAttributesOfItsType(t *testing.T) {
	_, err := Apply(Channel, nil, attrs{"CHLTYPE": "SVRCONN", "XMITQ": "X"})
	if err == nil || !strings.Contains(err.Error(), "XMITQ does not go with CHLTYPE(SVRCONN)") {
		t.Errorf("got %v", err)
	}
	got, err := Apply(Channel, attrs{"CHLTYPE": "SDR", "XMITQ": "X"}, attrs{"CHLTYPE": "SVRCONN"})
	if err != nil || got["XMITQ"] != "" {
		t.Errorf("inherited XMITQ(%s), %v", got["XMITQ"], err)
	}
}

func TestRecordsThatDifferInAKeyHaveDifferentNames(t *testing.T) {
	seen := map[string]bool{}
	for _, record := range []attrs{
		{"CLNTUSER": "a", "ADDRESS": "b"}, {"CLNTUSER": "a') ADDRESS('b"}, {"CLNTUSER": "a\tb"}, {"CLNTUSER": `a\tb`},
	} {
		name := RecordName(ChlAuth, record)
		if err := CheckName(ChlAuth, name); err != nil || seen[name] {
			t.Errorf("%q: seen %t, %v", name, seen[name], err)
		}
		seen[name] = true
	}
}
