package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"testing"

	"mqbridge/testenv"
)

// A scope is to this command what a subtest is to a test, and is the testing.TB
// that the helpers of testenv take. Fatal and Skip end it, and its cleanups then run.
type scope struct {
	// testing.TB is nil. It supplies the interface's private method.
	testing.TB
	name  string
	ctx   context.Context
	table *table

	mu       sync.Mutex
	cleanups []func()
	failed   bool
	problem  string
}

// within runs body in a new scope. It returns why that failed or was skipped, or "".
func (t *scope) within(name string, body func(*scope)) (problem string) {
	if t.ctx.Err() != nil {
		return "interrupted"
	}
	ctx, cancel := context.WithCancel(t.ctx)
	inner := &scope{name: path.Join(t.name, name), ctx: ctx, table: t.table}
	untilExit(func() { body(inner) })
	cancel()
	for _, cleanup := range slices.Backward(inner.cleanups) {
		untilExit(cleanup)
	}
	if inner.Failed() {
		t.Fail()
	}
	return inner.problem
}

// untilExit calls f, which may end by runtime.Goexit.
func untilExit(f func()) {
	var running sync.WaitGroup
	running.Go(f)
	running.Wait()
}

func (t *scope) note(problem string) {
	t.Log(problem)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.problem == "" {
		t.problem = problem
	}
}

func (t *scope) Cleanup(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, f)
}

func (t *scope) Fail() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failed = true
}

func (t *scope) Failed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed
}

func (t *scope) TempDir() string {
	dir, err := os.MkdirTemp("", "bench-")
	testenv.Require(t, err)
	t.Cleanup(func() { testenv.Require(t, os.RemoveAll(dir)) })
	return dir
}

func (t *scope) ArtifactDir() string               { return t.TempDir() }
func (t *scope) Context() context.Context          { return t.ctx }
func (t *scope) Name() string                      { return t.name }
func (t *scope) Helper()                           {}
func (t *scope) Log(args ...any)                   { log.Printf("%s: %s", t.name, fmt.Sprint(args...)) }
func (t *scope) Logf(format string, args ...any)   { t.Log(fmt.Sprintf(format, args...)) }
func (t *scope) Error(args ...any)                 { t.Fail(); t.note("failed: " + fmt.Sprint(args...)) }
func (t *scope) Errorf(format string, args ...any) { t.Error(fmt.Sprintf(format, args...)) }
func (t *scope) Fatal(args ...any)                 { t.Error(args...); runtime.Goexit() }
func (t *scope) Fatalf(format string, args ...any) { t.Fatal(fmt.Sprintf(format, args...)) }
func (t *scope) Skip(args ...any)                  { t.note("not run: " + fmt.Sprint(args...)); runtime.Goexit() }
func (t *scope) Skipf(format string, args ...any)  { t.Skip(fmt.Sprintf(format, args...)) }
