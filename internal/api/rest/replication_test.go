package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
)

// lostLease is a leader's log that learns of its deposal only when it is asked.
type lostLease struct {
	journal.Log
	deposed atomic.Bool
}

func (l *lostLease) Lost() <-chan struct{} { return nil }

func (l *lostLease) Confirm() error {
	if l.deposed.Load() {
		return fmt.Errorf("%w: another bridge has taken over", journal.ErrFailed)
	}
	return nil
}

// The unit is unknown here, as is the key. A successor may have both, and a 404 would
// tell the caller that the commit never happened, and so to do the work again.
func TestADeposedLeaderNeverSaysThatACommitWasNotMade(t *testing.T) {
	f := start(t)
	f.close()
	log := &lostLease{Log: must(journal.Open("/journal", journal.Options{FS: f.disk, Logger: quiet}))}
	f.manager = must(mqcore.OpenLog(log, mqcore.Options{Authorizer: f.users, Logger: quiet}))
	f.serve(nil)
	const commit, key = "POST /api/v1/units/elsewhere/commit", "Idempotency-Key: k"
	f.do(commit, "", key).want(404, "MQRC_HCONN_ERROR")
	log.deposed.Store(true)
	f.do(commit, "", key).want(503, "another bridge has taken over")
}

func TestALeaderThatIsCutOffRefusesPutsAndCommitsAndIsNotReady(t *testing.T) {
	f := start(t)
	unit := f.begin()
	f.do(putRaw+"?unit="+unit, "pending")
	var connected atomic.Bool
	f.handler.replication = func() *apiclient.Replication { return &apiclient.Replication{Connected: connected.Load()} }
	f.handler.inTouch = func(context.Context) error {
		if !connected.Load() {
			return ErrCutOff
		}
		return nil
	}
	commit := "POST /api/v1/units/" + unit + "/commit"
	for _, request := range []string{putRaw, commit} {
		f.do(request, "").want(503, "not connected to NATS", `"outcome":"failed"`, `"standby":true`)
	}
	f.do("GET /api/v1/status", "").want(200, `"ready":false`, "not connected to NATS")
	f.wantBodies("Q")

	connected.Store(true)
	f.do(commit, "").want(204)
	f.do("GET /api/v1/status", "").want(200, `"ready":true`)
	f.wantBodies("Q", "pending")
}

func TestAStandbyExplainsItselfOnlyToThoseWhoLogIn(t *testing.T) {
	const inside = "nats.internal:4222"
	standby := NewStandby(Options{Users: auth.New("right", ""), Logger: quiet, Replication: func() *apiclient.Replication { return nil }},
		"PAY", func() error { return errors.New("no connection to " + inside) })
	defer standby.Close()
	f := &fixture{t: t, server: httptest.NewServer(standby)}
	defer f.server.Close()
	for request, status := range map[string]int{putRaw: 503, "GET /ibmmq/rest/v2/admin/qmgr": 503, "GET /anything": 503, "GET /api/v1/status": 401} {
		for _, login := range []string{"Accept: */*", "User: admin:wrong"} {
			if r := f.do(request, "", login).want(status); strings.Contains(r.body, inside) || strings.Contains(r.body, "PAY") {
				t.Errorf("%s gives %s", request, r.body)
			}
		}
		if r := f.do(request, "", "User: admin:right"); !strings.Contains(r.body, inside) {
			t.Errorf("with a login, %s gives %s", request, r.body)
		}
	}
}
