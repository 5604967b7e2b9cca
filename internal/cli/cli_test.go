package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bridge": func() { os.Exit(Main("")) }})
}

// TestServerScripts runs the real program. Beyond testscript's commands it has:
//
//	serve [ARG...]      start `bridge serve`, or `bridge ARG...`, on free ports, logging to serve.log, and point the variables at it
//	terminate           send it SIGTERM, and expect exit status 0
//	far                 leave that server running as another queue manager, at FAR_MQ and FAR_URL, logging to far.log
//	capture VAR REGEXP  set a variable to the first group of a match in the last standard error
//	stuckhttp           set STUCK_URL to an endpoint that never answers
//	await REGEXP CMD... repeat a command until its output matches
func TestServerScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/server",
		Setup: func(env *testscript.Env) error {
			env.Values[serverProcessKey{}] = &serverProcess{}
			useFreePorts(env.Setenv)
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or each command takes a second under -race
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": scriptServe, "far": scriptFar, "capture": scriptCapture,
			"terminate": scriptTerminate, "await": scriptAwait, "stuckhttp": scriptStuckHTTP,
		},
	})
}

type serverProcessKey struct{}

type serverProcess struct{ *exec.Cmd }

func useFreePorts(setenv func(name, value string)) {
	setenv("BRIDGE_MQ_ADDR", "127.0.0.1:0")
	setenv("BRIDGE_HTTP_ADDR", "127.0.0.1:0")
	setenv("BRIDGE_METRICS_ADDR", "127.0.0.1:0")
}

func scriptServe(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 0 {
		args = []string{"serve"}
	}
	ts.Check(ts.Exec("env"))
	log, err := os.Create(ts.MkAbs("serve.log"))
	ts.Check(err)
	cmd := exec.Command("bridge", args...)
	cmd.Env, cmd.Dir, cmd.Stderr = strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n"), ts.MkAbs("."), log
	ts.Check(cmd.Start())
	ts.Check(log.Close())
	ts.Value(serverProcessKey{}).(*serverProcess).Cmd = cmd
	ts.Defer(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	match := pollScript(ts, `(?s)http=(\S+) metrics=(\S+).* status\n`, func() string { return ts.ReadFile("serve.log") })
	ts.Setenv("BRIDGE_HTTP_ADDR", match[1])
	ts.Setenv("BRIDGE_METRICS_ADDR", match[2])
}

func scriptTerminate(ts *testscript.TestScript, _ bool, _ []string) {
	cmd := ts.Value(serverProcessKey{}).(*serverProcess)
	ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	ts.Check(cmd.Wait())
	useFreePorts(ts.Setenv)
}

func scriptFar(ts *testscript.TestScript, _ bool, _ []string) {
	addr := regexp.MustCompile(`mq=([\d.]+):(\d+)`).FindStringSubmatch(ts.ReadFile("serve.log"))
	ts.Setenv("FAR_MQ", addr[1]+"("+addr[2]+")")
	ts.Setenv("FAR_URL", "http://"+ts.Getenv("BRIDGE_HTTP_ADDR"))
	ts.Check(os.Rename(ts.MkAbs("serve.log"), ts.MkAbs("far.log")))
	useFreePorts(ts.Setenv)
}

func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	pollScript(ts, args[0], func() string {
		ts.Check(ts.Exec(args[1], args[2:]...))
		return ts.ReadFile("stdout")
	})
}

func pollScript(ts *testscript.TestScript, pattern string, read func() string) []string {
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		text := read()
		if match := wanted.FindStringSubmatch(text); match != nil {
			return match
		}
		if time.Now().After(deadline) {
			ts.Fatalf("no match for %s in:\n%s", pattern, text)
		}
	}
}
