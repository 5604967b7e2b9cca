package e2e

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const drillScript = `ALTER QMGR MAXMSGL(104857600)
DEFINE QLOCAL(COPIES) MAXDEPTH(999999999) MAXMSGL(104857600)
DEFINE QLOCAL(ORDERS) MAXDEPTH(999999999) MAXMSGL(104857600) STREAMQ(COPIES) STRMQOS(MUSTDUP)
`

func runArchiving(tb testing.TB, archive string) *bridge.Server {
	tb.Helper()
	config := fmt.Sprintf("sinks: [{name: recovery, queue: COPIES, file: {dir: %q, maxSize: 16MiB}}]\n", archive)
	return bridge.Run(tb, bridge.Options{MQSC: drillScript, Config: config})
}

// startReplay starts `bridge replay`, which is killed when the test ends.
func startReplay(tb testing.TB, server *bridge.Server, args ...string) (process *testenv.Process, logPath string) {
	tb.Helper()
	cmd := exec.Command(bridge.Binary(tb), append([]string{"replay"}, args...)...)
	cmd.Env = append(bridge.CleanEnv(tb), "BRIDGE_URL="+server.URL)
	logPath = filepath.Join(tb.TempDir(), "replay.log")
	process, err := testenv.StartProcess(cmd, logPath)
	testenv.Require(tb, err)
	tb.Cleanup(process.Kill)
	return process, logPath
}

func depthOf(tb testing.TB, server *bridge.Server, queue string) int {
	tb.Helper()
	status, err := server.Client.Status(tb.Context())
	testenv.Require(tb, err)
	q := status.Queues[slices.IndexFunc(status.Queues, func(q apiclient.QueueStatus) bool { return q.Name == queue })]
	return q.Depth - q.Uncommitted
}

// mixedMessage returns message i of a drill that has two of 20 MB.
func mixedMessage(i, total int, random *rand.ChaCha8) *message.Record {
	noise := func(n int) []byte {
		data := make([]byte, n)
		_, _ = random.Read(data)
		return data
	}
	m := message.New(nil)
	switch {
	case i == total/4 || i == total*3/4:
		m.Body = noise(20_000_000)
	case i%6 == 0:
		m.Body = noise(1 + i%2000)
		copy(m.GroupID[:], noise(24))
		m.MsgFlags, m.MsgSeqNumber = message.FlagMsgInGroup, int32(i+1)
	case i%6 == 1: // "ORD1" in EBCDIC, in the CorrelId too
		m.Body, m.Format, m.CCSID, m.Encoding = []byte("\xD6\xD9\xC4\xF1"), message.FormatString, 500, 785
		copy(m.CorrelID[:], m.Body)
	case i%6 == 2:
		folder := fmt.Sprintf("<usr><n dt='i4'>%010d</n></usr>    ", i)
		m.Body, m.Format, m.Encoding = []byte("RFH "), message.FormatRFH2, message.EncodingBigEndian
		for _, n := range []int{2, 40 + len(folder), message.EncodingBigEndian, 1208} {
			m.Body = binary.BigEndian.AppendUint32(m.Body, uint32(n))
		}
		m.Body = append(m.Body, "MQSTR   \x00\x00\x00\x00\x00\x00\x04\xB8"...)
		m.Body = append(binary.BigEndian.AppendUint32(m.Body, uint32(len(folder))), folder+"behind a header"...)
	case i%6 == 3: // empty
	case i%6 == 4: // equal in every way but, perhaps, the put time
		m = message.NewText("twin")
		copy(m.MsgID[:], "always the same")
	default:
		m = message.NewText(fmt.Sprintf("{\"order\":%d,\"note\":\"né\\n\"}\r\n", i))
		m.MsgType, m.ReplyToQ = message.TypeRequest, "REPLIES"
		m.Properties = []message.Property{{Name: "n", Value: int64(i) << 40}, {Name: "raw", Value: noise(5)}, {Name: "none"}}
	}
	m.Persistence, m.Priority = message.Persistent, int32(i%4)
	return &message.Record{Message: *m}
}

// fingerprints returns a hash of each message on a queue. It covers everything but the record's ids.
func fingerprints(t *testing.T, server *bridge.Server, queue string) (sums [][sha256.Size]byte) {
	t.Helper()
	var line []byte
	testenv.Require(t, server.Client.Browse(t.Context(), queue, apiclient.GetOptions{}, func(r *message.Record) error {
		r.ID, r.ReplayOf = "", ""
		line = r.AppendJSON(line[:0])
		sums = append(sums, sha256.Sum256(line))
		return nil
	}))
	return sums
}

func TestAnArchiveRestoresADestroyedQueueManagerThroughKills(t *testing.T) {
	total := 100_000
	if testing.Short() {
		total = 10_000
	}
	archive := t.TempDir()
	old, random := runArchiving(t, archive), rand.NewChaCha8([32]byte{4})
	for first := 0; first < total; first += 1000 {
		batch := make([]*message.Record, 1000)
		for i := range batch {
			batch[i] = mixedMessage(first+i, total, random)
		}
		_, err := old.Client.Put(t.Context(), "ORDERS", batch, apiclient.PutOptions{})
		testenv.Require(t, err)
	}
	want := fingerprints(t, old, "ORDERS")
	old.AwaitDrained(archiveSink)
	old.Kill() // which leaves the last file unsealed
	testenv.Require(t, os.RemoveAll(old.DataDir))

	server := runArchiving(t, archive)
	awaitDepth := func(least int) {
		testenv.Eventually(t, "the replay to advance", func() error {
			if depth := depthOf(t, server, "ORDERS"); depth < least {
				return fmt.Errorf("%d of %d messages are there", depth, least)
			}
			return nil
		})
	}
	// The rate leaves time to kill each process while it has work to do.
	replay, logPath := startReplay(t, server, archive, "--rate", fmt.Sprint(total/10))
	awaitDepth(total * 2 / 5)
	server.Kill()
	server.Start()
	awaitDepth(depthOf(t, server, "ORDERS") + total/10)
	replay.Kill()
	if depthOf(t, server, "ORDERS") == total {
		t.Fatalf("the replay ended before it could be killed:\n%s", testenv.Tail(logPath, 20))
	}
	server.Do("", "replay", archive)

	if got := fingerprints(t, server, "ORDERS"); len(want) != total || !slices.Equal(got, want) {
		t.Fatalf("the %d messages restored are not the %d that were put, in their order", len(got), len(want))
	}
	if sink := server.Status().Sinks[0]; sink.Delivered != 0 || sink.Backlog != 0 {
		t.Errorf("replayed messages were streamed again: %+v", sink)
	}
}
