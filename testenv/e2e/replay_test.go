package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// wantReplay runs `bridge replay`, and checks its exit code and that it printed a text.
func wantReplay(t *testing.T, server *bridge.Server, exitCode int, text string, args ...string) {
	t.Helper()
	got := server.Try("", append([]string{"replay"}, args...)...)
	if got.ExitCode != exitCode || !strings.Contains(got.Stderr, text) {
		t.Fatalf("replay %q exited with %d, want %d and %q:\n%s", args, got.ExitCode, exitCode, text, got.Stderr)
	}
}

// takeAll empties a queue.
func takeAll(server *bridge.Server, queue string) []string {
	return strings.Fields(server.Do("", "get", queue, "--all"))
}

// archiveNumbers puts 0 to count-1 on ORDERS, and waits until they are archived.
func archiveNumbers(server *bridge.Server, count int) (numbers []string) {
	for n := range count {
		numbers = append(numbers, fmt.Sprint(n))
	}
	server.Do(strings.Join(numbers, "\n"), "put", "ORDERS")
	server.Do("", "drain")
	return numbers
}

func awaitOrders(t *testing.T, server *bridge.Server, least int) {
	t.Helper()
	testenv.Eventually(t, "the replay to advance", func() error {
		if depth := depthOf(t, server, "ORDERS"); depth < least {
			return fmt.Errorf("%d of %d messages are there", depth, least)
		}
		return nil
	})
}

func TestReplayLeavesOutWhatAnUncommittedGetHolds(t *testing.T) {
	t.Parallel()
	archive := t.TempDir()
	server := runArchiving(t, archive)
	numbers := archiveNumbers(server, 3)
	unit, err := server.Client.Begin(t.Context())
	testenv.Require(t, err)
	hold := apiclient.GetOptions{Unit: unit.ID, Count: 2}
	testenv.Require(t, server.Client.Get(t.Context(), "ORDERS", hold, func(*message.Record) error { return nil }))

	wantReplay(t, server, 0, "replayed 0 messages, and skipped 0 already replayed, 3 still queued", archive)
	testenv.Require(t, server.Client.Backout(t.Context(), unit.ID))
	if got := takeAll(server, "ORDERS"); !slices.Equal(got, numbers) {
		t.Errorf("got %q", got)
	}
}

func TestReplayLeavesOutWhatIsConsumedWhileItRuns(t *testing.T) {
	t.Parallel()
	archive := t.TempDir()
	server := runArchiving(t, archive)
	numbers := archiveNumbers(server, 6)
	server.Do("", "get", "ORDERS", "--count", "3")
	// The replay finds room for one of the three that have gone, and waits there.
	server.Do("ALTER QLOCAL(ORDERS) MAXDEPTH(4)", "mqsc")
	replay, logPath := startReplay(t, server, archive)
	awaitOrders(t, server, 4)
	got := takeAll(server, "ORDERS")
	server.Do("ALTER QLOCAL(ORDERS) MAXDEPTH(100)", "mqsc")
	<-replay.Done()

	got = append(got, takeAll(server, "ORDERS")...)
	if slices.Sort(got); !slices.Equal(got, numbers) {
		t.Errorf("got %q:\n%s", got, testenv.Tail(logPath, 20))
	}
}

func TestAKilledReplayToAnotherQueueManagerPutsEachMessageOnce(t *testing.T) {
	t.Parallel()
	archive := t.TempDir()
	server := runArchiving(t, archive)
	server.Do("DEFINE CHANNEL(APP) CHLTYPE(SVRCONN)", "mqsc")
	numbers := archiveNumbers(server, 1500)
	takeAll(server, "ORDERS")
	args := []string{archive, "--conn-name", server.ConnName(), "--channel", "APP", "--ledger", t.TempDir(), "--in-doubt", "put"}

	// Nothing is consumed until the end, so a commit that cannot be found did not happen.
	for kill := 1; kill <= 3; kill++ {
		replay, _ := startReplay(t, server, append(args, "--rate", "1000")...)
		awaitOrders(t, server, 300*kill)
		replay.Kill()
	}
	wantReplay(t, server, 0, "already replayed", args...)
	if got := takeAll(server, "ORDERS"); !slices.Equal(got, numbers) {
		t.Fatalf("got %d messages, which are not the %d in their order", len(got), len(numbers))
	}
	server.Do("", "drain")
	wantReplay(t, server, 0, "replayed 0 messages, and skipped 3000 already replayed", args...)
}

// The fixture is from the first release. Its two orders were archived in full and masked,
// and consumed. The full ones were then replayed to ORDERS and the masked to TEST, and consumed again.
func TestVersion1LedgersAndArchivesAreHonoured(t *testing.T) {
	t.Parallel()
	testenv.RequireTools(t, "tar")
	server := bridge.New(t, bridge.Options{})
	testenv.Require(t, exec.Command("tar", "-xzf", filepath.Join("testdata", "replayed-v1.tar.gz"), "-C", server.Dir).Run())
	server.Start()
	wantReplay(t, server, 0, "replayed 0 messages, and skipped 2 already replayed", "full")
	wantReplay(t, server, 0, "replayed 0 messages, and skipped 2 already replayed", "masked", "--to", "TEST")

	// These masked records have no mark, and the same ids as the full ones.
	wantReplay(t, server, 1, "left out 2 masked messages", "masked", "--again")
	server.Do("DEFINE QLOCAL(BOTH)", "mqsc")
	wantReplay(t, server, 0, "replayed 2 messages to BOTH", "masked", "--to", "BOTH")
	wantReplay(t, server, 0, "replayed 2 messages to BOTH", "full", "--to", "BOTH")
	if got := server.Do("", "browse", "BOTH", "--json"); strings.Count(got, `"Expiry":-1`) != 4 {
		t.Errorf("some have the copy's expiry:\n%s", got)
	}
	wantReplay(t, server, 0, "replayed 2 messages to ORDERS", "full", "--again", "--expiry", "keep")
	if got := server.Do("", "browse", "ORDERS", "--json"); strings.Count(got, `"total\":0`) > 0 || strings.Contains(got, `"Expiry":-1`) {
		t.Errorf("got:\n%s", got)
	}
}
