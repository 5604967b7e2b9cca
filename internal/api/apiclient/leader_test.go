package apiclient

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/testenv"
)

// instance counts the commands that it acts on.
type instance struct {
	*httptest.Server
	leads, losesAnswers, hangs, connected, recovers atomic.Bool
	asked, acted                                    atomic.Int32
	epoch                                           atomic.Uint64
	// key is the idempotency key of the last command.
	key atomic.Value
}

func newInstance(t *testing.T, qmgr string) *instance {
	i := &instance{}
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var answer any = MQSCResult{}
		switch leads := i.leads.Load(); {
		case r.URL.Path == "/api/v1/status" && leads:
			answer = Status{QMgr: qmgr, Replication: &Replication{Role: RoleLeader, Epoch: i.epoch.Load()}}
		case r.URL.Path == "/api/v1/status":
			i.asked.Add(1)
			answer = Status{QMgr: qmgr, Problem: "NATS is down", Replication: &Replication{Role: RoleStandby, Connected: i.connected.Load()}}
		case !leads || i.recovers.Load():
			i.asked.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			answer = ErrorBody{&Error{Outcome: OutcomeFailed, Standby: true}}
		default:
			i.key.Store(r.Header.Get(HeaderIdempotencyKey))
			if i.acted.Add(1); i.losesAnswers.Load() {
				panic(http.ErrAbortHandler)
			}
			if i.hangs.Load() {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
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
	const ample = time.Minute
	c.patience = patience{answer: ample, others: ample, takeOver: ample, call: ample}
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
	c.patience.others = time.Millisecond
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

func TestTheLeadersOfTwoQueueManagersAreBothRefused(t *testing.T) {
	a, b := newInstance(t, "PAY"), newInstance(t, "pay")
	a.leads.Store(true)
	b.leads.Store(true)
	_, command := clientOfAll(t, a.URL, b.URL)
	if err := command(); !strings.Contains(fmt.Sprint(err), "the same BRIDGE_QMGR") || a.acted.Load()+b.acted.Load() != 0 {
		t.Errorf("got %v", err)
	}
}

func TestOfTwoThatClaimToLeadTheNewerIsCalled(t *testing.T) {
	a, b := newInstance(t, "QM"), newInstance(t, "QM")
	a.leads.Store(true)
	b.leads.Store(true)
	b.epoch.Store(1)
	for range 10 {
		if _, command := clientOfAll(t, a.URL, b.URL); command() != nil || a.acted.Load() != 0 {
			t.Fatal("the newer leader was not called")
		}
	}
}

func await(t *testing.T, what string, count *atomic.Int32, least int32) {
	t.Helper()
	testenv.Eventually(t, what, func() error {
		if n := count.Load(); n < least {
			return fmt.Errorf("the count is %d", n)
		}
		return nil
	})
}

func TestACallWaitsForATakeOverButNotForEver(t *testing.T) {
	dead, standby := newInstance(t, "QM"), newInstance(t, "QM")
	dead.Close()
	standby.connected.Store(true)
	c, command := clientOfAll(t, dead.URL, standby.URL)
	c.patience.takeOver = time.Millisecond
	if err := command(); err == nil || IsUnknown(err) {
		t.Fatalf("got %v", err)
	}
	c.patience.takeOver = time.Minute
	standby.asked.Store(0)
	done := make(chan error, 1)
	go func() { done <- command() }()
	await(t, "a second look", &standby.asked, 2)
	standby.recovers.Store(true)
	standby.leads.Store(true)
	await(t, "refusals during the recovery", &standby.asked, standby.asked.Load()+4)
	standby.recovers.Store(false)
	if err := <-done; err != nil || standby.acted.Load() != 1 {
		t.Errorf("got %v, and it acted %d times", err, standby.acted.Load())
	}
}

func TestAPutThatALostMachineNeverAnswersIsRepeatedUnderItsKey(t *testing.T) {
	a, b := newInstance(t, "QM"), newInstance(t, "QM")
	a.leads.Store(true)
	a.hangs.Store(true)
	c, _ := clientOfAll(t, a.URL, b.URL)
	c.patience.call = time.Millisecond
	done := make(chan error, 1)
	go func() {
		_, err := c.Put(t.Context(), "Q", nil, PutOptions{})
		done <- err
	}()
	await(t, "the put", &a.acted, 1)
	await(t, "looks that find no newer leader", &b.asked, b.asked.Load()+3)
	b.epoch.Store(1)
	b.leads.Store(true)
	await(t, "the repeat", &b.acted, 1)
	if err := <-done; err != nil || a.acted.Load() != 1 || a.key.Load() == "" || a.key.Load() != b.key.Load() {
		t.Errorf("got %v, after %d calls with the key %v and then one with %v", err, a.acted.Load(), a.key.Load(), b.key.Load())
	}
}
