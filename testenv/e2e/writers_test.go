package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// The pace bounds what a long outage can pile up, and the count bounds the run.
const (
	putInterval      = 10 * time.Millisecond
	maxPutsPerWriter = 50_000
)

// writers put persistent messages, each waiting for one put before the next.
type writers struct {
	history history
	acks    []atomic.Int64
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// startWriters shares n writers among the servers. Even ones use /api/v1, whose
// client repeats a put that lost its answer. Odd ones use IBM's API and do not.
func startWriters(t *testing.T, n int, servers ...*bridge.Server) *writers {
	stopping, cancel := context.WithCancel(t.Context())
	w := &writers{history: make(history, n), acks: make([]atomic.Int64, n), cancel: cancel}
	t.Cleanup(func() { w.stop() })
	for writer := range n {
		server, send := servers[writer%len(servers)], putWithKey
		if writer%2 == 1 {
			send = putAsIBM
		}
		w.running.Go(func() {
			pace := time.NewTicker(putInterval)
			defer pace.Stop()
			for sequence := 0; sequence < maxPutsPerWriter && stopping.Err() == nil; sequence++ {
				// A put in flight outlives stop, so that its outcome is known.
				result := send(t.Context(), server, body(writer, sequence))
				w.history[writer] = append(w.history[writer], result)
				if result == acknowledged {
					w.acks[writer].Add(1)
				}
				<-pace.C
			}
		})
	}
	return w
}

// awaitMore waits until every writer has had n more puts acknowledged.
func (w *writers) awaitMore(t *testing.T, n int64) {
	t.Helper()
	targets := make([]int64, len(w.acks))
	for writer := range targets {
		targets[writer] = w.acks[writer].Load() + n
	}
	testenv.Eventually(t, "puts to be acknowledged", func() error {
		for writer, target := range targets {
			if got := w.acks[writer].Load(); got < target {
				return fmt.Errorf("writer %d is at %d of %d", writer, got, target)
			}
		}
		return nil
	})
}

func (w *writers) stop() history {
	w.cancel()
	w.running.Wait()
	return w.history
}

func putWithKey(ctx context.Context, server *bridge.Server, text string) outcome {
	record := &message.Record{Message: *message.NewText(text)}
	record.Persistence = message.Persistent
	_, err := server.Client.Put(ctx, sourceQueue, []*message.Record{record}, apiclient.PutOptions{})
	switch {
	case err == nil:
		return acknowledged
	case apiclient.IsUnknown(err):
		return unknown
	}
	return refused
}

func messageURL(server *bridge.Server) string {
	return server.URL + "/ibmmq/rest/v2/messaging/qmgr/QM1/queue/" + sourceQueue + "/message"
}

var ibmClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: testenv.Patience}

func putAsIBM(ctx context.Context, server *bridge.Server, text string) outcome {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, messageURL(server), strings.NewReader(text))
	if err != nil {
		return refused
	}
	request.Header.Set("Content-Type", "text/plain;charset=utf-8")
	request.Header.Set("ibm-mq-rest-csrf-token", "x")
	request.Header.Set("ibm-mq-md-persistence", "persistent")
	response, err := ibmClient.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return refused
	}
	if err != nil {
		return unknown
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusCreated:
		return acknowledged
	case response.StatusCode >= http.StatusInternalServerError:
		return unknown
	}
	return refused
}
