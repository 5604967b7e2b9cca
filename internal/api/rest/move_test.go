package rest

import (
	"regexp"
	"strings"
	"testing"

	"mqbridge/internal/server/auth"
)

func TestAMoveIsSafeToRepeatAndOutlivesAPowerCut(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(TO)")
	f.do(putBatch, lines("a", "b", "c")).want(201)
	f.do("POST /api/v1/queues/Q/move", "").want(400, "to is missing")
	for range 2 {
		f.do("POST /api/v1/queues/Q/move?to=TO&count=2", "", "Idempotency-Key: k").want(200, `{"moved":2,"more":false}`)
		f.cutPower(1)
		f.wantBodies("Q", "c")
		f.wantBodies("TO", "a", "b")
	}
}

func TestAMoveNeedsOnlyTheRightsToGetAndToPut(t *testing.T) {
	f := startWith(t, auth.New("a", "b"), "DEFINE QLOCAL(TO)", "DEFINE QLOCAL(APP) STREAMQ(Q)")
	f.do("POST /api/v1/queues/APP/messages", "a", "User: admin:a", "MQ-Expiry: 9000").want(201)
	f.do("POST /api/v1/queues/Q/move?to=SYSTEM.DEFAULT.LOCAL.QUEUE", "", "User: app:b").want(403)
	f.do("POST /api/v1/queues/Q/move?to=TO", "", "User: app:b").want(200, `"moved":1`)
	if r := f.queued("TO")[0]; r.UserIdentifier != "admin" || r.SourceQueue != "APP" || r.Original == nil {
		t.Errorf("the copy became %+v", r)
	}
}

func TestNoRepeatedParameterOfAnyRouteIsDropped(t *testing.T) {
	f := start(t)
	wildcard := regexp.MustCompile(`\{\w+\}`)
	for root, routes := range map[string][]route{apiRoot: apiRoutes(), ibmRoot + "/v3": ibmRoutes(3)} {
		for _, rt := range routes {
			path := wildcard.ReplaceAllString(strings.Replace(rt.path, "{qmgr}", "QM1", 1), "Q")
			for _, name := range rt.params {
				f.do(rt.method+" "+root+path+"?"+name+"=1&"+name+"=2", "", "ibm-mq-rest-csrf-token: x").want(400, "exactly one value")
			}
		}
	}
}
