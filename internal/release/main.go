// Command release builds the release archives and their checksums. Run it at
// the root of a git checkout:
//
//	go run ./internal/release -version v1.2.3
//
// One commit, version and Go toolchain give the same bytes on any machine.
package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const mainPackage = "./cmd/bridge"

type target struct{ os, arch string }

var targets = []target{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}}

// A version is part of a file name and of the linker's arguments.
var validVersion = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]*$`)

type release struct {
	version, outDir string
	trial           bool
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "the version; by default, what git describe says")
	flag.StringVar(&r.outDir, "out", "dist", "the folder to write to")
	flag.BoolVar(&r.trial, "trial", false, "pack an ordinary build for this machine alone: quick, but neither static nor reproducible")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := r.run(); err != nil {
		fmt.Fprintf(os.Stderr, "release: %v\n", err)
		os.Exit(1)
	}
}

func (r release) run() error {
	if _, err := os.Stat(mainPackage); err != nil {
		return fmt.Errorf("%w; run this at the root of a git checkout", err)
	}
	described, err := output(nil, "git", "describe", "--tags", "--always", "--dirty")
	if err != nil {
		return err
	}
	if r.version = cmp.Or(r.version, described); !validVersion.MatchString(r.version) {
		return fmt.Errorf("version %q must be letters, digits and .+_- only; set -version, as in v1.2.3", r.version)
	}
	if strings.HasSuffix(described, "-dirty") {
		fmt.Fprintln(os.Stderr, "release: the checkout has uncommitted changes, and the archives will hold them")
	}
	committed, err := commitTime()
	if err != nil {
		return err
	}
	manual, err := trackedFiles("LICENSE", "README.md", "docs", "deploy")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.outDir, 0o755); err != nil {
		return err
	}
	// The checksums go first and come last, so a run that fails leaves none.
	sumsPath := filepath.Join(r.outDir, "SHA256SUMS")
	if err := os.Remove(sumsPath); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}

	var sums []byte
	for _, t := range r.targets() {
		program, err := r.build(t)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", t.os, t.arch, err)
		}
		folder := fmt.Sprintf("mqbridge_%s_%s_%s", r.version, t.os, t.arch)
		archive, err := pack(folder, append(program, manual...), committed)
		if err != nil {
			return err
		}
		path := filepath.Join(r.outDir, folder+".tar.gz")
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return err
		}
		fmt.Println(path)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), filepath.Base(path))
	}
	return os.WriteFile(sumsPath, sums, 0o644)
}

func (r release) targets() []target {
	if r.trial {
		return []target{{runtime.GOOS, runtime.GOARCH}}
	}
	return targets
}

// build returns the files that differ by target: the binary, and the notices of what it links.
func (r release) build(t target) ([]entry, error) {
	scratch, err := os.MkdirTemp("", "mqbridge-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	path := filepath.Join(scratch, "bridge")
	env := []string{"GOOS=" + t.os, "GOARCH=" + t.arch}
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w -X main.stampedVersion=" + r.version, "-o", path}
	if !r.trial {
		// These override whatever the builder's own Go settings say.
		env = append(env, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
		args = append(args, "-trimpath")
	}
	if _, err := output(env, "go", append(args, mainPackage)...); err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	notices, err := thirdPartyNotices(env)
	if err != nil {
		return nil, err
	}
	return []entry{{"bridge", 0o755, binary}, {"THIRD_PARTY_NOTICES", 0o644, notices}}, nil
}

func commitTime() (time.Time, error) {
	text, err := output(nil, "git", "log", "-1", "--no-show-signature", "--format=%ct")
	if err != nil {
		return time.Time{}, err
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0), err
}

// output runs a program with further variables, and returns what it prints, trimmed.
func output(env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
