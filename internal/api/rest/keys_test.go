package rest

import (
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore/message"
)

const withKey = "Idempotency-Key: order-1"

func TestConcurrentRetriesAndOneAfterAPowerCutPutOnce(t *testing.T) {
	f := start(t)
	replies := make([]reply, 16)
	var retries sync.WaitGroup
	for i := range replies {
		retries.Go(func() { replies[i] = f.do(putRaw, "once", withKey) })
	}
	retries.Wait()
	f.cutPower(1)
	replies = append(replies, f.do(putRaw, "once", withKey))

	f.wantBodies("Q", "once")
	replayed := 0
	for _, r := range replies {
		replayed += strings.Count(r.want(201, f.queued("Q")[0].MsgID.String()).body, "replayed")
	}
	if replayed != len(replies)-1 {
		t.Errorf("%d of %d were replayed", replayed, len(replies))
	}
}

func TestAKeyIsRefusedForAnotherRequestOfItsUser(t *testing.T) {
	f := startWith(t, auth.New("a", "b"), "DEFINE QLOCAL(OTHER)")
	f.do(putRaw, "a", withKey, asApp).want(201)
	f.do(putRaw, "b", withKey, asApp).want(422)
	f.do(putRaw, "a", withKey, asApp, "MQ-Priority: 1").want(422)
	f.do("POST /api/v1/queues/OTHER/messages", "a", withKey, asApp).want(422)
	f.do(putRaw+"?unit="+f.begin(asApp), "a", withKey, asApp).want(400)
	f.do(putRaw, "c", withKey, asAdmin).want(201)
	f.wantBodies("Q", "a", "c")
}

func TestAFailedPutDoesNotUseUpItsKey(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) PUT(DISABLED)")
	f.do(putRaw, "a", withKey).want(409, `"reason":2051`)
	f.mqsc("ALTER QLOCAL(Q) PUT(ENABLED)")
	f.do(putRaw, "a", withKey).want(201)
	f.wantBodies("Q", "a")
}

func TestAnUnknownOutcomeIsSaidAndARetrySettlesIt(t *testing.T) {
	for seed := range uint64(4) {
		f := start(t)
		f.disk.Inject(simdisk.Fault{Ops: simdisk.OpSync, Persistent: true})
		f.do(putRaw, "once", withKey).want(500, `"outcome":"unknown"`, `"reason":2549`)
		f.do(putRaw, "once", withKey).want(503)
		f.cutPower(seed)
		f.do(putRaw, "once", withKey).want(201)
		f.wantBodies("Q", "once")
	}
}

func TestTheClientRepeatsAPutAndACommitWhoseAnswersAreLost(t *testing.T) {
	f := start(t)
	var requests atomic.Int32
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 1 {
			f.handler.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		f.handler.ServeHTTP(w, r)
	}))
	defer lossy.Close()
	client := must(apiclient.New(apiclient.Options{URL: lossy.URL}))

	result := must(client.Put(t.Context(), "Q", []*message.Record{{Message: *message.NewText("a")}}, apiclient.PutOptions{}))
	unit := f.begin()
	f.do(putRaw+"?unit="+unit, "b").want(201)
	if err := client.Commit(t.Context(), unit); err != nil || !result.Replayed {
		t.Errorf("put gave %+v, and commit %v", result, err)
	}
	f.wantBodies("Q", "a", "b")
}

func TestKeysExpireAfterARestartToo(t *testing.T) {
	f := start(t)
	f.do(putRaw, "a", withKey).want(201)
	f.cutPower(1)
	f.advance(keyLifetime - time.Hour)
	f.do(putRaw, "a", withKey).want(201, "replayed")
	f.advance(time.Hour)
	if left := f.manager.Keys(keySpace); len(left) != 0 {
		t.Errorf("%d keys are left", len(left))
	}
}

func TestAKeyOutlivesARestartWithTheClockSetForward(t *testing.T) {
	f := start(t)
	f.do(putRaw, "once", withKey).want(201)
	f.stopServing()
	f.ahead.Add(int64(2 * keyLifetime))
	f.serve(nil)
	f.advance(leastKeyLifetime / 2)
	f.do(putRaw, "once", withKey).want(201, "replayed")
	f.wantBodies("Q", "once")
}

func TestAFullKeyTableNeverForgetsARecentKey(t *testing.T) {
	f := start(t)
	f.handler.keys.mu.Lock()
	f.handler.keys.limit = 10
	f.handler.keys.mu.Unlock()
	put := func(key int) reply { return f.do(putRaw, "a", "Idempotency-Key: "+strconv.Itoa(key)) }
	for key := range 10 {
		put(key).want(201)
	}
	f.advance(0)
	put(10).want(429)
	put(0).want(201, "replayed")
	f.advance(leastKeyLifetime)
	put(10).want(201)
	put(9).want(201, "replayed")
}

func TestAReceiptOfVersion1Opens(t *testing.T) {
	const stored = "01" + "000001a000000000" + "000102030405060708090a0b0c0d0e0f" + "00000001" + someID
	want := receipt{
		at: time.UnixMilli(0x1a000000000), fingerprint: fingerprint{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
		count: 1, ids: []message.ID{must(message.ParseID(someID))},
	}
	if got := must(decodeReceipt(must(hex.DecodeString(stored)))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := hex.EncodeToString(want.encode()); got != stored {
		t.Errorf("encoded as %s", got)
	}
}
