package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mqbridge/testenv"
)

func TestUnpackedFromAReleaseArchiveItRunsTheMainJob(t *testing.T) {
	root := checkout(t)
	const version = "v1.2.3-test"
	downloads := t.TempDir()
	shell(t, root, append(os.Environ(), "OUT="+downloads), `go run ./internal/release -trial -out "$OUT" -version `+version)

	folder := fmt.Sprintf("mqbridge_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	verify := "sha256sum --check --ignore-missing SHA256SUMS"
	if runtime.GOOS == "darwin" {
		verify = "shasum -a 256 --check --ignore-missing SHA256SUMS"
	}
	wantIn(t, shell(t, downloads, nil, verify), folder+".tar.gz: OK")
	shell(t, downloads, nil, "tar -xzf "+folder+".tar.gz")

	unpacked := filepath.Join(downloads, folder)
	shell(t, unpacked, nil, "ls LICENSE README.md docs/install.md deploy/*")
	wantIn(t, shell(t, unpacked, nil, "cat THIRD_PARTY_NOTICES"), "The Go Authors", "github.com/twmb/franz-go@", "Mozilla Public License", "UNICODE LICENSE V3")
	if got := shell(t, unpacked, nil, "./bridge version"); got != "bridge "+version+"\n" {
		t.Errorf("the version is %q, want %s", got, version)
	}
	runMainJob(t, unpacked)
}

// The clone holds only what is committed, so this also finds a file that was never added.
func TestInstalledFromACloneItRunsTheMainJob(t *testing.T) {
	root := checkout(t)
	clone, bin := t.TempDir(), t.TempDir()
	shell(t, clone, append(os.Environ(), "URL=file://"+root), `git clone --quiet --depth 1 "$URL" .`)
	readme, err := os.ReadFile(filepath.Join(clone, "README.md"))
	testenv.Require(t, err)
	install := regexp.MustCompile(`go install \./[\w/.]+`).Find(readme)
	if install == nil {
		t.Fatal("the README has no `go install` command")
	}
	// In a new folder the module's own packages miss the build cache, so they are compiled the quick way.
	shell(t, clone, append(os.Environ(), "GOBIN="+bin, "GOFLAGS='-gcflags=mqbridge/...=-N -l' -ldflags=-w"), string(install))
	testenv.Require(t, os.RemoveAll(clone))
	runMainJob(t, bin)
}

// runMainJob uses the bridge in the folder bin, from an empty folder and with no settings but its ports.
func runMainJob(t *testing.T, bin string) {
	t.Helper()
	dir := t.TempDir()
	env := []string{
		"PATH=" + bin,
		"BRIDGE_MQ_ADDR=" + testenv.FreeAddr(t),
		"BRIDGE_HTTP_ADDR=" + testenv.FreeAddr(t),
		"BRIDGE_METRICS_ADDR=" + testenv.FreeAddr(t),
	}
	serve := exec.Command(filepath.Join(bin, "bridge"), "serve")
	serve.Dir, serve.Env = dir, env
	log := filepath.Join(t.TempDir(), "serve.log")
	server, err := testenv.StartProcess(serve, log)
	testenv.Require(t, err)
	defer func() {
		server.Kill()
		if t.Failed() {
			t.Log(testenv.Tail(log, 30))
		}
	}()
	await := func(what, line string) {
		testenv.Eventually(t, what, func() error {
			_, err := try(dir, env, line)
			return err
		})
	}

	await("readiness", "bridge health")
	shell(t, dir, env, "echo 'order 17' | bridge put DEV.QUEUE.1")
	await("the copy", `[ -n "$(bridge archive cat data/archive)" ]`)
	original := shell(t, dir, env, "bridge get DEV.QUEUE.1 --all --json")
	testenv.Require(t, server.Terminate())

	shell(t, dir, env, "bridge archive verify data/archive")
	copied := shell(t, dir, env, "bridge archive cat data/archive")
	msgID := regexp.MustCompile(`"MsgId":"\w{48}"`).FindString(original)
	if msgID == "" || strings.Count(original, "\n") != 1 || strings.Count(copied, "\n") != 1 {
		t.Fatalf("want one original and one copy, got\n%sand\n%s", original, copied)
	}
	wantIn(t, original, "order 17")
	wantIn(t, copied, "order 17", msgID)
}

// checkout begins a test, and returns the root of the repository.
func checkout(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("builds the program")
	}
	t.Parallel()
	testenv.RequireTools(t, "git", "tar")
	root, err := filepath.Abs("../..")
	testenv.Require(t, err)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		testenv.Require(t, fmt.Errorf("a git checkout is %w", testenv.ErrUnavailable))
	}
	// `go test` notes the files that a test looks at, and would otherwise repeat
	// a cached pass after one had changed.
	tracked := strings.FieldsFunc(shell(t, root, nil, "git ls-files -z"), func(r rune) bool { return r == 0 })
	for _, name := range slices.Concat(tracked, []string{".git/logs/HEAD"}) {
		_, _ = os.Stat(filepath.Join(root, name))
	}
	return root
}

// try runs a shell line, with this process's variables if env is nil, and returns its standard output.
func try(dir string, env []string, line string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", line, err, out, &stderr)
	}
	return string(out), nil
}

func shell(t *testing.T, dir string, env []string, line string) string {
	t.Helper()
	out, err := try(dir, env, line)
	testenv.Require(t, err)
	return out
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.2000s", part, text)
		}
	}
}
