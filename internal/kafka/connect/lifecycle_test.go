package connect

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

const putA = "PUT /connectors/a/config"

func TestAConnectorAndItsStateSurviveRestarts(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith(), 201)
	for _, step := range []struct {
		verb, states string
		code         int
	}{{"pause", "PAUSED PAUSED", 202}, {"stop", "STOPPED", 204}} {
		r.want("PUT /connectors/a/"+step.verb, nil, step.code)
		r.put("x")
		r.restart()
		r.awaitStates(step.states, "")
		r.awaitDepth(1)
		r.want("PUT /connectors/a/resume", nil, 202)
		r.awaitDepth(0)
		r.restart()
		r.awaitStates("RUNNING RUNNING", "")
	}
	r.want("GET /connectors/a/topics", nil, 200, `["t"]`)
	r.want("PUT /connectors/a/topics/reset", nil, 202)
	r.restart()
	r.want("GET /connectors/a/topics", nil, 200, `[]`)
}

func TestDeletingAConnectorKeepsItsMessages(t *testing.T) {
	r := newRig(t)
	r.put("x")
	r.want("POST /connectors", map[string]any{"name": "a", "config": configWith(), "initial_state": "PAUSED"}, 201)
	r.want("DELETE /connectors/a", nil, 204)
	r.restart()
	r.want("GET /connectors", nil, 200, "[]")
	r.awaitDepth(1)
	if left := r.sinks.Statuses(); len(left) != 0 {
		t.Error(left)
	}
}

func TestAMissingQueueFailsTheTaskUntilItIsDefined(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith("mq.queue", "LATER"), 201)
	r.restart()
	r.awaitStates("RUNNING FAILED", "DEFINE QLOCAL('LATER')")
	r.define("LATER")
	r.want("POST /connectors/a/tasks/0/restart", nil, 204)
	r.awaitStates("RUNNING RUNNING", "")
}

func TestAnUpdateThatCannotWorkChangesNothing(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith(), 201)
	r.want(putA, configWith("mq.queue", "TYPO"), 400, "unchanged", "TYPO")
	r.put("x")
	r.awaitDepth(0)
	r.restart()
	r.want("GET /connectors/a/config", nil, 200, `"mq.queue":"Q"`)
}

func TestAConfigThatNoLongerPlansFailsAndKeepsWhatIsAskedMeanwhile(t *testing.T) {
	r := newRig(t)
	path := r.write("values", "topic=t")
	r.files = []conf.File{{Name: "a", Config: configWith("topic", "${file:"+path+":topic}")}}
	r.restart()
	r.files = nil
	r.want("PUT /connectors/a/pause", nil, 202)
	testenv.Require(t, os.Remove(path))
	r.put("x")
	r.restart()
	r.awaitStates("FAILED", "Next step")
	r.want("PUT /connectors/a/resume", nil, 202)
	r.awaitDepth(1)
	r.write("values", "topic=t")
	r.restart()
	r.awaitStates("RUNNING RUNNING", "")
	r.awaitDepth(0)
}

func TestARefusedMessageFailsTheTaskWithANextStep(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith("mq.record.builder", "com.ibm.eventstreams.connect.mqsource.builders.JsonRecordBuilder"), 201)
	r.put("not json")
	r.awaitStates("RUNNING FAILED", "bridge sink skip connect-a")
	r.awaitDepth(1)
	r.want(putA, configWith(), 200)
	r.awaitDepth(0)
}

func TestAnOutageShowsInTheStatusOfARunningTask(t *testing.T) {
	r := newRig(t)
	r.kafka.Close()
	r.want(putA, configWith(), 201)
	r.put("x")
	r.awaitStates("RUNNING RUNNING", "resumes unaided")
	r.want("GET /", nil, 200, `"kafka_cluster_id":null`)
	r.want("DELETE /connectors/a", nil, 204)
	r.awaitDepth(1)
}

func TestDeclaredConnectorsAreReplacedAndKeepTheirState(t *testing.T) {
	r := newRig(t)
	r.put("x")
	r.files = []conf.File{{Name: "a", Config: configWith(), InitialState: "PAUSED"}}
	r.restart()
	r.files = []conf.File{{Name: "a", Config: configWith("tasks.max", "2")}}
	r.restart()
	r.awaitStates("PAUSED", "")
	r.want("GET /connectors/a/config", nil, 200, `"tasks.max":"2"`)
	if status, _ := r.sinks.Status("connect-a"); status.Delivered != 0 || status.Backlog != 1 {
		t.Errorf("a connector that began paused has %+v", status)
	}
	for _, bad := range []conf.File{{Name: "c", Config: configWith("tasks.max", "x")}, {Name: "b", Config: configWith()}} {
		if _, err := r.connectors.Declare([]conf.File{{Name: "b", Config: configWith()}, bad}); err == nil {
			t.Errorf("%v was declared", bad)
		}
	}
	r.want("GET /connectors", nil, 200, `["a"]`)
	r.want("PUT /connectors/a/resume", nil, 202)
	r.awaitDepth(0)
}

func TestDeclaredConnectorsOnOneQueueEachGetWhatWasQueued(t *testing.T) {
	r := newRig(t)
	r.put("x")
	r.files = []conf.File{{Name: "a", Config: configWith()}, {Name: "b", Config: configWith()}}
	r.restart()
	r.awaitDepth(0)
	r.restart()
	for _, name := range []string{"connect-a", "connect-b"} {
		if status, _ := r.sinks.Status(name); status.Delivered != 1 {
			t.Errorf("%+v", status)
		}
	}
}

func TestTheFirstStoredFormatOpens(t *testing.T) {
	r := newRig(t)
	fixture := must(os.ReadFile("testdata/stored-v1.json"))
	const key = "connect.orders_.86b003cf4ca45830"
	testenv.Require(t, r.connectors.commit(func(conn *mqcore.Conn) error { return conn.SetKey("connect", key, fixture) }))
	r.restart()
	r.want("GET /connectors/orders%20%C3%A9/status", nil, 200, `"id":0,"state":"PAUSED"`)
	if _, found := r.sinks.Status(key); !found {
		t.Errorf("its sink is not named as before: %v", r.sinks.Statuses())
	}
	if _, err := decodeStored([]byte(`{"version":2}`)); err == nil {
		t.Error("a later format was read")
	}
}

func TestEveryNameHasASinkOfItsOwn(t *testing.T) {
	long, seen := strings.Repeat("a", 41), map[string]bool{}
	for _, name := range []string{"a", "A", "a b", "a_b", "a/b", "é", "-", "..", long, long + "b", SinkName("é")} {
		sink := SinkName(name)
		if err := drain.CheckName(sink); err != nil || seen[sink] {
			t.Errorf("%q has sink %q: %v", name, sink, err)
		}
		seen[sink] = true
	}
}

func TestTheEncodersNotesAreLogged(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith(), 201)
	notes := must(r.connectors.find("a")).plan.Encoder.Notes()
	if logged := r.logged(); len(notes) == 0 || !strings.Contains(logged, strings.Trim(strconv.Quote(notes[0]), `"`)) {
		t.Errorf("the notes are %q, and the log is %s", notes, logged)
	}
}

func TestAConnectorWaitsForKafkaConnectsStateQueueToEmpty(t *testing.T) {
	r := newRig(t)
	r.define("STATE")
	leaveInDoubt := func() {
		state := message.NewText(`{"lastKnownState":"IN_FLIGHT"}`)
		state.Persistence = message.Persistent
		testenv.Require(t, r.conn.Put("STATE", state, mqcore.PutOptions{}))
	}
	leaveInDoubt()
	r.put("order")
	r.want(putA, configWith("mq.exactly.once.state.queue", "STATE"), 201)
	r.awaitStates("RUNNING FAILED", "STATE holds a message")
	r.restart()
	r.awaitStates("RUNNING FAILED", "under Kafka Connect")
	if claims := r.manager.Claims(); len(claims) > 0 {
		t.Errorf("Kafka Connect could not settle its batch, as Q is claimed: %v", claims)
	}
	r.awaitDepth(1)

	state := must(r.conn.Open("STATE", mqcore.OpenOptions{Input: true}))
	must(state.Get(t.Context(), mqcore.GetOptions{}))
	r.want("POST /connectors/a/tasks/0/restart", nil, 204)
	r.awaitDepth(0)

	r.want("PUT /connectors/a/stop", nil, 204)
	leaveInDoubt()
	r.want("PUT /connectors/a/resume", nil, 409, "STATE holds a message")
	if _, err := r.sinks.Resume(t.Context(), SinkName("a")); !errors.Is(err, drain.ErrWrongState) || !strings.Contains(err.Error(), "STATE holds a message") {
		t.Errorf("resuming its sink gave %v", err)
	}
	must(state.Get(t.Context(), mqcore.GetOptions{}))
	r.put("order")
	must(r.sinks.Resume(t.Context(), SinkName("a")))
	r.awaitDepth(0)
}
