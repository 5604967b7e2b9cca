package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
)

func TestMain(m *testing.M) { bridge.Main(m) }

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the binary")
	}
}

func TestPagesWorkAsWritten(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	testenv.RequireTools(t, "bash", "curl", "jq", "kcat", "tar")
	broker := kafka.Run(t, kafka.Options{Properties: map[string]string{"auto.create.topics.enable": "true"}})
	for _, path := range []string{"README.md", "docs/guide-sidecar.md", "docs/migration.md", "docs/recovery.md", "docs/backup.md", "docs/replication.md"} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			follow(t, readPage(t, path), broker.Addr)
		})
	}
}

// follow does what a reader of the page would, in an empty folder.
func follow(t *testing.T, p page, kafkaAddr string) {
	dir := t.TempDir()
	env, addresses := onFreePorts(t, p, kafkaAddr)
	sh := startShell(t, dir, env)
	for i, b := range p.blocks {
		where, text := fmt.Sprintf("%s:%d", p.path, b.line), addresses.Replace(b.text)
		if name, isFile := strings.CutPrefix(b.option, "file="); isFile {
			testenv.Require(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			testenv.Require(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			continue
		}
		if b.option == "output" && (i == 0 || p.blocks[i-1].language != "sh") {
			t.Fatalf("%s: this output follows no sh block", where)
		}
		if b.language != "sh" {
			continue
		}
		var want string
		if i+1 < len(p.blocks) && p.blocks[i+1].option == "output" {
			want = addresses.Replace(p.blocks[i+1].text)
		}
		if b.option == "retry" {
			testenv.Eventually(t, where, func() error { return expect(sh.try, text, want) })
		} else if err := expect(sh.run, text, want); err != nil {
			t.Fatalf("%s: %v", where, err)
		}
		if endsInJob.MatchString(text) {
			awaitServer(t, sh, where)
		}
	}
	if sh.scripts == 0 {
		t.Errorf("%s has no sh block", p.path)
	}
}

var endsInJob = regexp.MustCompile(` &( +#.*)?\n$`)

func awaitServer(t *testing.T, sh *shell, where string) {
	t.Helper()
	log := sh.lastOutput()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the server of %s:\n%s", where, testenv.Tail(log, 20))
		}
	})
	testenv.Eventually(t, "the server of "+where, func() error {
		if _, err := sh.try("kill -0 $!"); err != nil {
			t.Fatalf("%s: the server has exited", where)
		}
		return expect(sh.try, "bridge health", "")
	})
}

// natsCluster is how a page asks for one.
const natsCluster = "nats://n1:4222,nats://n2:4222,nats://n3:4222"

// onFreePorts returns the environment that moves the servers off their default
// ports, and what moves the page's own mentions of those ports with them.
func onFreePorts(t *testing.T, p page, kafkaAddr string) ([]string, *strings.Replacer) {
	env := bridge.CleanEnv(t)
	variables := map[string]string{"1414": "BRIDGE_MQ_ADDR", "9080": "BRIDGE_HTTP_ADDR", "9157": "BRIDGE_METRICS_ADDR"}
	if p.blocksMention("8083") || p.blocksMention("bridge connect") {
		variables["8083"] = "BRIDGE_CONNECT_ADDR"
	}
	pairs := []string{"localhost:9092", kafkaAddr, "127.0.0.1:9092", kafkaAddr}
	if p.blocksMention(natsCluster) {
		pairs = append(pairs, natsCluster, nats.StartCluster(t, 3).URL)
		for _, secondBridge := range []string{"127.0.0.1:1415", "127.0.0.1:9081", "127.0.0.1:9158"} {
			pairs = append(pairs, secondBridge, testenv.FreeAddr(t))
		}
	}
	for port, variable := range variables {
		addr := testenv.FreeAddr(t)
		env = append(env, variable+"="+addr)
		pairs = append(pairs, "localhost:"+port, addr, "127.0.0.1:"+port, addr,
			"localhost("+port+")", strings.Replace(addr, ":", "(", 1)+")")
	}
	return env, strings.NewReplacer(pairs...)
}

func expect(run func(script string) (string, error), script, want string) error {
	output, err := run(script)
	if err == nil && !shows(output, want) {
		err = fmt.Errorf("the page shows\n%s", want)
	}
	if err != nil {
		return fmt.Errorf("%w\n%sprinted\n%s", err, script, output)
	}
	return nil
}

// shows reports whether each line of want is within a line of the output, in
// order. Runs of blanks are equal, and … stands for anything.
func shows(output, want string) bool {
	var lines []string
	for line := range strings.Lines(want) {
		if words := strings.Fields(regexp.QuoteMeta(line)); len(words) > 0 {
			lines = append(lines, strings.ReplaceAll(strings.Join(words, `[ \t]+`), "…", ".*"))
		}
	}
	return regexp.MustCompile(strings.Join(lines, `(?s:.*\n.*)`)).MatchString(output)
}

func TestOutputMustHaveThePagesLinesInOrder(t *testing.T) {
	const output = "QUEUE    DEPTH\nORDERS   2 (of 5)\nput 3 messages\n"
	for want, matches := range map[string]bool{
		"QUEUE DEPTH\nput … messages\n": true,
		"ORDERS 2 (of 5)\n":             true,
		"ORDERS 3\n":                    false,
		"put 3\nORDERS\n":               false,
		"ORDERS\nORDERS\n":              false,
		"QUEUE … ORDERS\n":              false,
	} {
		if shows(output, want) != matches {
			t.Errorf("%q: got %t", want, !matches)
		}
	}
}

func TestAFailureInTheMiddleOfABlockIsNoticed(t *testing.T) {
	testenv.RequireTools(t, "bash")
	sh := startShell(t, t.TempDir(), os.Environ())
	for _, run := range []func(string) (string, error){sh.try, sh.run} {
		if output, err := run("echo before\nfalse | cat\necho after\n"); err == nil || !strings.HasPrefix(output, "before\n") || strings.Contains(output, "after") {
			t.Errorf("got %q, %v", output, err)
		}
	}
}
