package server

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"mqbridge/config"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
)

func fetchProbe(t *testing.T, addr net.Addr, path string) (code int, body string) {
	t.Helper()
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + addr.String() + path)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func wantAliveButUnready(t *testing.T, addr net.Addr) {
	t.Helper()
	if code, _ := fetchProbe(t, addr, "/healthz"); code != http.StatusOK {
		t.Errorf("/healthz is %d", code)
	}
	for _, path := range []string{"/startupz", "/readyz"} {
		if code, _ := fetchProbe(t, addr, path); code != http.StatusServiceUnavailable {
			t.Errorf("%s is %d", path, code)
		}
	}
	if code, body := fetchProbe(t, addr, "/metrics"); code != http.StatusOK || !strings.Contains(body, "\nmqbridge_ready 0\n") {
		t.Errorf("/metrics is %d:\n%s", code, body)
	}
}

func TestProbesAnswerWhileTheJournalIsFirstRead(t *testing.T) {
	t.Parallel()
	free, err := net.Listen("tcp", "127.0.0.1:0") // the server tells its ports only once it has started
	must(t, err)
	addr := free.Addr()
	settings, err := config.Load([]string{
		"BRIDGE_DATA_DIR=" + t.TempDir(), "BRIDGE_MQ_ADDR=127.0.0.1:0", "BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_METRICS_ADDR=" + addr.String(),
	})
	must(t, err)
	must(t, free.Close())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	must(t, Run(ctx, settings, Options{
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
		open: func(_ string, o mqcore.Options) (*mqcore.Manager, error) {
			wantAliveButUnready(t, addr)
			return openOn(simdisk.New(), o)
		},
		Started: func(Info) {
			for _, path := range []string{"/startupz", "/readyz"} {
				if code, body := fetchProbe(t, addr, path); code != http.StatusOK {
					t.Errorf("once started, %s is %d: %s", path, code, body)
				}
			}
			cancel()
		},
	}))
}

func TestMetricsLastThroughARecovery(t *testing.T) {
	r := start(t)
	must(t, r.put(t, "before"))
	r.fail(t)
	wantAliveButUnready(t, r.info.MetricsAddr)
	r.reopen <- nil
	eventually(t, "the new queue manager's metrics", func() bool {
		_, body := fetchProbe(t, r.info.MetricsAddr, "/metrics")
		return strings.Contains(body, "\nmqbridge_ready 1\n") && strings.Contains(body, `queue="DEV.QUEUE.1"`)
	})
}
