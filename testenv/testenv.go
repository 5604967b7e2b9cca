// Package testenv holds what tests need in order to run against real programs:
// finding tools and jars, reserving ports, supervising child processes and
// waiting for conditions.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// ErrUnavailable marks an error that says this machine lacks something, as
// opposed to something being broken.
var ErrUnavailable = errors.New("not available")

// Patience is how long a test waits for something that should take a moment.
// It is long because a loaded machine must not fail a correct program.
const Patience = 2 * time.Minute

// Require ends the test unless err is nil. ErrUnavailable skips the test, or
// fails it under TESTENV_REQUIRE=1. Any other error fails it.
func Require(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case !errors.Is(err, ErrUnavailable):
		t.Fatal(err)
	case os.Getenv("TESTENV_REQUIRE") == "1":
		t.Fatalf("%v (TESTENV_REQUIRE=1 forbids skipping)", err)
	default:
		t.Skip(err)
	}
}

// RequireTools ends the test, as Require does, unless every program is on PATH.
func RequireTools(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		Require(t, findTool(name))
	}
}

func findTool(name string) error {
	if _, err := exec.LookPath(name); err != nil {
		return fmt.Errorf("%s is %w: install it and put it on PATH", name, ErrUnavailable)
	}
	return nil
}

// Eventually calls check until it returns nil. After Patience it fails the
// test with what was awaited and the last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s: %v", Patience, what, err)
		}
		time.Sleep(pause)
	}
}
