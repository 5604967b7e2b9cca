package manual

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"mqbridge/testenv/bridge"
)

const shellWord = `(?:'[^'\n]*'|"[^"\n]*"|[^\s'"|&;<>#()])+`

var (
	word = regexp.MustCompile(shellWord)
	// A call follows the start of a line, a prompt, an operator or the -- of kubectl exec, and any variables.
	bridgeCall = regexp.MustCompile(`(?m)(?:^|[$|&;!] |\(|-- ) *(?:\w+=` + shellWord + ` +)*(?:\./)?bridge((?: +` + shellWord + `)+)`)
	errorsTo   = regexp.MustCompile(` 2>`)
)

// bridgeCalls returns the arguments of each call of bridge in a script.
func bridgeCalls(script string) (calls [][]string) {
	script = errorsTo.ReplaceAllString(strings.ReplaceAll(script, "\\\n", " "), " >")
	for _, match := range bridgeCall.FindAllStringSubmatch(script, -1) {
		args := word.FindAllString(match[1], -1)
		for i, arg := range args {
			args[i] = strings.Trim(arg, `'"`)
		}
		if !strings.HasPrefix(args[0], "$") { // a wrapper, which names no command
			calls = append(calls, args)
		}
	}
	return calls
}

// parse has the binary read a command line. With --help it runs nothing.
func parse(t *testing.T, args []string) (output string, err error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), bridge.Binary(t), append(args, "--help")...)
	cmd.Dir, cmd.Env = t.TempDir(), bridge.CleanEnv(t)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestEveryCommandShownIsOneThatTheBinaryTakes(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, file := range findFiles(t, ".md") {
		for _, b := range readPage(t, file).blocks {
			if b.language != "sh" && b.language != "console" {
				continue
			}
			for _, args := range bridgeCalls(promptedLines(b)) {
				if output, err := parse(t, args); err != nil {
					t.Errorf("%s:%d: bridge %s\n%s", file, b.line, strings.Join(args, " "), output)
				}
			}
		}
	}
}

// promptedLines returns a block's commands, without the output that a console block shows.
func promptedLines(b block) string {
	if b.language != "console" {
		return b.text
	}
	var script strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", " ")) {
		if strings.HasPrefix(line, "$ ") {
			script.WriteString(line)
		}
	}
	return script.String()
}

func TestAMisspeltCommandOrFlagIsNoticed(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	calls := bridgeCalls("$ A='b c' bridge replay dir \\\n --snice 2h | jq .\n$ kubectl exec pod -- bridge archive verfy dir # why\n")
	if len(calls) != 2 {
		t.Fatalf("found the calls %q, want two", calls)
	}
	for _, args := range calls {
		if _, err := parse(t, args); err == nil {
			t.Errorf("bridge %q passed", args)
		}
	}
}
