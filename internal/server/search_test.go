package server

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/nats"
)

func TestSearchFindsAMessageOnItsQueueAndInTheArchive(t *testing.T) {
	r := start(t)
	m := message.NewText("order")
	m.MsgID = message.ID{0xAB}
	_, err := r.client.Put(t.Context(), r.info.Example.Queue, []*message.Record{{Message: *m}}, apiclient.PutOptions{})
	must(t, err)
	eventually(t, "the copy to be archived", func() bool {
		result, err := r.client.Search(t.Context(), m.MsgID, time.Now().Add(-time.Hour), time.Time{})
		must(t, err)
		var places []string
		for _, match := range result.Matches {
			places = append(places, match.Queue+match.Archive)
		}
		return len(result.Incomplete) == 0 && slices.Equal(places, []string{r.info.Example.Queue, "archive"})
	})
}

func TestSearchFollowsAReloadOfTheSinks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "sinks.yaml")
	configure := func(sink string) {
		text := fmt.Sprintf("sinks:\n- {name: %s, queue: DEV.QUEUE.2, file: {dir: %q}}\n", sink, filepath.Join(dir, sink))
		must(t, os.WriteFile(file, []byte(text), 0o600))
	}
	load := func() (*config.Settings, error) {
		return config.Load([]string{"BRIDGE_CONFIG=" + file, "BRIDGE_DATA_DIR=" + filepath.Join(dir, "data"),
			"BRIDGE_MQ_ADDR=127.0.0.1:0", "BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_METRICS_ADDR=127.0.0.1:0"})
	}
	configure("before")
	settings, err := load()
	must(t, err)
	reload, started, ended := make(chan os.Signal), make(chan Info, 1), make(chan error, 1)
	options := Options{Logger: slog.New(slog.NewTextHandler(t.Output(), nil)), Started: func(i Info) { started <- i }, Reload: reload, Load: load}
	go func() { ended <- Run(t.Context(), settings, options) }()
	var info Info
	select {
	case info = <-started:
		t.Cleanup(func() { must(t, <-ended) })
	case err := <-ended:
		t.Fatal(err)
	}
	client, err := apiclient.New(apiclient.Options{URL: "http://" + info.HTTPAddr.String()})
	must(t, err)

	configure("after")
	reload <- syscall.SIGHUP
	reload <- syscall.SIGHUP // This is taken once the first is done.
	m := message.NewText("order")
	m.MsgID = message.ID{0xAB}
	_, err = client.Put(t.Context(), "DEV.QUEUE.2", []*message.Record{{Message: *m}}, apiclient.PutOptions{})
	must(t, err)
	eventually(t, "a match in the new archive", func() bool {
		result, err := client.Search(t.Context(), m.MsgID, time.Time{}, time.Time{})
		must(t, err)
		return slices.ContainsFunc(result.Matches, func(m apiclient.Match) bool { return m.Archive == "after" })
	})
}

func TestSearchSaysThatItHasNotReadAReplicatedArchiveInABucket(t *testing.T) {
	t.Parallel()
	sinks := fmt.Sprintf("sinks:\n- name: far\n  queue: DEV.QUEUE.2\n  file:\n    dir: %q\n"+
		"    upload: {url: 's3://orders/x', endpoint: 'http://%s', region: here, accessKeyId: a, secretAccessKey: b}\n",
		filepath.Join(t.TempDir(), "spool"), testenv.FreeAddr(t))
	i := join(t, steady, memberSettings(t, nats.Start(t).URL, "BRIDGE_CONFIG="+textFile(t, sinks)))
	i.awaitLead()
	result, err := i.client.Search(t.Context(), message.ID{0xAB}, time.Time{}, time.Time{})
	must(t, err)
	if len(result.Incomplete) != 1 || !strings.Contains(result.Incomplete[0], "s3://orders/x") {
		t.Errorf("the gaps are %q, want one that names the bucket", result.Incomplete)
	}
}
