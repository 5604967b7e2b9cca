package e2e

import (
	"errors"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

func TestCommandsThatServePrintsWorkAsPrinted(t *testing.T) {
	server := bridge.Run(t, bridge.Options{})
	var commands []string
	testenv.Eventually(t, "serve to print its commands", func() error {
		for line := range strings.Lines(server.Log()) {
			if strings.HasPrefix(line, "  ") {
				commands = append(commands, strings.TrimSpace(line))
			}
		}
		if len(commands) == 0 {
			return errors.New("the log has no indented line")
		}
		return nil
	})

	var copies []string
	for _, command := range commands {
		readsArchive := strings.Contains(command, " archive cat ")
		// Run without the address, it would reach whatever has the default port.
		if !readsArchive && !strings.Contains(command, server.URL) {
			t.Fatalf("%s does not name this server, %s", command, server.URL)
		}
		output := server.Shell(command)
		t.Logf("$ %s\n%s", command, output)
		if readsArchive {
			copies = recordBodies(t, output)
		}
		server.AwaitDrained(archiveSink) // in the time that a person takes to paste the next
	}
	expect(t, "the output of the printed archive command", copies, "hello")

	server.Stop()
	testenv.RequireTools(t, "zstdcat", "jq")
	if got := server.Shell(`zstdcat data/archive/*/*/*.jsonl.zst | jq -r .headers.Persistence`); got != "1\n" {
		t.Errorf("the sealed copy's persistence is %q, want 1", got)
	}
}
