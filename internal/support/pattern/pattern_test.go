package pattern

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"net/netip"
	"strings"
	"testing"
)

// expect takes subjects separated by spaces. Those that must not match start with !.
func expect(t *testing.T, pattern, subjects string, matches func(string) bool) {
	t.Helper()
	for subject := range strings.FieldsSeq(subjects) {
		if subject, negated := strings.CutPrefix(subject, "!"); matches(subject) == negated {
			t.Errorf("%s matches %s: %t", pattern, subject, negated)
		}
	}
}

func TestProfilesMatchByTheirParts(t *testing.T) {
	for profile, names := range map[string]string{
		"A.B":    "A.B !A.b !A.BC !AxB",
		"A.?":    "A.B !A. !A.BC",
		"A.*":    "A.B A.BC !A !A.B.C",
		"A.B*.C": "A.B.C A.BX.C !A.B.X.C",
		"A.**":   "A A.B A.B.C !AB",
		"**.C":   "C A.C A.B.C !A.BC",
		"A.**.C": "A.C A.B.B.C !A.B",
		"*":      "A !A.B",
		"**":     "A A.B/C",
	} {
		expect(t, profile, names, Profile(profile).Matches)
	}
	expect(t, "A*.C", "A.C AB.B.C !A.CD !BA.C", Channel("A*.C").Matches)
}

func TestAddressesMatch(t *testing.T) {
	for text, addresses := range map[string]string{
		"*":              "192.0.2.1 ::1",
		"192.0.2.1":      "192.0.2.1 ::ffff:192.0.2.1 !192.0.2.10",
		"192.*":          "192.0.2.1 !198.51.100.1 !c000::1",
		"192.*.1":        "192.0.2.1 !192.0.1.2",
		"192.0.2.5-24":   "192.0.2.5 192.0.2.24 !192.0.2.4 !192.0.2.25",
		"192.0.2.128/25": "192.0.2.128 192.0.2.255 !192.0.2.127",
		"2001:DB8:*":     "2001:db8::1 2001:db8:1::1 !2001:db9::1",
		"2001:db8::a-f":  "2001:db8::c !2001:db8::1",
		"2001:db8::/32":  "2001:db8:5::1 !2001:db9::",
		"::1":            "::1 !127.0.0.1",
		"localhost":      "::1 127.0.0.1 !192.0.2.1",
		"*.example.com":  "!192.0.2.1",
	} {
		a, err := ParseAddress(text)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, text, addresses, func(s string) bool { return a.Matches(netip.MustParseAddr(s)) })
	}
}

func TestDistinguishedNamesMatch(t *testing.T) {
	var name pkix.Name
	for _, a := range []struct {
		id    int
		value string
	}{{10, "Example, Inc."}, {11, "Sales"}, {11, "East"}, {3, "app1"}} {
		name.Names = append(name.Names, pkix.AttributeTypeAndValue{Type: asn1.ObjectIdentifier{2, 5, 4, a.id}, Value: a.value})
	}
	for text, want := range map[string]bool{
		"CN=app1": true, "cn = APP* ": true, "CN=*": true, "CN=app": false, `CN=app\*`: false, "CN=app1,C=*": false,
		`O="Example, Inc."; CN=*1`: true, `O=Example\, Inc.`: true, "O=Example": false,
		"OU=East,OU=Sales": true, "OU=*,OU=Sales": true, "OU=Sales": false, "OU=*,OU=*,OU=*": false,
		"SERIALNUMBER=0A:FF": true, "SERIALNUMBER=0A:FE": false,
	} {
		if dn, err := ParseDN(text); err != nil || dn.Matches(name, big.NewInt(0xaff)) != want {
			t.Errorf("%s: want %t; %v", text, want, err)
		}
	}
}

func TestTheMoreSpecificPatternRanksHigher(t *testing.T) {
	descending := func(patterns string, rank func(string) string) {
		all := strings.Fields(patterns)
		for i := 1; i < len(all); i++ {
			if rank(all[i-1]) <= rank(all[i]) {
				t.Errorf("%s does not outrank %s", all[i-1], all[i])
			}
		}
	}
	descending("AB.CD AB.CD.** AB.C? AB.C* AB.*.** AB.** A*.CD **.CD **", func(s string) string { return Profile(s).Rank })
	descending("AB AB* A*B A* *B *", func(s string) string { return Channel(s).Rank })
	descending("192.0.2.6 192.0.2.5-7 192.0.2.* 192.*.6 192.* *", func(s string) string { a, _ := ParseAddress(s); return a.Rank })
	descending("CN=app,O=x CN=app CN=app* CN=a*,O=x CN=* OU=a,OU=b OU=a O=x C=GB", func(s string) string { dn, _ := ParseDN(s); return dn.Rank })
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, text := range []string{"192.0.2", "192.0.2.256", "192.0.2.9-1", "192.0.2.1*", "1.2.3.4.5", "1::2::3", "192.0.2.0/33"} {
		if _, err := ParseAddress(text); err == nil {
			t.Errorf("accepted %s", text)
		}
	}
	for _, text := range []string{"app", "CN=", "XX=a", "O=Example, Inc.", `CN="a`} {
		if _, err := ParseDN(text); err == nil {
			t.Errorf("accepted %s", text)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	for _, seed := range []string{"A.**.?*", "192.*.1-5", "2001:db8::*", "::/3", `CN=a*, O="b,\"c"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.ContainsAny(text, "*?") && (!Profile(text).Matches(text) || !Channel(text).Matches(text)) {
			t.Error("a plain name does not match itself")
		}
		Profile(text).Matches("A.B")
		a, err := ParseAddress(text)
		if addr, notAddr := netip.ParseAddr(text); notAddr == nil && err == nil && !addr.Is4In6() && !a.Matches(addr) {
			t.Error("an address does not match itself")
		}
		if dn, err := ParseDN(text); err == nil && text != "" && text != "*" && dn.Matches(pkix.Name{}, nil) {
			t.Error("a pattern matches an empty name")
		}
	})
}
