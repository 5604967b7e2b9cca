package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func openOn(disk *simdisk.Disk, o mqcore.Options) (*mqcore.Manager, error) {
	log, err := journal.Open("/journal", journal.Options{FS: disk, SegmentBytes: 64 << 10, Logger: o.Logger})
	if err != nil {
		return nil, err
	}
	return mqcore.OpenLog(log, o)
}

// running is a server on a simulated disk.
type running struct {
	disk   *simdisk.Disk
	info   Info
	client *apiclient.Client
	// reopen decides each recovery, which waits for it.
	reopen chan error
	reload chan os.Signal
	wait   func() error
	cancel context.CancelFunc
}

func start(t *testing.T, environ ...string) *running {
	t.Parallel()
	environ = append(environ, "BRIDGE_DATA_DIR="+t.TempDir(), "BRIDGE_MQ_ADDR=127.0.0.1:0", "BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_METRICS_ADDR=127.0.0.1:0")
	ctx, cancel := context.WithCancel(t.Context())
	r := &running{disk: simdisk.New(), reopen: make(chan error, maxRecoveries), cancel: cancel}
	r.reopen <- nil
	var options Options
	options.open = func(_ string, o mqcore.Options) (*mqcore.Manager, error) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case err := <-r.reopen:
			if err != nil {
				return nil, err
			}
			return openOn(r.disk, o)
		}
	}
	r.launch(ctx, t, environ, options)
	return r
}

// launch runs a server until ctx ends, and returns once it has started.
func (r *running) launch(ctx context.Context, t *testing.T, environ []string, options Options) {
	t.Helper()
	settings, err := config.Load(environ)
	must(t, err)
	started, ended := make(chan Info, 1), make(chan error, 1)
	r.reload = make(chan os.Signal)
	options.Logger, options.Started = slog.New(slog.NewTextHandler(t.Output(), nil)), func(i Info) { started <- i }
	options.Reload, options.Load = r.reload, func() (*config.Settings, error) { return config.Load(environ) }
	go func() { ended <- Run(ctx, settings, options) }()
	select {
	case r.info = <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	r.wait = sync.OnceValue(func() error { return <-ended })
	t.Cleanup(func() { _ = r.wait() })
	r.client, err = apiclient.New(apiclient.Options{URL: "http://" + r.info.HTTPAddr.String()})
	must(t, err)
}

func (r *running) probe(t *testing.T, path string) int {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + r.info.MetricsAddr.String() + path)
	must(t, err)
	must(t, response.Body.Close())
	return response.StatusCode
}

func (r *running) put(t *testing.T, body string) error {
	_, err := r.client.Put(t.Context(), "DEV.QUEUE.1", []*message.Record{{Message: *message.NewText(body)}}, apiclient.PutOptions{})
	return err
}

// fail breaks the next sync, and waits until the server has stopped its queue manager.
func (r *running) fail(t *testing.T) {
	r.disk.Inject(simdisk.Fault{Ops: simdisk.OpSync})
	_, _ = r.client.MQSC(t.Context(), "DEFINE QLOCAL(ANY)")
	eventually(t, "the failure", func() bool {
		return r.probe(t, "/readyz") == http.StatusServiceUnavailable && r.probe(t, "/startupz") == http.StatusServiceUnavailable
	})
}

func TestAFailedManagerIsRecoveredWithoutRunningScriptsAgain(t *testing.T) {
	script := filepath.Join(t.TempDir(), "start.mqsc")
	must(t, os.WriteFile(script, []byte("DEFINE QL(DEV.STREAM.QUEUE)\nDEFINE QL(DEV.QUEUE.1) STREAMQ(DEV.STREAM.QUEUE) DEFPSIST(YES) REPLACE\n"), 0o600))
	r := start(t, "BRIDGE_MQSC="+script)
	must(t, r.put(t, "before"))
	_, err := r.client.MQSC(t.Context(), "ALTER QL(DEV.QUEUE.1) MAXDEPTH(77)")
	must(t, err)

	r.fail(t)
	if code := r.probe(t, "/healthz"); code != http.StatusOK {
		t.Errorf("/healthz is %d during a recovery", code)
	}
	r.reopen <- nil
	eventually(t, "the recovery", func() bool { return r.probe(t, "/readyz") == http.StatusOK })
	must(t, r.put(t, "after"))
	client, err := net.Dial("tcp", r.info.MQAddr.String())
	must(t, err)
	defer client.Close() // Left open, it must not hold up the stop.

	var status *apiclient.Status
	eventually(t, "the archive", func() bool {
		status, err = r.client.Status(t.Context())
		return err == nil && status.Sinks[0].Delivered == 2
	})
	q := status.Queues[slices.IndexFunc(status.Queues, func(q apiclient.QueueStatus) bool { return q.Name == "DEV.QUEUE.1" })]
	if q.Depth != 2 || q.MaxDepth != 77 {
		t.Errorf("after the recovery the queue is %+v", q)
	}
	r.cancel()
	must(t, r.wait())
}

func TestDamageEndsTheServer(t *testing.T) {
	r := start(t)
	r.fail(t)
	r.reopen <- fmt.Errorf("%w: segment 1", journal.ErrDamaged)
	if err := r.wait(); !errors.Is(err, journal.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestASinksOutageLeavesTheServerReady(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0") // it never answers
	must(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	r := start(t, "BRIDGE_KAFKA_BROKERS="+silent.Addr().String())
	must(t, r.put(t, "one"))
	eventually(t, "the archive alone to deliver", func() bool {
		status, err := r.client.Status(t.Context())
		return err == nil && status.Sinks[0].Delivered == 1 && status.Sinks[1].Backlog == 1
	})
	if code := r.probe(t, "/readyz"); code != http.StatusOK {
		t.Errorf("/readyz is %d", code)
	}
	r.cancel()
	must(t, r.wait())
}

func TestDefaultObjectsSurviveAPowerCutAtAnyPointOfTheFirstStart(t *testing.T) {
	quiet := slog.New(slog.DiscardHandler)
	options := mqcore.Options{Logger: quiet, Prepare: (&server{Options: Options{Logger: quiet}, settings: &config.Settings{}}).prepare}
	for n, cut := 1, true; cut; n++ {
		disk := simdisk.New()
		disk.HaltAt(n)
		m, err := openOn(disk, options)
		cut = err != nil
		after := disk.PowerCut(uint64(n))
		if !cut {
			_ = m.Close()
		}

		m, err = openOn(after, options)
		must(t, err)
		conn, err := privileged(m)
		must(t, err)
		for _, o := range append(slices.Clone(defaultObjects), adminRule) {
			if _, err := conn.Object(o.kind, o.name); err != nil {
				t.Errorf("after a cut at operation %d: %v", n, err)
			}
		}
		if qmgr, err := conn.Object(mqcore.QMgr, ""); qmgr.Attributes["DEADQ"] != defaultDeadLetterQueue {
			t.Errorf("after a cut at operation %d DEADQ is %q: %v", n, qmgr.Attributes["DEADQ"], err)
		}
		must(t, m.Close())
	}
}
