package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestReloadsUnderLoadNeitherLoseNorDouble(t *testing.T) {
	t.Parallel()
	config := func(round int) string {
		return fmt.Sprintf(`sinks:
  - {name: steady, queue: %[1]s, file: {dir: steady}}
  - {name: changing, queue: %[1]s, file: {dir: changing, maxSize: %[2]dKiB}}
`, streamQueue, 4+round)
	}
	server := bridge.Run(t, bridge.Options{Config: config(0)})
	load := server.StartLoad(sourceQueue, nil)
	var delivered uint64
	for round := 1; round <= 4; round++ {
		delivered = server.AwaitSink(archiveSink, "progress", func(s apiclient.SinkStatus) bool { return s.Delivered > delivered }).Delivered
		wantIn(t, server.Reload(config(round)), "added=[] changed=[changing] removed=[]")
	}
	wantIn(t, server.Reload("sinks: []"), "removed=\"[changing steady]\"")
	wantIn(t, server.Reload(config(0)), "added=\"[steady changing]\"")
	acknowledged, _ := load.Stop()
	server.Do("", "drain")

	var want []string
	for _, n := range acknowledged {
		want = append(want, strconv.Itoa(n))
	}
	for _, dir := range []string{"steady", "changing"} {
		if got := archived(t, server, dir); !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v", dir, got, want)
		}
	}
}

func TestABadFileLeavesTheOldSinksAndPasswordsInForce(t *testing.T) {
	t.Parallel()
	const good = "sinks:\n  - {name: first, queue: COPY, file: {dir: first}}\n"
	password := filepath.Join(t.TempDir(), "password")
	testenv.Require(t, os.WriteFile(password, []byte("old"), 0o600))
	server := bridge.New(t, bridge.Options{Config: good, MQSC: "DEFINE QL(COPY)", Env: []string{"BRIDGE_ADMIN_PASSWORD_FILE=" + password}})
	server.Start()

	// From here the commands use the new password, and server.Client the old.
	testenv.Require(t, os.WriteFile(password, []byte("new"), 0o600))
	testenv.Require(t, os.WriteFile(filepath.Join(server.Dir, "startup.mqsc"), []byte("DEFINE QL(LATER)"), 0o600))
	wantIn(t, server.Reload(good+"  - {name: second, queue: COPY, flie: {dir: second}}\n"), "refused", "bridge.yaml:3")
	wantIn(t, server.Reload("sinks:\n  - {name: second, queue: LATER, file: {dir: second}}\n"), "refused", "bridge.yaml:2", "LATER")
	wantIn(t, server.Log(), "only at a restart", "the scripts in")
	status, err := server.Client.Status(t.Context())
	testenv.Require(t, err)
	if len(status.Sinks) != 1 || status.Sinks[0].State != "running" {
		t.Errorf("the sinks are %+v", status.Sinks)
	}

	wantIn(t, server.Reload(good), "added=[] changed=[] removed=[]")
	server.Do("", "status")
	if _, err := server.Client.Status(t.Context()); err == nil {
		t.Error("the old password still works")
	}
}
