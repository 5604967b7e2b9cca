package rest

import (
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const ibmQMgr = "POST /ibmmq/rest/v3/messaging/qmgr/QM1"

var ibmPutHeaders = []string{"ibm-mq-rest-csrf-token: x", "Content-Type: text/plain"}

// putEveryWay puts six messages that do not state their persistence, three of them as publications.
func (f *fixture) putEveryWay(queue, topic string) {
	f.t.Helper()
	f.do("POST /api/v1/queues/"+queue+"/messages", "a").want(201)
	f.do("POST /api/v1/queues/"+queue+"/records", `{"body":"Persistence"}`).want(201)
	f.do(ibmQMgr+"/queue/"+queue+"/message", "c", ibmPutHeaders...).want(201)
	f.do("POST /api/v1/topics/"+topic+"/messages", "d").want(201)
	f.do("POST /api/v1/topics/"+topic+"/records", `{"headers":{"Persistence":null},"body":"e"}`).want(201)
	f.do(ibmQMgr+"/topic/"+topic+"/message", "f", ibmPutHeaders...).want(201)
}

func TestAPutIsPersistentUnlessItSaysOtherwise(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) DEFPSIST(NO)", "DEFINE SUB(S) TOPICSTR('t') DEST(Q)")
	f.putEveryWay("Q", "t")
	f.do(putRaw, "no", "MQ-Persistence: 0").want(201)
	f.do(putRaw, "as the queue", "MQ-Persistence: 2").want(201)
	f.do(putBatch, `{"headers":{"Persistence":0},"body":"no"}`+"\n\n"+`{"body":"g"}`+"\n"+`{"headers":{"Persistence":2},"body":"as the queue"}`).want(201)
	f.do(ibmQMgr+"/queue/Q/message", "no", append(ibmPutHeaders, "ibm-mq-md-persistence: nonPersistent")...).want(201)
	f.cutPower(1)
	f.wantBodies("Q", "a", "Persistence", "c", "d", "e", "f", "g")
}

func TestATemporaryQueueTakesAPutThatDoesNotStateItsPersistence(t *testing.T) {
	f := start(t, "DEFINE QMODEL(MODEL) DEFTYPE(TEMPDYN) SHARE DEFSOPT(SHARED)")
	must(f.conn().Open("MODEL", mqcore.OpenOptions{Output: true, DynamicName: "REPLIES"}))
	must(f.conn().Subscribe(mqcore.SubscribeOptions{Topic: mqcore.TopicName{String: "t"}, Destination: "REPLIES"}))
	f.mqsc("DEFINE QALIAS(ALIAS) TARGET(REPLIES) DEFPSIST(YES)")
	f.putEveryWay("ALIAS", "t")
	f.wantBodies("REPLIES", "a", "Persistence", "c", "d", "e", "f")
	if got := f.queued("REPLIES")[0].Persistence; got != message.NotPersistent {
		t.Errorf("Persistence is %d", got)
	}
	f.do("POST /api/v1/queues/REPLIES/messages", "x", "MQ-Persistence: 1").want(400, `"reason":2048`)
}

func TestARetryIsNotToldReplayedOfMessagesThatARestartTook(t *testing.T) {
	f := start(t)
	put := func() reply { return f.do(putRaw, "a", "MQ-Persistence: 0", "Idempotency-Key: put") }
	put().want(201)
	put().want(201, `"replayed":true`, `"msgIds"`)
	unit := f.begin()
	f.do(putRaw+"?unit="+unit, "b", "MQ-Persistence: 0").want(201)
	commit := func() reply { return f.do("POST /api/v1/units/"+unit+"/commit", "", "Idempotency-Key: commit") }
	commit().want(204)
	commit().want(204)
	f.do(putBatch, `{"body":"c"}`, "Idempotency-Key: unstated").want(201)

	f.cutPower(1)
	put().want(410, "non-persistent", "new key")
	commit().want(410)
	f.do(putBatch, `{"body":"c"}`, "Idempotency-Key: unstated").want(201, `"replayed":true`)
	f.wantBodies("Q", "c")
}
