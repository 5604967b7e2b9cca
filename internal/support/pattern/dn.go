package pattern

import (
	"cmp"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// serialNumber is the certificate's own, not an attribute of its subject.
const serialNumber = "serial"

// dnAttributes are the attributes of a name, from the most specific.
var dnAttributes = []struct{ keywords, oid string }{
	{"SERIALNUMBER", serialNumber},
	{"MAIL", "0.9.2342.19200300.100.1.3"},
	{"E EMAIL EMAILADDRESS", "1.2.840.113549.1.9.1"},
	{"UID USERID", "0.9.2342.19200300.100.1.1"},
	{"CN", "2.5.4.3"},
	{"T TITLE", "2.5.4.12"},
	{"OU", "2.5.4.11"},
	{"DC", "0.9.2342.19200300.100.1.25"},
	{"O", "2.5.4.10"},
	{"STREET", "2.5.4.9"},
	{"L", "2.5.4.7"},
	{"ST SP S", "2.5.4.8"},
	{"PC POSTALCODE", "2.5.4.17"},
	{"C", "2.5.4.6"},
	{"UNSTRUCTUREDNAME", "1.2.840.113549.1.9.2"},
	{"UNSTRUCTUREDADDRESS", "1.2.840.113549.1.9.8"},
	{"DNQ", "2.5.4.46"},
}

// DN is a pattern for distinguished names. The zero value matches every name.
type DN struct {
	Rank string
	// values holds, by OID, a pattern for each occurrence of the attribute.
	values map[string][]*regexp.Regexp
}

var (
	// dnTerm is KEYWORD=value or KEYWORD="value", and its separator.
	dnTerm = regexp.MustCompile(`^\s*(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)+)"|((?:[^,;"\\\s]|\\.)(?:[^,;"\\]|\\.)*?))\s*(?:[,;]\s*|$)`)
	// dnToken is one character of a value, with its backslash if it has one.
	dnToken = regexp.MustCompile(`\\?.`)
)

// ParseDN reads a pattern such as CN=app*, O="Example, Inc.". Letter case does not count.
func ParseDN(text string) (DN, error) {
	if text == "" || text == "*" {
		return DN{}, nil
	}
	dn, ranks := DN{values: map[string][]*regexp.Regexp{}}, make([]string, len(dnAttributes))
	for rest := text; rest != ""; {
		term := dnTerm.FindStringSubmatch(rest)
		if term == nil {
			return DN{}, fmt.Errorf("%.60q is not a name such as CN=app*,O=Example; put a value that holds a comma in double quotes", text)
		}
		rest = rest[len(term[0]):]
		i := slices.IndexFunc(dnAttributes, func(a struct{ keywords, oid string }) bool {
			return slices.Contains(strings.Fields(a.keywords), strings.ToUpper(term[1]))
		})
		if i < 0 {
			return DN{}, fmt.Errorf("%.60q is not an attribute of a distinguished name, as CN, OU, O and C are", term[1])
		}
		oid, value := dnAttributes[i].oid, cmp.Or(term[2], term[3])
		if oid == serialNumber {
			value = strings.TrimLeft(strings.ReplaceAll(value, ":", ""), "0")
		}
		expression, rank := dnValue(value)
		compiled, err := regexp.Compile("(?is)^" + expression + "$")
		if err != nil {
			return DN{}, fmt.Errorf("%.60q is not UTF-8 text", value)
		}
		dn.values[oid], ranks[i] = append(dn.values[oid], compiled), ranks[i]+rank
	}
	dn.Rank = strings.Join(ranks, " ") // A space ranks below any value.
	return dn, nil
}

// dnValue ranks a value without wildcards first, and then by how much of it is spelt out.
func dnValue(value string) (expression, rank string) {
	kind, spelt := rankExact, 0
	expression = dnToken.ReplaceAllStringFunc(value, func(token string) string {
		if token == "*" {
			kind = rankAnyText
			return ".*"
		}
		spelt++
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	return expression, fmt.Sprintf("%c%04d", kind, spelt)
}

// Matches reports whether a parsed certificate's name has every attribute of the
// pattern. Repeated ones, such as OU, pair off in the order in which RFC 2253
// writes them, which is the reverse of the certificate's. serial may be nil.
func (dn DN) Matches(name pkix.Name, serial *big.Int) bool {
	values := map[string][]string{}
	if serial != nil {
		values[serialNumber] = []string{strings.TrimLeft(serial.Text(16), "0")}
	}
	for _, a := range slices.Backward(name.Names) {
		values[a.Type.String()] = append(values[a.Type.String()], fmt.Sprint(a.Value))
	}
	for oid, wanted := range dn.values {
		got := values[oid]
		if len(got) < len(wanted) || !slices.EqualFunc(wanted, got[:len(wanted)], (*regexp.Regexp).MatchString) {
			return false
		}
	}
	return true
}
