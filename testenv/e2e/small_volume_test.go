package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// The archive falls behind until its backlog has filled the volume. Only archiving can free any of it.
func TestTheDefaultArchiveCatchesUpOnAFullVolume(t *testing.T) {
	dataDir := filepath.Join(testenv.Tmpfs(t, "1g"), "data")
	server := bridge.Run(t, bridge.Options{Env: []string{"BRIDGE_DATA_DIR=" + dataDir}})
	server.Do("", "sink", "pause", "archive")

	// A tenth of each body does not compress, so the archive needs more than the space that is left.
	body, random, puts := make([]byte, 2<<20), rand.NewChaCha8([32]byte{}), 0
	for {
		_, _ = random.Read(body[:len(body)/10])
		_, err := server.Client.Put(t.Context(), "DEV.QUEUE.1", []*message.Record{persistent(body)}, apiclient.PutOptions{})
		if errors.Is(err, message.ReasonQSpaceNotAvailable) {
			break
		}
		testenv.Require(t, err)
		puts++
	}
	if puts*len(body) < 768<<20 {
		t.Fatalf("puts were refused after only %d MiB", puts*len(body)>>20)
	}
	server.Do("CLEAR QLOCAL(DEV.QUEUE.1)", "mqsc")

	server.Do("", "sink", "resume", "archive")
	server.AwaitDrained("file")
	testenv.Eventually(t, "room for a put", func() error {
		_, err := server.Client.Put(t.Context(), "DEV.QUEUE.1", []*message.Record{persistent(body)}, apiclient.PutOptions{})
		return err
	})
	server.Do("", "drain")
	report := server.Try("", "archive", "verify", filepath.Join(dataDir, "archive"))
	if want := fmt.Sprintf(" %d messages", puts+1); report.ExitCode != 0 || !strings.Contains(report.Stdout+report.Stderr, want) {
		t.Fatalf("want%s, got %+v", want, report)
	}
}

func persistent(body []byte) *message.Record {
	r := &message.Record{Message: *message.New(body)}
	r.Persistence = message.Persistent
	return r
}
