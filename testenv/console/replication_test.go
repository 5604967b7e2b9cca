package console

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/api/console"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

func TestAnOpenPageFollowsItsInstanceFromStandbyToLeaderAndBack(t *testing.T) {
	needBrowser(t)
	stream := nats.Start(t) // Alone, it cannot keep the promise, which the pages must say.
	instance := func(name string) *bridge.Server {
		return bridge.New(t, bridge.Options{MQSC: shop, Config: "sinks: []", Env: []string{
			"BRIDGE_QMGR=QM1", "BRIDGE_INSTANCE=" + name, "BRIDGE_NATS_URL=" + stream.URL, "BRIDGE_NATS_REPLICAS=1",
		}})
	}
	east, west := instance("east"), instance("west")
	east.Do("", "cluster", "init")
	east.Start()
	east.Do("order 1\n", "put", "ORDERS")
	west.Join()

	b := open(t, west, "503", "net::ERR_")
	west.Follow(east)
	b.visit("#/queue?name=ORDERS")
	b.see("main", "west is standing by", "The queues of QM1 are on east", "fewer than 3 replicas")
	b.see("#session", "west · standby")
	b.shoot("standby")

	east.Stop()
	b.see("main", "order 1")
	b.see("#session", "west · leader")
	b.click(`nav a[href="#/"]`)
	b.see("main", "There is no standby")
	east.Join()
	east.Follow(west)
	b.see(".instances tbody tr + tr", "east", "standby", "none")
	b.shoot("leader")

	// Frozen, it is deposed, and learns so when it wakes.
	east.Follow(west)
	west.Signal(syscall.SIGSTOP)
	east.AwaitLead()
	west.Signal(syscall.SIGCONT)
	b.see("main", "west is standing by", "The queues of QM1 are on east")

	stream.Stop()
	b.see("main", "west is cut off from NATS")
	b.shoot("cut-off")
}

// A real server passes through this state too quickly to be caught every time.
func TestAPageWaitsForANewLeaderToRecover(t *testing.T) {
	needBrowser(t)
	var recovered atomic.Bool
	api := httptest.NewServer(console.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/v1/status":
			_ = json.NewEncoder(w).Encode(apiclient.Status{
				QMgr: "QM1", Ready: recovered.Load(), Queues: []apiclient.QueueStatus{}, Sinks: []apiclient.SinkStatus{},
				Replication: &apiclient.Replication{Role: apiclient.RoleLeader, Instance: "west", Leader: "west", Connected: true},
			})
		case "/ibmmq/rest/v3/login":
			_, _ = io.WriteString(w, `{"user":[{"name":"admin","role":[]}]}`)
		default: // a browse, which finds nothing
			if !recovered.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}
	})))
	t.Cleanup(api.Close)
	b := open(t, &bridge.Server{URL: api.URL})
	b.visit("#/queue?name=ORDERS")
	b.see("main", "west is taking over")
	recovered.Store(true)
	b.see("main", "No messages")
}
