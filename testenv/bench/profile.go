package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"mqbridge/testenv"
)

//go:embed testdata/profiler.go
var profilerSource []byte

// buildWithProfiler has the bridge built with one more file, which takes a CPU
// profile between two signals. The released binary has no such door.
func buildWithProfiler(t *scope) {
	folder, err := exec.Command("go", "list", "-f", "{{.Dir}}", "mqbridge/cmd/bridge").Output()
	testenv.Require(t, err)
	*profileDir, err = filepath.Abs(*profileDir)
	testenv.Require(t, err)
	testenv.Require(t, os.MkdirAll(*profileDir, 0o755))

	dir := t.TempDir()
	source, overlay := filepath.Join(dir, "profiler.go"), filepath.Join(dir, "overlay.json")
	added := filepath.Join(strings.TrimSpace(string(folder)), "bench_profiler.go")
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{added: source}})
	testenv.Require(t, err)
	testenv.Require(t, os.WriteFile(source, profilerSource, 0o600))
	testenv.Require(t, os.WriteFile(overlay, text, 0o600))
	testenv.Require(t, os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay))
	testenv.Require(t, os.Setenv("BENCH_PROFILE_DIR", *profileDir))
}

var notInFileNames = regexp.MustCompile(`\W+`)

// profile takes a CPU profile of a bridge until stop is called, if -profile asks for it.
func profile(t *scope, pid int) (stop func()) {
	if *profileDir == "" {
		return func() {}
	}
	testenv.Require(t, syscall.Kill(pid, syscall.SIGUSR1))
	return func() {
		testenv.Require(t, syscall.Kill(pid, syscall.SIGUSR2))
		name := notInFileNames.ReplaceAllString(t.Name(), "-") + time.Now().Format("-150405.000") + ".pprof"
		testenv.Eventually(t, "the profile", func() error {
			return os.Rename(filepath.Join(*profileDir, fmt.Sprint(pid)), filepath.Join(*profileDir, name))
		})
	}
}
