package bridge

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"mqbridge/testenv"
)

const mainPackage = "mqbridge/cmd/bridge"

var binaryDir string

// Main is the body of TestMain in a package that runs the binary. It gives the
// binary a folder for as long as the tests run.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "bridge-binary-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// BuildIn does for a command what Main does for tests: it gives the binary a folder.
func BuildIn(dir string) { binaryDir = dir }

// Binary returns the path of the bridge binary, which is built on first use,
// with the race detector if the test has it.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	testenv.Require(t, err)
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if binaryDir == "" {
		return "", errors.New("this package's TestMain must call bridge.Main")
	}
	path := filepath.Join(binaryDir, "bridge")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", fmt.Sprintf("-race=%t", hasRaceDetector()), "-o", path, mainPackage)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", mainPackage, err, out)
	}
	return path, dependOnSources()
})

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources reads the folders that the binary is built from. `go test`
// notes what a test reads, and would otherwise repeat a cached pass after the
// binary had changed.
func dependOnSources() error {
	const ownFolders = "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}"
	out, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", ownFolders, mainPackage).Output()
	if err != nil {
		return fmt.Errorf("list the sources of %s: %w", mainPackage, err)
	}
	for line := range strings.Lines(string(out)) {
		if _, err := os.ReadDir(strings.TrimSuffix(line, "\n")); err != nil {
			return err
		}
	}
	return nil
}
