package ibmclient

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbridge/testenv"
)

// JVM runs the scenarios of a Program, one at a time. harness/Runner.java
// describes the lines that pass between them. A JVM that has ended, by Kill or
// at a scenario's time limit, starts again with the next scenario.
type JVM struct {
	owner   testing.TB
	program *Program
	target  Target

	process   *testenv.Process
	input     *os.File
	logPath   string
	consumed  int // bytes of the log
	scenarios []string
	// transcript is what the current scenario has printed, and notes what it has noted.
	transcript []string
	notes      map[string]string
}

// Start starts a JVM that lasts until the test ends.
func (p *Program) Start(t testing.TB, target Target) *JVM {
	t.Helper()
	j := &JVM{owner: t, program: p, target: target}
	j.start(t)
	return j
}

func (j *JVM) start(t testing.TB) {
	t.Helper()
	java := j.program.Command(j.owner, j.target, "Runner", j.program.classes...)
	stdin, input, err := os.Pipe()
	testenv.Require(t, err)
	defer stdin.Close()
	java.Stdin = stdin
	j.input, j.logPath, j.consumed = input, filepath.Join(java.Dir, "java.log"), 0
	j.process, err = testenv.StartProcess(java, j.logPath)
	testenv.Require(t, err)
	j.owner.Cleanup(j.Kill)
	j.scenarios = strings.Fields(j.await(t, "READY"))
}

// RunAll runs each scenario that takes no arguments as a subtest.
func (j *JVM) RunAll(t *testing.T) {
	for _, name := range j.scenarios {
		t.Run(name, func(t *testing.T) { j.Run(t, name) })
	}
}

// Run runs a scenario, which must pass, and returns what it noted.
func (j *JVM) Run(t testing.TB, scenario string, args ...string) map[string]string {
	t.Helper()
	j.Begin(t, scenario, args...)
	return j.Finish(t)
}

// Begin starts a scenario and returns at once. The arguments hold no tab or line end.
func (j *JVM) Begin(t testing.TB, scenario string, args ...string) {
	t.Helper()
	if j.process == nil {
		j.start(t)
	}
	j.transcript, j.notes = nil, map[string]string{}
	_, err := fmt.Fprintln(j.input, strings.Join(append([]string{scenario}, args...), "\t"))
	testenv.Require(t, err)
}

// AwaitNote waits for the scenario's next note(key, value), and returns the value.
func (j *JVM) AwaitNote(t testing.TB, key string) string {
	t.Helper()
	return j.await(t, "NOTE "+key+"=")
}

// Resume lets the scenario go on from pause(key).
func (j *JVM) Resume(t testing.TB) {
	t.Helper()
	_, err := fmt.Fprintln(j.input, "RESUME")
	testenv.Require(t, err)
}

// Finish waits for the scenario, which must pass, and returns what it noted.
func (j *JVM) Finish(t testing.TB) map[string]string {
	t.Helper()
	j.await(t, "PASS ")
	for key, value := range j.notes {
		t.Logf("%s: %.200s", key, value)
	}
	return j.notes
}

// Kill ends the JVM with SIGKILL, if it is running.
func (j *JVM) Kill() {
	if j.process != nil {
		j.process.Kill()
		j.input.Close()
		j.process = nil
	}
}

// await returns the rest of the next line that has the prefix. Any other
// verdict, or the end of the JVM, fails the test.
func (j *JVM) await(t testing.TB, prefix string) string {
	t.Helper()
	deadline := time.After(j.target.limit(t) + testenv.Patience)
	for ended := false; ; {
		log, err := os.ReadFile(j.logPath)
		testenv.Require(t, err)
		for line := range strings.Lines(string(log[j.consumed:])) {
			if !strings.HasSuffix(line, "\n") {
				break
			}
			j.consumed += len(line)
			if rest, found := j.take(t, strings.TrimSuffix(line, "\n"), prefix); found {
				return rest
			}
		}
		if ended {
			j.fail(t, "the JVM ended before it printed "+prefix)
		}
		select {
		case <-j.process.Done():
			ended = true
		case <-deadline:
			j.fail(t, "the JVM never printed "+prefix)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (j *JVM) take(t testing.TB, line, prefix string) (rest string, found bool) {
	t.Helper()
	if note, isNote := strings.CutPrefix(line, "NOTE "); isNote {
		key, value, _ := strings.Cut(note, "=")
		j.notes[key] = value
	}
	rest, found = strings.CutPrefix(line, prefix)
	if !found && (strings.HasPrefix(line, "FAIL ") || strings.HasPrefix(line, "PASS ")) {
		j.fail(t, line)
	}
	j.transcript = append(j.transcript, line)
	return rest, found
}

// fail also ends the JVM: connections share sockets, so what a failed scenario
// left behind could fail the next.
func (j *JVM) fail(t testing.TB, verdict string) {
	t.Helper()
	j.Kill()
	reports, _ := filepath.Glob(filepath.Join(filepath.Dir(j.logPath), "FFDC", "*")) // the pattern is valid
	if len(reports) > 0 {
		report, _ := os.ReadFile(reports[0]) // the verdict matters more
		j.transcript = append(j.transcript, fmt.Sprintf("the first of the client's %d FFDC reports:\n%.3000s", len(reports), report))
	}
	t.Fatalf("%s\n%.12000s", verdict, strings.Join(j.transcript, "\n"))
}
