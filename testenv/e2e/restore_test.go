package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
)

func TestRestoredDataFolderHaltsItsKafkaSinkAndLosesNothing(t *testing.T) {
	server, broker := runBesideKafka(t)
	put(t, server, "delivered before the backup")
	name := server.AwaitSink(kafkaSink, "to deliver", func(sink apiclient.SinkStatus) bool { return sink.Delivered == 1 }).Name
	server.Do("", "sink", "pause", name)
	put(t, server, "queued in the backup")
	server.Stop()
	backup := filepath.Join(t.TempDir(), "backup")
	testenv.Require(t, os.CopyFS(backup, os.DirFS(server.DataDir)))

	server.Start()
	server.Do("", "sink", "resume", name)
	put(t, server, "put after the backup")
	server.AwaitDrained(kafkaSink)
	server.Stop()
	delivered := []string{"delivered before the backup", "queued in the backup", "put after the backup"}
	expect(t, "Kafka", values(inKafka(t, broker)), delivered...)

	testenv.Require(t, os.RemoveAll(server.DataDir))
	testenv.Require(t, os.Rename(backup, server.DataDir))
	server.Start()
	server.Do("", "sink", "resume", name)
	isHalted := func(sink apiclient.SinkStatus) bool { return sink.State == "halted" }
	server.AwaitSink(kafkaSink, "to halt", isHalted)
	if status := server.Try("", "status").Stdout; !strings.Contains(status, "halted") || !strings.Contains(status, "sink reset "+name) {
		t.Errorf("bridge status does not show the halt and the way out:\n%s", status)
	}

	// The halt survives a crash. Puts and the archive go on, and Kafka gets nothing.
	put(t, server, "put after the restore")
	server.Kill()
	server.Start()
	server.AwaitSink(kafkaSink, "to stay halted", isHalted)
	server.AwaitDrained(archiveSink)
	held := []string{"delivered before the backup", "queued in the backup", "put after the restore"}
	expect(t, sourceQueue, browsed(t, server, sourceQueue), held...)
	expect(t, "the archive", archived(t, server, defaultArchive(server)), held...)
	expect(t, streamQueue, browsed(t, server, streamQueue), held[1:]...)
	expect(t, "Kafka", values(inKafka(t, broker)), delivered...)

	reset := server.Try("", "sink", "reset", name)
	if reset.ExitCode != 0 || !strings.Contains(reset.Stdout+reset.Stderr, "2 messages) may arrive twice") {
		t.Fatalf("bridge sink reset does not say what may repeat: %+v", reset)
	}
	server.AwaitDrained(kafkaSink)
	records := inKafka(t, broker)
	expect(t, "Kafka", values(records), append(delivered, held[1:]...)...)

	// A consumer can drop the repeat by its id, without dropping the new message.
	id := func(i int) string { return header(records[i], "MQ-Id") }
	if id(1) != id(3) || id(2) == id(4) {
		t.Errorf("the repeat has the ids %s and %s; the two different messages have %s and %s", id(1), id(3), id(2), id(4))
	}
}
