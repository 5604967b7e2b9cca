package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// BenchmarkRecovery compares batched puts over /api/v1 with archiving them as a
// backlog and with replaying that archive. It replays a quarter of the archive
// first, to show that memory does not follow its size. It needs Linux.
func BenchmarkRecovery(b *testing.B) {
	const messages, batchSize, mebibyte = 200_000, 1000, 1 << 20
	archive := b.TempDir()
	server := runArchiving(b, archive)
	server.Do("DEFINE QLOCAL(SMALL) MAXDEPTH(999999999)\nDEFINE QLOCAL(LARGE) MAXDEPTH(999999999)\n", "mqsc")

	random, batch := rand.NewChaCha8([32]byte{}), make([]*message.Record, batchSize)
	for i := range batch {
		batch[i] = &message.Record{Message: *message.New(make([]byte, 1<<10))}
		batch[i].Persistence = message.Persistent
		_, _ = random.Read(batch[i].Body)
	}
	var putting, archiving time.Duration
	grow := func(count int) {
		server.Do("", "sink", "pause", "recovery")
		start := time.Now()
		for range count / batchSize {
			_, err := server.Client.Put(b.Context(), "ORDERS", batch, apiclient.PutOptions{})
			testenv.Require(b, err)
		}
		putting += time.Since(start)
		start = time.Now()
		_, err := server.Client.Sink(b.Context(), "recovery", apiclient.SinkResume)
		testenv.Require(b, err)
		server.AwaitDrained(archiveSink)
		archiving += time.Since(start)
	}
	grow(messages / 4)
	_, smallPeak := measureReplay(b, server, archive, "SMALL", messages/4)
	grow(messages - messages/4)
	replaying, largePeak := measureReplay(b, server, archive, "LARGE", messages)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(messages/putting.Seconds(), "puts/s")
	b.ReportMetric(messages/archiving.Seconds(), "archived/s")
	b.ReportMetric(messages/replaying.Seconds(), "replayed/s")
	b.ReportMetric(putting.Seconds()/archiving.Seconds(), "archived/put")
	b.ReportMetric(putting.Seconds()/replaying.Seconds(), "replayed/put")
	b.ReportMetric(float64(smallPeak)/mebibyte, "replay-50k-peak-MiB")
	b.ReportMetric(float64(largePeak)/mebibyte, "replay-200k-peak-MiB")
}

// measureReplay samples the command's peak memory while it runs. What wait4
// reports would include this process's, from before the exec.
func measureReplay(b *testing.B, server *bridge.Server, archive, to string, count int) (took time.Duration, peakBytes int64) {
	start := time.Now()
	replay, logPath := startReplay(b, server, archive, "--to", to)
	for samples := time.Tick(20 * time.Millisecond); took == 0; {
		select {
		case <-replay.Done():
			took = time.Since(start)
		case <-samples:
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", replay.PID()))
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			var kibibytes int64
			if _, err := fmt.Sscan(peak, &kibibytes); err == nil {
				peakBytes = kibibytes << 10
			}
		}
	}
	if depth := depthOf(b, server, to); depth != count {
		b.Fatalf("%d of %d messages were replayed:\n%s", depth, count, testenv.Tail(logPath, 20))
	}
	return took, peakBytes
}
