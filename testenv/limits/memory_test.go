package limits

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// holdBudget begins a put of the whole budget under 32 MiB, and sends none of it.
func (r rig) holdBudget() net.Conn {
	conn := r.dial(1, r.URL)
	ask(conn, "POST", messagePath, fmt.Sprint("Content-Length: ", 4*mib), "Expect: 100-continue").want(r.t, http.StatusContinue, "")
	return conn
}

func TestEveryWayInDrawsOnOneBudget(t *testing.T) {
	r := start(t, "32MiB", bridge.Options{})
	_, q := r.openMQ("Q")
	large := text(3 * mib)
	testenv.Require(t, r.putMQ(q, large))

	holder := r.holdBudget()
	for put, get := range map[string]string{messagePath: messagePath + "/next", recordsPath: recordsPath, ibmPath: ibmPath} {
		r.post(put, large).want(t, http.StatusServiceUnavailable, "2071")
		r.call("DELETE", r.URL+get, nil).want(t, http.StatusServiceUnavailable, "2071")
	}
	undeclared := io.MultiReader(bytes.NewReader(large))
	r.call("POST", r.URL+messagePath, undeclared).want(t, http.StatusServiceUnavailable, "2071")
	if err := r.putMQ(q, large); !errors.Is(err, message.ReasonStorageNotAvailable) {
		t.Errorf("an MQ put gave %v", err)
	}
	if result := r.Try(string(large), "put", "Q"); result.ExitCode == 0 || !strings.Contains(result.Stderr, "try again shortly") {
		t.Errorf("bridge put gave %+v", result)
	}
	testenv.Require(t, r.putMQ(q, []byte("small")))
	r.othersGoOn()

	testenv.Require(t, holder.Close())
	testenv.Eventually(t, "the budget is free", func() error { return r.putMQ(q, large) })
	r.post(messagePath, text(4*mib+1)).want(t, http.StatusRequestEntityTooLarge, "memory limit")
	if err := r.putMQ(q, text(5*mib)); !errors.Is(err, message.ReasonMsgTooBigForQMgr) {
		t.Errorf("an MQ put that can never fit gave %v", err)
	}
	r.post(messagePath, text(4*mib)).want(t, http.StatusCreated, "") // so no share has leaked
	r.wantDepth(q, 4)
}

func TestASenderWaitsUntilItsReceiverHasMemory(t *testing.T) {
	r := start(t, "32MiB", bridge.Options{MQSC: "DEFINE CHANNEL(LINK) CHLTYPE(RCVR)\n"})
	holder := r.holdBudget()
	sender := rig{bridge.Run(t, bridge.Options{Env: []string{"BRIDGE_QMGR=FAR"}, MQSC: `DEFINE QLOCAL(XMIT) USAGE(XMITQ)
DEFINE QREMOTE(Q) RNAME(Q) RQMNAME(QM1) XMITQ(XMIT)
DEFINE CHANNEL(LINK) CHLTYPE(SDR) XMITQ(XMIT) CONNAME('` + r.ConnName() + `')
START CHANNEL(LINK)
`}), t}
	sender.post(messagePath, text(mib)).want(t, http.StatusCreated, "")
	testenv.Eventually(t, "the receiver says why it waits", func() error {
		if status := fmt.Sprint(r.Status()); !strings.Contains(status, "other large bodies") {
			return errors.New(status)
		}
		return nil
	})
	r.othersGoOn()

	testenv.Require(t, holder.Close())
	_, q := r.openMQ("Q")
	got, err := q.Get(t.Context(), mqclient.GetOptions{Wait: testenv.Patience})
	if err != nil || !bytes.Equal(got.Body, text(mib)) {
		t.Fatalf("the message did not arrive whole: %v", err)
	}
	r.wantDepth(q, 0)
}

func TestACrowdOfLargePutsStaysNearTheMemoryLimit(t *testing.T) {
	const limit, callersEach, rounds = 128 * mib, 8, 3
	r := start(t, "128MiB", bridge.Options{})
	body := text(7 * mib)
	record := []byte(`{"body":"` + string(body) + `"}`)
	var stored, refused atomic.Int64
	var crowd sync.WaitGroup
	defer crowd.Wait() // also if the test fails early
	join := func(put func() (ok bool, why string)) {
		crowd.Go(func() {
			for range rounds {
				if ok, why := put(); ok {
					stored.Add(1)
				} else if refused.Add(1); !strings.Contains(why, "2071") {
					t.Errorf("a put failed with %s", why)
				}
			}
		})
	}
	for range callersEach {
		for path, content := range map[string][]byte{messagePath: body, ibmPath: body, recordsPath: record} {
			join(func() (bool, string) { a := r.post(path, content); return a.status == http.StatusCreated, a.text })
		}
		_, q := r.openMQ("Q")
		join(func() (bool, string) { err := r.putMQ(q, body); return err == nil, fmt.Sprint(err) })
		r.othersGoOn()
	}
	crowd.Wait()
	if stored.Load() == 0 || refused.Load() == 0 {
		t.Errorf("%d puts were stored and %d refused; want some of each", stored.Load(), refused.Load())
	}
	_, q := r.openMQ("Q")
	r.wantDepth(q, int(stored.Load()))

	if build, _ := debug.ReadBuildInfo(); runtime.GOOS != "linux" || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // Only Linux gives the peak, and the race detector multiplies it.
	}
	peak := r.PeakRSS()
	t.Logf("%d stored, %d refused, peak RSS %d MiB", stored.Load(), refused.Load(), peak/mib)
	if peak > limit+limit/4 {
		t.Errorf("peak RSS was %d MiB", peak/mib)
	}
}

func TestABacklogAtTheMemoryLimitRefusesPutsAndStillDrains(t *testing.T) {
	const batch, batches = 8192, 16                                                 // together, what 32 MiB has room for
	r := start(t, "32MiB", bridge.Options{MQSC: "ALTER QMGR STRSTPEV(DISABLED)\n"}) // An event would count too.
	records := bytes.Repeat([]byte(`{"body":"a"}`+"\n"), batch)
	for range batches {
		r.post(recordsPath, records).want(t, http.StatusCreated, "")
	}
	r.post(messagePath, []byte("a")).want(t, http.StatusInsufficientStorage, "memory limit has room for 131072")
	if ready := r.call("GET", r.MetricsURL+"/readyz", nil); !strings.Contains(ready.text, "memory limit") {
		t.Errorf("/readyz gave %+v", ready)
	}

	_, q := r.openMQ("Q")
	if err := r.putMQ(q, []byte("a")); !errors.Is(err, message.ReasonQSpaceNotAvailable) {
		t.Errorf("an MQ put gave %v", err)
	}
	r.wantDepth(q, batch*batches)
	_, err := q.Get(t.Context(), mqclient.GetOptions{})
	testenv.Require(t, err)
	r.othersGoOn()
}
