package ibmclient

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"mqbridge/testenv/bridge"
)

// fatalCatcher keeps a fatal message in place of failing the test.
type fatalCatcher struct {
	testing.TB
	message chan string
}

func (c fatalCatcher) Fatalf(format string, args ...any) {
	c.message <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func expectFailure(t *testing.T, jvm *JVM, scenario, want string) {
	t.Helper()
	catcher := fatalCatcher{t, make(chan string, 1)}
	go func() {
		defer close(catcher.message)
		jvm.Run(catcher, scenario)
	}()
	if got := <-catcher.message; !strings.Contains(got, want) {
		t.Errorf("%s ended with %q, want %q", scenario, got, want)
	}
}

func TestHarnessReportsEveryVerdict(t *testing.T) {
	server := Serve(t, bridge.Options{})
	EachClient(t, func(t *testing.T, client Client) {
		program := client.Compile(t, "testdata/verdicts")
		jvm := program.Start(t, server.TLS)
		expectFailure(t, jvm, "fails", "FAIL fails: java.lang.IllegalStateException: wrapped (reason 2053)")
		if depth := jvm.Run(t, "passes")["depth"]; depth != "0" {
			t.Errorf("a new queue has depth %q", depth)
		}
		jvm.Begin(t, "echoes", "two words")
		jvm.AwaitNote(t, "waiting")
		jvm.Resume(t)
		if word := jvm.Finish(t)["word"]; word != "two words" {
			t.Errorf("the argument came back as %q", word)
		}

		hasty := server.Plain
		hasty.Limit = 100 * time.Millisecond
		expectFailure(t, program.Start(t, hasty), "hangs", "FAIL hangs: java.util.concurrent.TimeoutException")
	})
}
