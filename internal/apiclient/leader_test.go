package apiclient

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// instance counts the commands that it acts on.
type instance struct {
	*httptest.Server
	leads, losesAnswers atomic.Bool
	acted               atomic.Int32
}

func newInstance(t *testing.T, qmgr string) *instance {
	i := &instance{}
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var answer any = MQSCResult{}
		switch leads := i.leads.Load(); {
		case r.URL.Path == "/api/v1/status" && leads:
			answer = Status{QMgr: qmgr, Replication: &Replication{Role: RoleLeader}}
		case r.URL.Path == "/api/v1/status":
			answer = Status{QMgr: qmgr, Problem: "NATS is down", Replication: &Replication{Role: RoleStandby}}
		case !leads:
			w.WriteHeader(http.StatusServiceUnavailable)
			answer = ErrorBody{&Error{Outcome: OutcomeFailed, Standby: true}}
		default:
			if i.acted.Add(1); i.losesAnswers.Load() {
				panic(http.ErrAbortHandler)
			}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(i.Close)
	return i
}

func clientOfAll(t *testing.T, urls ...string) (c *Client, command func() error) {
	c, err := New(Options{URL: strings.Join(urls, ", ")})
	if err != nil {
		t.Fatal(err)
	}
	return c, func() error {
		_, err := c.MQSC(t.Context(), "CLEAR QLOCAL(Q)")
		return err
	}
}

func TestACallFollowsTheLeadPastDeadAndFrozenInstances(t *testing.T) {
	dead, a, b := newInstance(t, "QM"), newInstance(t, "QM"), newInstance(t, "QM")
	frozen := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer frozen.Close()
	dead.Close()
	c, command := clientOfAll(t, dead.URL, frozen.URL, a.URL, b.URL)
	for _, leader := range []*instance{b, a} {
		a.leads.Store(leader == a)
		b.leads.Store(leader == b)
		if err := command(); err != nil || leader.acted.Load() != 1 || c.URL() != leader.URL {
			t.Errorf("got %v from %s, and %s acted %d times", err, c.URL(), leader.URL, leader.acted.Load())
		}
	}
}

func TestACallWhoseOutcomeIsUnknownGoesToNoOtherInstance(t *testing.T) {
	a, b := newInstance(t, "QM"), newInstance(t, "QM")
	_, command := clientOfAll(t, a.URL, b.URL)
	a.leads.Store(true)
	if err := command(); err != nil {
		t.Fatal(err)
	}
	a.losesAnswers.Store(true)
	b.leads.Store(true)
	if err := command(); !IsUnknown(err) || a.acted.Load() != 2 || b.acted.Load() != 0 {
		t.Errorf("got %v, and they acted %d and %d times", err, a.acted.Load(), b.acted.Load())
	}
}

func TestWithNoLeaderACallFailsPlainlyAndTheStatusIsAStandbys(t *testing.T) {
	dead, standby := newInstance(t, "QM"), newInstance(t, "QM")
	dead.Close()
	c, command := clientOfAll(t, strings.Replace(dead.URL, "//", "//admin:se,cret@", 1), standby.URL)
	err := command()
	if text := fmt.Sprint(err); IsUnknown(err) || !strings.Contains(text, dead.URL) || !strings.Contains(text, standby.URL+": NATS is down") || strings.Contains(text, "cret") {
		t.Errorf("got %v", err)
	}
	if status, err := c.Status(t.Context()); err != nil || status.Replication.Role != RoleStandby {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestAnotherQueueManagerDoesNotStandInForTheFirst(t *testing.T) {
	ours, other := newInstance(t, "PAY"), newInstance(t, "TEST")
	c, command := clientOfAll(t, ours.URL, other.URL)
	if _, err := c.statusOf(t.Context(), c.servers[0]); err != nil {
		t.Fatal(err)
	}
	other.leads.Store(true)
	if err := command(); !strings.Contains(fmt.Sprint(err), "list the instances of one") || other.acted.Load() != 0 {
		t.Errorf("got %v", err)
	}
}
