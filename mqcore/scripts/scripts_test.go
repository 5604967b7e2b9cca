package scripts

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/goleak"

	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOverTheReplicatedLog(t *testing.T) { logs.Slice(t, TestScripts) }

func TestScripts(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	newSite := logs.For(t)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir: filepath.Join("testdata", folder.Name()), Cmds: scriptCommands(), ContinueOnError: true,
				Setup: func(env *testscript.Env) error { return setUp(env, newSite) },
			})
		})
	}
}

// fields are the result of a command.
type fields map[string]string

// A command returns the product's error. A fault in the script, or a broken
// promise that no reason code describes, ends the script at once.
type command func(*world, *line) (fields, error)

var commands = map[string]command{
	"DEFINE": runMQSC, "ALTER": runMQSC, "DELETE": runMQSC, "CLEAR": runMQSC, "DISPLAY": runMQSC,
	"open": open, "close": closeHandle, "put": put, "publish": publish, "get": get, "browse": browse,
	"holds": holds, "empty": empty, "same": same, "subscribe": subscribe, "unsubscribe": unsubscribe, "opentopic": openTopic, "inquire": inquire,
	"commit": commit, "backout": backout, "connect": connect, "disconnect": disconnect, "deny": deny,
	"status": status, "topic": topic, "logged": logged, "advance": advance,
	"restart": restart, "crash": crash, "interrupt": interrupt, "reset": reset,
}

type worldKey struct{}

func setUp(env *testscript.Env, newSite func(logs.Options) logs.Site) error {
	// The work folder is named after the script.
	w := &world{newSite: newSite, seed: uint64(crc32.ChecksumIEEE([]byte(filepath.Base(env.WorkDir))))}
	env.Values[worldKey{}] = w
	if err := w.create(); err != nil {
		return err
	}
	env.Defer(func() { _ = w.end() })
	return nil
}

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	all := map[string]func(*testscript.TestScript, bool, []string){"await": await}
	for verb := range commands {
		all[verb] = func(ts *testscript.TestScript, negated bool, words []string) {
			ts.Check(runLine(ts, negated, append([]string{verb}, words...)))
		}
	}
	return all
}

// await is for expiry, the one thing that the manager does in its own time.
func await(ts *testscript.TestScript, negated bool, words []string) {
	deadline := time.Now().Add(30 * time.Second)
	for range time.Tick(10 * time.Millisecond) {
		if err := runLine(ts, negated, words); err == nil || time.Now().After(deadline) {
			ts.Check(err)
			return
		}
	}
}

// runLine returns how the outcome differs from what the line expects.
func runLine(ts *testscript.TestScript, negated bool, words []string) error {
	if negated {
		return errors.New(`write "=> REASON" after the command, not "!" before it`)
	}
	w := ts.Value(worldKey{}).(*world)
	w.TestScript = ts
	l := parseLine(ts, words)
	if len(l.expected) > 0 {
		if reason, err := strconv.Atoi(l.expected[0]); err == nil {
			return w.expectFailure(l, message.Reason(reason), l.expected[1:])
		}
	}
	result, err := w.run(l)
	if err != nil {
		return err
	}
	if l.name != "" {
		w.results[l.name] = result
		for field, value := range result {
			ts.Setenv(l.name+"."+field, value)
		}
	}
	return result.check(l.expected)
}

func (w *world) run(l *line) (fields, error) {
	result, err := commands[l.verb](w, l)
	if len(l.words) > 0 {
		w.Fatalf("%s does not take %q", l.verb, l.words)
	}
	return result, err
}

func (w *world) expectFailure(l *line, reason message.Reason, mentions []string) error {
	before := w.definitions()
	_, err := w.run(l)
	if err == nil {
		return fmt.Errorf("it succeeded, want %w", reason)
	}
	if message.ReasonOf(err) != reason {
		return fmt.Errorf("got %w, want %w", err, reason)
	}
	for _, mention := range mentions {
		// Whole names only, so that COPY.ALIAS does not pass for COPY.
		if !regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(mention) + `\.?($|[^\w.])`).MatchString(err.Error()) {
			return fmt.Errorf("%q is not named in: %w", mention, err)
		}
	}
	return before.differences(w.definitions())
}

func (f fields) check(expected []string) error {
	var faults []error
	for _, word := range expected {
		name, want, found := strings.Cut(word, "=")
		if !found {
			name, want = "Body", word
		}
		name, negated := strings.CutSuffix(name, "!")
		got, exists := f[name]
		if !exists {
			return fmt.Errorf("there is no %s in %v", name, f)
		}
		if (got == spell(name, want)) == negated {
			faults = append(faults, fmt.Errorf("%s is %.200q, want %s", name, got, word))
		}
	}
	return errors.Join(faults...)
}

func (f fields) differences(other fields) (changes []string) {
	either := maps.Clone(f)
	maps.Copy(either, other)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if f[name] != other[name] {
			changes = append(changes, fmt.Sprintf("%s %.60q, then %.60q;", name, f[name], other[name]))
		}
	}
	return changes
}

// line is a command's words, which the command uses up.
type line struct {
	script     *testscript.TestScript
	verb, name string
	words      []string
	expected   []string
}

func parseLine(ts *testscript.TestScript, words []string) *line {
	l := &line{script: ts, verb: words[0], words: slices.Clone(words[1:])}
	if i := slices.Index(l.words, "=>"); i >= 0 {
		l.words, l.expected = l.words[:i], l.words[i+1:]
	}
	if i := len(l.words) - 2; i >= 0 && l.words[i] == "as" {
		l.words, l.name = l.words[:i], l.words[i+1]
	}
	return l
}

func (l *line) next() string {
	if len(l.words) == 0 {
		l.script.Fatalf("%s needs more words", l.verb)
	}
	word := l.words[0]
	l.words = l.words[1:]
	return word
}

func (l *line) rest() (words []string) {
	words, l.words = l.words, nil
	return words
}

func (l *line) flag(name string) bool {
	before := len(l.words)
	l.words = slices.DeleteFunc(l.words, func(word string) bool { return word == name })
	return len(l.words) < before
}

func (l *line) option(name string) string {
	for i, word := range l.words {
		if value, found := strings.CutPrefix(word, name+"="); found {
			l.words = slices.Delete(l.words, i, i+1)
			return value
		}
	}
	return ""
}
