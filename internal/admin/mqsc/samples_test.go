package mqsc

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var unquotedUsers = regexp.MustCompile(`(clntuser|group|mcauser|principal|subuser|userlist) *\([^')]*\)`)

// lowerCase folds what is not quoted, except for the names of users, whose letter case counts.
func lowerCase(script string) string {
	var folded strings.Builder
	for line := range strings.Lines(script) {
		parts := strings.Split(line, "'")
		for i := 0; i < len(parts); i += 2 {
			parts[i] = unquotedUsers.ReplaceAllStringFunc(strings.ToLower(parts[i]), strings.ToUpper)
		}
		folded.WriteString(strings.Join(parts, "'"))
	}
	return folded.String()
}

// Real scripts belong to others, so they are kept outside the repository: in MQSC_SAMPLES, or in a folder beside it.
func TestRealScriptsRunHoweverTheyAreSaved(t *testing.T) {
	dir := os.Getenv("MQSC_SAMPLES")
	if dir == "" {
		dir = "../../../../shared/samples/mqsc"
	}
	files := must(filepath.Glob(filepath.Join(dir, "*.mqsc")))
	if len(files) == 0 {
		t.Skip("set MQSC_SAMPLES to a folder of scripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			clean := strings.ReplaceAll(string(must(os.ReadFile(file))), "\r", "")
			b := newBench(t)
			for _, failed := range b.load(clean) {
				// IBM MQ too refuses to touch an object that the script expects somebody else to have defined.
				c, err := Parse(failed.Text[len(failed.Text)-1])
				if err != nil || failed.Reason != message.ReasonUnknownObjectName || c.Verb == "DEFINE" || strings.HasPrefix(c.Name, "SYSTEM.") {
					t.Error(failed.Text)
				}
			}
			want := generatedID.ReplaceAllString(checkRebuilds(t, b), "")
			for name, script := range map[string]string{
				"CRLF and a BOM":            "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
				"tabs and no final newline": strings.TrimSpace(strings.ReplaceAll(clean, ") ", ")\t")),
				"lower case":                lowerCase(clean),
			} {
				other := newBench(t)
				other.load(script)
				if got := generatedID.ReplaceAllString(other.dump(), ""); got != want {
					t.Errorf("with %s:\n%s\nwant:\n%s", name, got, want)
				}
			}
		})
	}
}

func TestACommandEventHoldsTheCommandButNoSecret(t *testing.T) {
	b := newBench(t)
	b.load("ALTER QMGR CMDEV(NODISPLAY)\nDISPLAY QMGR\nDELETE QLOCAL(ABSENT)\ndef chl(c) chltype(sdr) password('hunter2')")
	events := must(b.app.Open("SYSTEM.ADMIN.COMMAND.EVENT", mqcore.OpenOptions{Input: true}))
	for _, want := range []string{"ALTER QMGR CMDEV(NODISPLAY)", "DEFINE CHANNEL('C') CHLTYPE(SDR) PASSWORD('********')"} {
		if event := must(events.Get(t.Context(), mqcore.GetOptions{})); !bytes.Contains(event.Body, []byte(want)) {
			t.Errorf("got %q, want %q", event.Body, want)
		}
	}
}

func TestEveryGroupNamesAttributesOfItsType(t *testing.T) {
	for key, keywords := range groups {
		for keyword := range strings.FieldsSeq(keywords) {
			if _, _, ok := findParameter(displayable(key[0]), keyword); !ok {
				t.Errorf("%v names %s", key, keyword)
			}
		}
	}
}
