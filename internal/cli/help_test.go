package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"mqbridge/testenv"
)

func TestEveryCommandsHelpHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	testenv.RequireTools(t, "bash")
	paths := map[string]bool{}
	var visit func(*kong.Node)
	visit = func(node *kong.Node) {
		path := node.Path()
		paths[path] = true
		help, err := exec.Command("bridge", append(strings.Fields(path), "--help")...).Output()
		if _, shown, _ := strings.Cut(string(help), "\nExamples:\n"); err != nil || !strings.Contains(shown, "bridge "+path) {
			t.Errorf("the help of %q has no example: %v\n%s", path, err, help)
		}
		for _, e := range examples[path] {
			line, err := newParser(t.Context()).Parse(argumentsOf(t, e.line))
			if err != nil {
				t.Errorf("%s: %v", e.line, err)
			} else if path != "" && line.Selected().Path() != path {
				t.Errorf("%s is no example of %s", e.line, path)
			}
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(newParser(t.Context()).Model.Node)
	for path := range examples {
		if !paths[path] {
			t.Errorf("%q has examples, but is no command", path)
		}
	}
}

// argumentsOf has bash read a line, with no program on its PATH, and returns what it would give to bridge.
func argumentsOf(t *testing.T, line string) []string {
	t.Helper()
	dir := t.TempDir()
	const prelude = `PATH=$PWD; bridge() { printf '%s\n' "$@" > arguments; }; jq() { :; }; rsync() { :; }; source() { :; }
for input in billing.pass prices.txt saved.jsonl; do : > $input; done
`
	shell := exec.Command("bash", "-e", "-c", prelude+line)
	shell.Dir = dir
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	text, err := os.ReadFile(filepath.Join(dir, "arguments"))
	testenv.Require(t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func TestTheVersionCommandAndFlagAgree(t *testing.T) {
	t.Parallel()
	for _, arg := range []string{"version", "--version"} {
		if out, err := exec.Command("bridge", arg).Output(); err != nil || string(out) != "bridge "+version()+"\n" {
			t.Errorf("bridge %s: %q, %v", arg, out, err)
		}
	}
}
