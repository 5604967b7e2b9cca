package cases

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

// mqOutage kills the queue manager of a connector that was delivering.
func mqOutage(t *testing.T) (r, far *rig) {
	r, far = remoteRig(t)
	far.put(farQueue, message.NewText("before"))
	r.deliveredFrom(far)
	far.Kill()
	r.await("orders", "to lose its connection", retrying)
	return r, far
}

// hangUpOn stands at the port of a queue manager that is down, until as many attempts have come.
func hangUpOn(t *testing.T, far *rig, attempts int) {
	t.Helper()
	listener, err := net.Listen("tcp", far.MQAddr)
	testenv.Require(t, err)
	defer listener.Close()
	testenv.Require(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(testenv.Patience)))
	for range attempts {
		conn, err := listener.Accept()
		testenv.Require(t, err)
		conn.Close()
	}
}

func TestAnOutageOfMQShowsInStatusAndEndsUnaided(t *testing.T) {
	r, far := mqOutage(t)
	hangUpOn(t, far, 2)
	shown, status := r.Do("", "status"), r.call(http.StatusOK, "GET", "/connectors/orders/status", nil)
	mention(t, shown, "retrying", far.MQAddr)
	mention(t, status, far.MQAddr)
	if strings.Contains(status, "FAILED") {
		t.Errorf("an outage failed the task: %s", status)
	}

	far.Start()
	far.put(farQueue, message.NewText("after"))
	expect(t, "Kafka", values(r.deliveredFrom(far)), "before", "after")
	r.await("orders", "to recover", drained)
	if status := r.call(http.StatusOK, "GET", "/connectors/orders/status", nil); strings.Contains(status, "trace") {
		t.Errorf("the outage is over, and the status is %s", status)
	}
	if strings.Contains(shown+status+r.Log(), farPassword) {
		t.Error("a status or the log shows the password")
	}
}

func TestRetriesOfMQBackOffAndDoNotEachLogALine(t *testing.T) {
	r, far := mqOutage(t)
	before, began := r.Log(), time.Now()
	const attempts = 5
	hangUpOn(t, far, attempts)
	if took := time.Since(began); took < 500*time.Millisecond { // a slow machine only makes it longer
		t.Errorf("%d attempts took %v, so there is no back-off", attempts, took)
	}
	if added := strings.TrimPrefix(r.Log(), before); strings.Count(added, "\n") > 2 {
		t.Errorf("%d attempts logged:\n%s", attempts, added)
	}
}

func TestAConnectorThatStartsWhileMQIsDownWaitsForIt(t *testing.T) {
	r, far := mqOutage(t)
	r.Stop()
	r.Start()
	r.await("orders", "to find MQ down", retrying)
	far.Start()
	far.put(farQueue, message.NewText("after"))
	expect(t, "Kafka", values(r.deliveredFrom(far)), "before", "after")
}

func TestAConverterErrorLeavesTheRestAvailableOnTheFarQueue(t *testing.T) {
	r, far := remoteRig(t, asJSON)
	far.put(farQueue, texts("1", "2", "not json", "3", "4")...)
	r.awaitFailure("orders")
	expect(t, "Kafka", values(r.committed("orders")), "1", "2")
	testenv.Eventually(t, "the rest to be available", func() error {
		if waiting, q := far.browse(farQueue), far.queue(farQueue); len(waiting) != 3 || q.Uncommitted != 0 {
			return fmt.Errorf("%d can be read, and the queue is %+v", len(waiting), q)
		}
		return nil
	})
}

func TestRestartsLeakNoConnectionOrHandleAtTheFarEnd(t *testing.T) {
	r, far := remoteRig(t)
	far.put(farQueue, message.NewText("before"))
	r.deliveredFrom(far)
	counts := func() string {
		return fmt.Sprintf("%d handles, %d connections", far.queue(farQueue).InputHandles, strings.Count(far.Do("DISPLAY CONN(*)\n", "mqsc"), " CONN("))
	}
	before, bodies := counts(), numbers(5)
	for _, body := range bodies {
		for range 6 {
			r.call(http.StatusAccepted, "POST", "/connectors/orders/restart?includeTasks=true", nil)
		}
		far.put(farQueue, message.NewText(body))
		r.deliveredFrom(far)
	}
	expect(t, "Kafka", values(r.committed("orders")), append([]string{"before"}, bodies...)...)
	testenv.Eventually(t, "the counts to return", func() error {
		if now := counts(); now != before {
			return fmt.Errorf("%s, against %s", now, before)
		}
		return nil
	})
}
