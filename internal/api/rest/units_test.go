package rest

import (
	"testing"
	"time"

	"mqbridge/internal/server/auth"
)

func TestAFailedPutLeavesItsUnitOfWorkIntact(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(COPY) MAXDEPTH(1)", "ALTER QLOCAL(Q) STREAMQ(COPY) STRMQOS(MUSTDUP)")
	unit := f.begin()
	f.do(putRaw+"?unit="+unit, "1").want(201)
	f.do(putRaw+"?unit="+unit, "2").want(507, `"reason":2053`, "COPY")
	f.wantBodies("Q")
	f.do("POST /api/v1/units/"+unit+"/commit", "").want(204)
	f.wantBodies("Q", "1")
	f.wantBodies("COPY", "1")
	f.do("POST /api/v1/units/"+unit+"/commit", "").want(404)
}

func TestPartOfABatchCannotBeCommitted(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) MAXDEPTH(1)")
	unit := f.begin()
	f.do(putBatch+"?unit="+unit, lines("a", "b")).want(507, "backed out", `"record":2`)
	f.do("POST /api/v1/units/"+unit+"/commit", "").want(404)
	f.wantBodies("Q")
}

func TestABackoutReturnsWhatWasGot(t *testing.T) {
	f := start(t)
	f.do(putRaw, "a", asText).want(201)
	unit := f.begin()
	f.do(getBatch+"?unit="+unit, "").want(200, `"body":"a"`)
	f.do(getRaw, "").want(204)
	f.do("POST /api/v1/units/"+unit+"/backout", "").want(204)
	f.do(getRaw, "").want(200, "a").wantHeaders("MQ-BackoutCount: 1")
}

func TestOnlyIdleUnitsAreBackedOut(t *testing.T) {
	f := start(t)
	idle, touched, waiting := f.begin(), f.begin(), f.begin()
	f.do(putBatch, lines("a", "b")).want(201)
	f.do(getRaw+"?unit="+idle, "").want(200)
	f.do(getRaw+"?unit="+touched, "").want(200)
	got := make(chan reply)
	go func() { got <- f.do(getRaw+"?wait=1h&unit="+waiting, "") }()
	f.awaitQueue(hasGetter)

	f.advance(unitIdle / 2)
	f.do("POST /api/v1/units/"+touched+"/touch", "").want(204)
	f.advance(unitIdle/2 + time.Second)
	(<-got).want(200, "a")
	f.do("POST /api/v1/units/"+idle+"/commit", "").want(404)
	f.do("POST /api/v1/units/"+touched+"/commit", "").want(204)
	f.do("POST /api/v1/units/"+waiting+"/commit", "").want(204)
	f.wantBodies("Q")
}

func TestUnitsBelongToTheirUserAndAreBounded(t *testing.T) {
	f := startWith(t, auth.New("a", "b"))
	var unit string
	for range maxUnitsPerUser {
		unit = f.begin(asApp)
	}
	f.do("POST /api/v1/units", "", asApp).want(429)
	f.begin(asAdmin)
	f.do("POST /api/v1/units/"+unit+"/commit", "", asAdmin).want(404)
	f.do("POST /api/v1/units/"+unit+"/commit", "", asApp).want(204)
	f.begin(asApp)
}
