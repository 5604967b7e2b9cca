package mqsc

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	encoding "golang.org/x/text/encoding/unicode"

	"mqbridge/internal/qmgr/catalog"
)

func texts(statements []Statement) []string {
	var result []string
	for _, s := range statements {
		result = append(result, s.Text)
	}
	return result
}

func TestLinesJoinIntoCommands(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"plus continues at the first non-blank":   {"A B+  \n   C", []string{"A BC"}},
		"minus continues at column 1":             {"A('b-\n  c')", []string{"A('b  c')"}},
		"a comment inside a command may end in +": {"A +\n*  ALTDATE(x) +\n* it's\n  B", []string{"A B"}},
		"a comment never continues":               {"* A +\nB", []string{"B"}},
		"an indented comment":                     {"  * x\nA +\n  * y\nB", []string{"A B"}},
		"an indented asterisk inside a value":     {"A(B+\n  *)", []string{"A(B*)"}},
		"a blank line ends a continued command":   {"A +\n\nDEF B", []string{"A", "DEF B"}},
		"a semicolon ends a command":              {"A; B ; * why\nC;", []string{"A", "B", "C"}},
		"a quoted semicolon does not":             {"A('b;+\n''c;')", []string{"A('b;''c;')"}},
		"an insert is no continuation":            {"A(+QMNAME+)\nB", []string{"A(+QMNAME+)", "B"}},
		"an open quote spoils only its own line":  {"A('b\nC; D", []string{"A('b", "C", "D"}},
		"END ends the script":                     {"A\n end \nB", []string{"A"}},
		"so do EXIT and QUIT":                     {"A; quit; B", []string{"A"}},
	} {
		if got := texts(must(Split(strings.NewReader(c.script)))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

const cleanScript = `* Orders
DEFINE QLOCAL(ORDERS) +
* the copy
  STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP) DESCR('café')

ALTER QMGR MAXUMSGS(5)
`

func TestScriptsAsPeopleSaveThemMeanTheSame(t *testing.T) {
	type meaning struct {
		line    int
		command *Command
	}
	read := func(script string) (meanings []meaning) {
		for _, s := range must(Split(strings.NewReader(script))) {
			meanings = append(meanings, meaning{s.Line, must(s.Parse())})
		}
		return meanings
	}
	want := read(cleanScript)
	for name, script := range map[string]string{
		"CRLF":             strings.ReplaceAll(cleanScript, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(cleanScript, "\n", "\r"),
		"BOM":              "\uFEFF" + cleanScript,
		"UTF-16":           must(encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder().String(cleanScript)),
		"tabs":             strings.ReplaceAll(cleanScript, " ", "\t"),
		"no-break spaces":  strings.ReplaceAll(cleanScript, " ", "\u00A0"),
		"trailing blanks":  strings.ReplaceAll(cleanScript, "\n", " \t\n"),
		"lower case":       strings.ToLower(cleanScript),
		"no final newline": strings.TrimSpace(cleanScript),
		"Latin-1 comment":  strings.Replace(cleanScript, "Orders", "Ordres re\xe7us", 1),
	} {
		if got := read(script); len(got) != 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ repeated, want string }{
		"line":                      {"xxxxxxxx", "line 2: a line or command may be at most 64 KiB"},
		"command":                   {"DESCR +\n", "line 2: a line or command may be at most 64 KiB"},
		"comments inside a command": {"A +\n" + strings.Repeat("* x\n", 20_000), "line 2: a line or command may be at most 64 KiB"},
		"script":                    {strings.Repeat("*", 4000) + "\n", "larger than 64 MiB"},
	} {
		_, err := Split(io.MultiReader(strings.NewReader("PING QMGR\n"), &endless{text: c.repeated}))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAFolderIsReadInOrderOfName(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"20-b.MQSC", "10-a.mqsc", "._10-a.mqsc", "qm.ini"} {
		check(os.WriteFile(filepath.Join(dir, name), []byte("PING QMGR"), 0o600))
	}
	var got []string
	for _, script := range must(Load(dir)) {
		got = append(got, filepath.Base(script.Name))
	}
	if want := []string{"10-a.mqsc", "20-b.MQSC"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if scripts := must(Load(filepath.Join(dir, "qm.ini"))); len(scripts) != 1 {
		t.Errorf("a file named outright gave %v", scripts)
	}
	if _, err := Load(filepath.Join(dir, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing script gave %v", err)
	}
}

func FuzzScript(f *testing.F) {
	f.Add(cleanScript)
	f.Add("dis q(a*) where(descr lk 'it''s*') all; def ql('a') like(b) noshare -\r\n custom('CAPEXPRY(5)')\nend")
	f.Add("ALTER QMGR SUITEB(128_BIT,192_BIT) FORCE\nDELETE QL(A) PURGE IGNSTATE(YES) +")
	f.Add("def chl(a.+qmname+) chltype(sdr) msgexit('a(b)',c) password('x')\nstop lstr(l) ignstate(yes)\ndis qs(a) type(handle)")
	f.Add("set chlauth(*) type(blockuser) userlist(a,'b') action(remove)\nset authrec objtype(qmgr) group(g) authadd(all)")
	f.Add("def sub('a b') destcorl(0a) topicstr('#')\ndis chlauth('*') match(all) type(usermap)\ndis tpstatus('') type(sub)")
	f.Fuzz(func(t *testing.T, script string) {
		statements, _ := Split(strings.NewReader(script))
		for _, s := range statements {
			s.isVital()
			c, err := s.Parse()
			if syntax, ok := errors.AsType[*SyntaxError](err); ok {
				if syntax.Line < s.Line || syntax.Line >= s.Line+len(s.Source) {
					t.Fatalf("the error is on line %d, outside %+v", syntax.Line, s)
				}
			} else if err != nil {
				t.Fatalf("%q: unexpected error %v", s.Text, err)
			}
			if err != nil {
				continue
			}
			if again, err := Parse(s.written()); err != nil || !reflect.DeepEqual(again, c) {
				t.Fatalf("%q means %+v in its script, but %+v, %v alone", s.Source, c, again, err)
			}
			if !c.form.sets {
				continue
			}
			if again, err := Parse(c.String()); err != nil || !maps.Equal(again.Attributes, c.Attributes) || again.Name != c.Name {
				t.Fatalf("%q is written %q, which means %+v, %v", s.Text, c, again, err)
			}
			want := catalog.Defaults(c.Type)
			maps.Copy(want, c.Attributes)
			if got, err := catalog.Apply(c.Type, nil, c.Attributes); err != nil || !maps.Equal(got, want) {
				t.Fatalf("%q: attributes %v are not canonical: %v", s.Text, c.Attributes, err)
			}
		}
	})
}
