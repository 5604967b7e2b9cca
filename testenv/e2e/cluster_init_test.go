package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

func onOneNATSServer(t *testing.T, url, name, archive string) *bridge.Server {
	s := newInstance(t, url, name, archive)
	s.Setenv("BRIDGE_NATS_REPLICAS", "1")
	return s
}

func awaitWaitingForInit(t *testing.T, s *bridge.Server) {
	t.Helper()
	testenv.Eventually(t, "the instance to say what it waits for", func() error {
		if r := s.Try("", "health"); r.ExitCode == 0 || !strings.Contains(r.Stderr, "`bridge cluster init`") {
			return fmt.Errorf("%+v", r)
		}
		return nil
	})
	mentions(t, s.Status().Replication.Trouble, "stream MQBRIDGE_PAY does not exist")
	if s.Try("refused\n", "put", sourceQueue).ExitCode == 0 {
		t.Fatal("an instance with no stream took a put")
	}
}

func TestAnEmptyFolderWaitsForClusterInit(t *testing.T) {
	t.Parallel()
	a := onOneNATSServer(t, nats.Start(t).URL, "a", t.TempDir())
	a.Join()
	awaitWaitingForInit(t, a)
	awaitLog(t, a, 0, "bridge cluster init")

	mentions(t, a.Do("", "cluster", "init"), "Created queue manager PAY")
	a.AwaitLead()
	put(t, a, "kept")
	mentions(t, a.Do("", "cluster", "init"), "exists already")
	expect(t, "the queue", browsed(t, a, sourceQueue), "kept")
}

func TestALostStreamIsNotReplacedByAnEmptyQueueManager(t *testing.T) {
	t.Parallel()
	url, archive := nats.Start(t).URL, t.TempDir()
	a, b := onOneNATSServer(t, url, "a", archive), onOneNATSServer(t, url, "b", archive)
	a.Do("", "cluster", "init")
	a.Start()
	put(t, a, "payment")
	a.Stop()
	testenv.Require(t, nats.Connect(t, url).DeleteStream(t.Context(), "MQBRIDGE_PAY"))

	b.Join()
	awaitWaitingForInit(t, b)
	refuses(t, a, "cluster init", "holds a journal", "--nats-is-gone")
	a.Do("", "cluster", "export", "--nats-is-gone")
	refuses(t, a, "cluster init", "holds a journal", "bridge cluster import")
	a.Do("", "cluster", "import")
	b.AwaitLead()
	expect(t, "the queue", browsed(t, b, sourceQueue), "payment")
}

func TestReplicationNeedsAName(t *testing.T) {
	t.Parallel()
	s := onOneNATSServer(t, nats.Start(t).URL, "a", t.TempDir())
	s.Setenv("BRIDGE_QMGR", "")
	for _, command := range []string{"serve", "check", "cluster init", "cluster import"} {
		refuses(t, s, command, "needs a name", "BRIDGE_QMGR", "QM1")
	}
}

func TestAReplicatedServerRefusesAnArchiveInItsDataFolder(t *testing.T) {
	t.Parallel()
	const refusal = "would be lost with the leader"
	url := nats.Start(t).URL
	byDefault := bridge.New(t, bridge.Options{Env: []string{"BRIDGE_QMGR=PAY", "BRIDGE_NATS_URL=" + url}})
	inside, linked := onOneNATSServer(t, url, "a", "data/recovery"), onOneNATSServer(t, url, "b", "link/recovery")
	testenv.Require(t, errors.Join(os.Mkdir(linked.DataDir, 0o700), os.Symlink(linked.DataDir, filepath.Join(linked.Dir, "link"))))
	for _, s := range []*bridge.Server{byDefault, inside, linked} {
		for _, command := range []string{"serve", "check", "cluster import"} {
			refuses(t, s, command, refusal, "BRIDGE_CONFIG")
		}
	}

	s := onOneNATSServer(t, url, "c", t.TempDir())
	s.Do("", "cluster", "init")
	s.Start()
	testenv.Require(t, os.WriteFile(filepath.Join(s.Dir, "bridge.yaml"), []byte(archiveIn("data/recovery")), 0o600))
	s.Signal(syscall.SIGHUP)
	awaitLog(t, s, 0, "the reload is refused")
	mentions(t, s.Log(), refusal)
}
