package rest

import (
	"strings"
	"testing"

	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var plainText = []string{"ibm-mq-rest-csrf-token: x", "Content-Type: text/plain"}

const ibmMessaging = " /ibmmq/rest/v3/messaging/qmgr/QM1"

func TestBothAPIsPutAndGetThroughAnAlias(t *testing.T) {
	f := start(t, "DEFINE QALIAS(A) TARGET(Q)")
	f.do("POST /api/v1/queues/A/messages", "one", plainText...).want(201)
	f.do("POST"+ibmMessaging+"/queue/A/message", "two", append(plainText, "ibm-mq-md-priority: 0")...).want(201)
	f.wantBodies("Q", "one", "two")
	f.do("GET /api/v1/queues/A/records", "").want(200, "one", "two")
	f.do("DELETE /api/v1/queues/A/messages/next", "").want(200, "one")
	f.do("DELETE"+ibmMessaging+"/queue/A/message", "", plainText...).want(200, "two")
	f.wantBodies("Q")
}

func TestBothAPIsPutToARemoteQueueAndCannotGetFromIt(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(QM2) USAGE(XMITQ)", "DEFINE QREMOTE(R) RNAME(FAR) RQMNAME(QM2)")
	f.do("POST /api/v1/queues/R/messages", "one").want(201)
	f.do("POST"+ibmMessaging+"/queue/R/message", "two", plainText...).want(201)
	waiting := f.queued("QM2")
	if len(waiting) != 2 {
		t.Fatalf("%d messages wait", len(waiting))
	}
	for _, r := range waiting {
		if h := must(r.RemoveTransmissionHeader()); h.RemoteQ != "FAR" || h.RemoteQMgr != "QM2" {
			t.Errorf("%s is bound for %+v", r.Body, h)
		}
	}
	f.do("DELETE /api/v1/queues/R/messages/next", "").want(400)
	f.do("DELETE"+ibmMessaging+"/queue/R/message", "", plainText...).want(400)
}

func TestFaultsOfResolutionHaveTheirStatuses(t *testing.T) {
	f := start(t, "DEFINE QALIAS(NO.BASE) TARGET(GONE)", "DEFINE QALIAS(TWICE) TARGET(NO.BASE)",
		"DEFINE QALIAS(SHUT) TARGET(Q) PUT(DISABLED)", "DEFINE QREMOTE(NO.ROUTE) RNAME(X) RQMNAME(QM9)",
		"DEFINE QREMOTE(NO.XMITQ) RNAME(X) RQMNAME(QM9) XMITQ(GONE)", "DEFINE QREMOTE(MISUSE) RNAME(X) RQMNAME(QM9) XMITQ(Q)")
	for queue, want := range map[string]struct {
		ours, ibm int
		reason    string
	}{
		"NO.BASE": {404, 404, "2082"}, "TWICE": {409, 500, "2001"}, "SHUT": {409, 405, "2051"},
		"NO.ROUTE": {404, 404, "2087"}, "NO.XMITQ": {404, 404, "2196"}, "MISUSE": {409, 500, "2092"},
	} {
		f.do("POST /api/v1/queues/"+queue+"/messages", "x").want(want.ours, `"reason":`+want.reason)
		f.do("POST"+ibmMessaging+"/queue/"+queue+"/message", "x", plainText...).want(want.ibm, `"reasonCode":`+want.reason)
	}
}

func TestAModelQueueIsRefusedAndMakesNoQueue(t *testing.T) {
	f := start(t, "DEFINE QMODEL(PERM) DEFTYPE(PERMDYN)", "DEFINE QMODEL(TEMP) DEFTYPE(TEMPDYN)")
	before, unit := len(must(f.conn().QueueStatuses())), f.begin()
	for _, model := range []string{"PERM", "TEMP"} {
		for _, request := range []string{
			"POST /api/v1/queues/M/messages", "POST /api/v1/queues/M/messages?unit=" + unit, "GET /api/v1/queues/M/records",
			"GET /api/v1/queues/M/messages/next", "DELETE /api/v1/queues/M/records", "POST /api/v1/queues/M/requeue",
			"POST" + ibmMessaging + "/queue/M/message", "GET" + ibmMessaging + "/queue/M/message",
			"DELETE" + ibmMessaging + "/queue/M/message", "GET" + ibmMessaging + "/queue/M/messagelist",
		} {
			f.do(strings.Replace(request, "/M/", "/"+model+"/", 1), "x", plainText...).want(400, "2057")
		}
	}
	if after := len(must(f.conn().QueueStatuses())); after != before {
		t.Errorf("there were %d queues, and now there are %d", before, after)
	}
}

func TestRequestsShareAQueueThatDefaultsToExclusiveInput(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) DEFSOPT(EXCL)")
	other := must(f.conn().Open("Q", mqcore.OpenOptions{Input: true, Shared: true}))
	f.do(getRaw, "").want(204)
	other.Close()
	defer must(f.conn().Open("Q", mqcore.OpenOptions{Input: true, Exclusive: true})).Close()
	f.do(getRaw, "").want(409, `"reason":2042`)
}

func TestIBMsPublishRouteKeepsTheTopicStringAsWritten(t *testing.T) {
	f := start(t, "DEFINE SUB(ALL) TOPICSTR('#') DEST(Q)")
	topics := map[string]string{
		"dev/eu": "dev/eu", "dev%2Feu": "dev/eu", "a//b": "a//b", "/a/": "/a/", "a/../b": "a/../b", "x/message": "x/message", "a%20b": "a b",
	}
	for path, want := range topics {
		f.do("POST"+ibmMessaging+"/topic/"+path+"/message", "news", plainText...).want(201)
		f.do(getBatch, "").want(200, `"value":"`+want+`"`, `"body":"news"`)
	}
	f.do("POST /ibmmq/rest/v2/messaging/qmgr/QM1/topic/dev/eu/message", "v2", plainText...).want(201)
	f.do("POST /ibmmq/rest/v1/messaging/qmgr/QM1/topic/dev/eu/message", "v1", plainText...).want(404)
	f.do("POST"+ibmMessaging+"/topic/dev/eu/message", "no token", "Content-Type: text/plain").want(400, "MQWB0100E")
	f.do("GET"+ibmMessaging+"/topic/dev/eu/message", "", plainText...).want(405)
	f.wantBodies("Q", "v2")
}

func TestPublishingIsTransactionalAndSafeToRepeat(t *testing.T) {
	f := start(t, "DEFINE SUB(S) TOPICSTR('Q') DEST(Q)", "DEFINE TOPIC(SHUT) TOPICSTR('shut') PUB(DISABLED)")
	const publish = "POST /api/v1/topics/Q/records"
	f.do(publish, lines("a", "b"), "Idempotency-Key: k").want(201)
	f.do(publish, lines("a", "b"), "Idempotency-Key: k").want(201, `"replayed":true`)
	f.do(putBatch, lines("a", "b"), "Idempotency-Key: k").want(422)
	unit := f.begin()
	f.do(publish+"?unit="+unit, lines("undone")).want(201)
	f.do("POST /api/v1/units/"+unit+"/backout", "").want(204)
	f.do("POST /api/v1/topics/nobody%2Flistens/messages", "x").want(201)
	f.do("POST /api/v1/topics/shut%2Fbelow/messages", "x").want(409, `"reason":2051`)
	f.cutPower(1)
	f.wantBodies("Q", "a", "b")
}

func TestMessagesAreSelectedByGroup(t *testing.T) {
	f := start(t)
	f.do(putRaw, "alone").want(201)
	f.do(putRaw, "member", "MQ-Format: MQSTR", "MQ-GroupId: "+someID, "MQ-MsgFlags: 24").want(201)
	if body := f.do("GET /api/v1/queues/Q/records?groupId="+someID, "").want(200, "member").body; strings.Count(body, "\n") != 1 {
		t.Errorf("browsed %s", body)
	}
	f.do(getRaw+"?groupId="+someID, "").want(200, "member")
	f.do(getRaw+"?groupId="+someID, "").want(204)
	f.wantBodies("Q", "alone")
}

func TestAppPublishesAndSubscribesButKeepsOutOfTheSystemsObjects(t *testing.T) {
	f := startWith(t, auth.New("a", "b"))
	const app = "User: app:b"
	conn := must(f.manager.Connect(mqcore.Identity{User: auth.App}))
	defer conn.Close()
	subscriber := must(conn.Subscribe(mqcore.SubscribeOptions{Topic: mqcore.TopicName{String: "news"}}))
	f.do("POST /api/v1/topics/news/messages", "hello", app).want(201)
	if r := must(subscriber.Queue().Get(t.Context(), mqcore.GetOptions{})); string(r.Body) != "hello" {
		t.Errorf("got %q", r.Body)
	}
	for _, model := range []string{"SYSTEM.DEFAULT.MODEL.QUEUE", "SYSTEM.JMS.TEMPQ.MODEL"} {
		q := must(conn.Open(model, mqcore.OpenOptions{Input: true}))
		if err := conn.Put(q.Name(), message.NewText("reply"), mqcore.PutOptions{}); err != nil {
			t.Error(err)
		}
	}
	others := must(f.conn().Subscribe(mqcore.SubscribeOptions{Topic: mqcore.TopicName{String: "private"}}))
	f.do("GET /api/v1/queues/"+others.Queue().Name()+"/records", "", app).want(403)
	f.do("GET /api/v1/queues/SYSTEM.ADMIN.QMGR.EVENT/records", "", app).want(403)
	f.do("POST /api/v1/queues/Q/requeue", "", app).want(403)
	f.do("POST /api/v1/queues/Q/requeue", "", "User: admin:a").want(200, `{"moved":{},"left":{},"more":false}`)
}
