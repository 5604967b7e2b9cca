package conf

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestJAASIsReadAsKafkaReadsIt(t *testing.T) {
	for options, want := range map[string]string{
		`username="u" password="a b;c=d";`:             "a b;c=d",
		`username='u' password='a"b' ; // note`:        `a"b`,
		"/* x */ password = p-1\n username = u;":       "p-1",
		`username="u" password="\"\\\t\101\q//" a=b ;`: "\"\\\tAq//",
	} {
		if user, password, err := jaasLogin(plainModule + options); user != "u" || password != want || err != nil {
			t.Errorf("%s gave %q, %q, %v", options, user, password, err)
		}
	}
}

func TestBadJAASIsRefusedWithoutBeingQuoted(t *testing.T) {
	const login = `username="u" password="` + hidden + `"`
	for text, cause := range map[string]string{
		plainModule + login:                                      "semicolon",
		plainModule + `password="` + hidden + ";":                "closed quotes",
		plainModule + login + "; " + plainModule + login + ";":   "one module",
		plainModule + `password="` + hidden + `";`:               "username",
		plainModule + login + " tokenauth=true;":                 "delegation",
		hidden + " required;":                                    "not supported",
		"com.sun.security.auth.module.Krb5LoginModule required;": "GSSAPI",
	} {
		if _, _, err := jaasLogin(text); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), hidden) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzJAAS(f *testing.F) {
	f.Add(plainModule + `username="u" password='\101'; /* */`)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	f.Fuzz(func(t *testing.T, text string) {
		if user, password, err := jaasLogin(text); err == nil && (user == "" || password == "") {
			t.Errorf("%q was accepted without credentials", text)
		}
		if text == "" || !utf8.ValidString(text) {
			return
		}
		if _, password, err := jaasLogin(plainModule + `username=u password="` + escape.Replace(text) + `";`); password != text {
			t.Errorf("the password %q came back as %q, %v", text, password, err)
		}
	})
}
