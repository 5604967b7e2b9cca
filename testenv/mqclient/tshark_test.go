package mqclient

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// dissect has tshark read a recording, and returns a line for each request: its
// type, the structures that tshark found in it, and any complaint.
func dissect(t *testing.T, recording []segment) (requests []string) {
	t.Helper()
	var dump strings.Builder
	for _, s := range recording {
		direction := "O"
		if s.fromClient {
			direction = "I"
		}
		fmt.Fprintf(&dump, "%s\n000000 % x\n", direction, s.raw)
	}
	capture := filepath.Join(t.TempDir(), "mq.pcapng")
	output(t, dump.String(), "text2pcap", "-D", "-T", "40000,1414", "-", capture)

	args := []string{"-n", "-r", capture, "-d", "tcp.port==1414,mq", "-Y", "tcp.dstport==1414", "-T", "fields", "-e", "mq.tsh.type"}
	for _, structure := range []string{"tsh", "id", "uid", "caut", "fcno", "spib", "lpoo", "od", "fopa", "md", "pmo", "gmo"} {
		args = append(args, "-e", "mq."+structure+".structid")
	}
	for line := range strings.Lines(output(t, "", "tshark", append(args, "-e", "_ws.malformed", "-e", "_ws.expert.message")...)) {
		requests = append(requests, strings.Join(strings.Fields(line), " "))
	}
	return requests
}

func output(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, stderr.String())
	}
	return string(out)
}

func compareDissections(t *testing.T, ours, ibms []segment) {
	t.Helper()
	got, want := dissect(t, ours), dissect(t, ibms)
	if !slices.Equal(got, want) {
		t.Errorf("tshark reads our requests as\n%s\nand IBM's as\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if sent := len(requestsIn(ours)); len(got) != sent {
		t.Errorf("tshark shows %d requests of %d", len(got), sent)
	}
	for _, line := range got {
		if !strings.Contains(line, "TSH") || strings.Contains(line, "Malformed") {
			t.Errorf("tshark cannot read a request: %q", line)
		}
	}
}
