package connect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

const sourceQueue, stateQueue = "DEV.QUEUE.2", "DEV.QUEUE.3"

// exactlyOnce is the config of IBM's connector in exactly-once mode.
func exactlyOnce(topic string, more keys) keys {
	return newTrial(topic, nil, keys{
		"mq.queue": sourceQueue, "mq.exactly.once.state.queue": stateQueue, "mq.client.reconnect.options": "QMGR", "mq.batch.size": "25",
		"exactly.once.support": "required", "transaction.boundary": "poll", "tasks.max": "1", "errors.tolerance": "none",
	}, more).keys
}

// The steps are those of docs/migration.md. Each round trip ends the bridge's turn in another way.
func TestConnectThenTheBridgeThenConnectDrainOneQueueUnderLoad(t *testing.T) {
	RequireJar(t)
	const name = "orders"
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, name, 1)
	qmgr := bridge.Run(t, bridge.Options{})
	theirs := rig{t, qmgr, broker, Run(t, Options{Broker: broker, ExactlyOnce: true}).URL}
	drainer := bridge.Run(t, bridge.Options{Worker: "bootstrap.servers=" + broker.Addr})
	ours := rig{t, qmgr, broker, drainer.ConnectURL}
	config := exactlyOnce(name, nil)

	theirs.create(name, config)
	load := qmgr.StartLoad(sourceQueue, nil)
	theirs.awaitMoreRecords(name)
	theirs.stopMidBatch(name)

	ours.create(name, config)
	testenv.Eventually(t, "the bridge to refuse", func() error {
		if cause := ours.taskFailure(name); !strings.Contains(cause, stateQueue) {
			return fmt.Errorf("its task's failure is %q", cause)
		}
		return nil
	})
	for _, sink := range drainer.Status().Sinks {
		if sink.Delivered != 0 {
			t.Fatalf("the state queue holds a message, and a sink is %+v", sink)
		}
	}
	ours.stop(name)

	for _, stopTheBridge := range []func(){func() { ours.stop(name) }, drainer.Stop} {
		theirs.emptyStateQueue(name)
		ours.call(http.MethodPut, "/connectors/"+name+"/resume", "")
		ours.awaitMoreRecords(name)

		stopTheBridge()
		theirs.awaitQueue(sourceQueue, "IPPROCS(0)", "UNCOM(NO)")
		theirs.create(name, config)
		theirs.call(http.MethodPut, "/connectors/"+name+"/resume", "")
		theirs.awaitMoreRecords(name)
		theirs.stopMidBatch(name)
	}

	theirs.call(http.MethodPut, "/connectors/"+name+"/resume", "")
	put, _ := load.Stop()
	theirs.awaitQueue(sourceQueue, "CURDEPTH(0)", "UNCOM(NO)")
	theirs.awaitQueue(stateQueue, "CURDEPTH(0)", "UNCOM(NO)")
	var got []int
	var turns []int // how many records each wrote before the other took over
	byBridge := true
	for _, record := range broker.ReadCommitted(t, name) {
		n, err := strconv.Atoi(string(record.Value))
		testenv.Require(t, err)
		got = append(got, n)
		if hasIDHeaders := len(record.Headers) > 0; hasIDHeaders != byBridge {
			byBridge, turns = hasIDHeaders, append(turns, 0)
		}
		turns[len(turns)-1]++
	}
	if !slices.Equal(got, put) {
		t.Errorf("Kafka holds %d records of %d messages: %v", len(got), len(put), got)
	}
	if len(turns) != 5 {
		t.Errorf("the turns wrote %v records, want five turns", turns)
	}
	t.Logf("%d messages; Kafka Connect and the bridge wrote %v in turn", len(put), turns)
}

// This is why the guide has the batch size set to 1 first.
func TestIBMsConnectorDropsAPartBatchWhenGetsAreDisabled(t *testing.T) {
	RequireJar(t)
	const name = "orders"
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, name, 1)
	r := rig{t, bridge.Run(t, bridge.Options{}), broker, Run(t, Options{Broker: broker, ExactlyOnce: true}).URL}
	r.server.Do("0\n1\n2\n3\n4\n5\n6\n7\n", "put", sourceQueue)
	// The wait holds the second batch open with three messages in it. It is served again on the empty state queue.
	r.create(name, exactlyOnce(name, keys{"mq.batch.size": "5", "mq.receive.subsequent.timeout.ms": "10000"}))
	testenv.Eventually(t, "the connector to get every message", func() error {
		if left := r.browse(sourceQueue); len(left) > 0 {
			return fmt.Errorf("%d are left", len(left))
		}
		return nil
	})
	r.server.Do("ALTER QLOCAL("+sourceQueue+") GET(DISABLED)\n", "mqsc")
	r.awaitQueue(sourceQueue, "CURDEPTH(0)", "UNCOM(NO)")
	r.stop(name)
	if records := broker.ReadCommitted(t, name); len(records) != 5 {
		t.Errorf("Kafka holds %d records, and the guide says that only the first batch of 5 arrives", len(records))
	}
}

// emptyStateQueue has IBM's connector, which is stopped, settle its batch and
// begin no other, while applications go on putting.
func (r rig) emptyStateQueue(name string) {
	r.t.Helper()
	left := r.sequenceInState()
	r.create(name, exactlyOnce(name, keys{"mq.batch.size": "1"}))
	r.call(http.MethodPut, "/connectors/"+name+"/resume", "")
	testenv.Eventually(r.t, "a later batch", func() error {
		if now := r.sequenceInState(); now <= left {
			return fmt.Errorf("the state queue shows %d, and showed %d", now, left)
		}
		return nil
	})
	r.server.Do("ALTER QLOCAL("+sourceQueue+") GET(DISABLED)\n", "mqsc")
	r.awaitQueue(stateQueue, "CURDEPTH(0)", "UNCOM(NO)")
	r.stop(name)
	r.server.Do("ALTER QLOCAL("+sourceQueue+") GET(ENABLED)\n", "mqsc")
	if !r.isEmpty(stateQueue) {
		r.t.Fatal("the state queue holds a message after the guide's steps")
	}
}

// stopMidBatch stops IBM's connector in good order, and checks that this leaves a batch in doubt.
func (r rig) stopMidBatch(name string) {
	r.t.Helper()
	r.stop(name)
	state := r.browse(stateQueue)
	if len(state) != 1 || !bytes.Contains(state[0].Body, []byte("IN_FLIGHT")) {
		r.t.Fatalf("a stop under load left %d state messages, want one that is IN_FLIGHT", len(state))
	}
	records, waiting := r.broker.ReadCommitted(r.t, name), r.browse(sourceQueue)
	r.t.Logf("after a stop, Kafka ends with %s and the queue begins with %s", records[len(records)-1].Value, waiting[0].Body)
}

// stop returns once a connector has stopped and let go of its queue.
func (r rig) stop(name string) {
	r.t.Helper()
	r.call(http.MethodPut, "/connectors/"+name+"/stop", "")
	testenv.Eventually(r.t, name+" to stop", func() error {
		status := r.call(http.MethodGet, "/connectors/"+name+"/status", "")
		if !bytes.Contains(status, []byte(`"STOPPED"`)) || !bytes.Contains(status, []byte(`"tasks":[]`)) {
			return fmt.Errorf("its status is %s", status)
		}
		return nil
	})
	r.awaitQueue(sourceQueue, "IPPROCS(0)", "UNCOM(NO)")
}

// sequenceInState returns the number of the batch in the state queue, or 0 if there is none.
func (r rig) sequenceInState() int {
	r.t.Helper()
	var state struct{ SequenceID int }
	for _, m := range r.browse(stateQueue) {
		testenv.Require(r.t, json.Unmarshal(m.Body[bytes.LastIndexByte(m.Body, '{'):], &state))
	}
	return state.SequenceID
}

func (r rig) browse(queue string) (records []*message.Record) {
	r.t.Helper()
	testenv.Require(r.t, r.server.Client.Browse(r.t.Context(), queue, apiclient.GetOptions{Count: 10}, func(m *message.Record) error {
		records = append(records, m)
		return nil
	}))
	return records
}

// awaitQueue waits until DISPLAY QSTATUS shows all of the attributes given.
func (r rig) awaitQueue(queue string, attributes ...string) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprint(queue, " to show ", attributes), func() error {
		result, err := r.server.Client.MQSC(r.t.Context(), "DISPLAY QSTATUS("+queue+") CURDEPTH IPPROCS UNCOM")
		testenv.Require(r.t, err)
		status := strings.Join(result.Text, " ")
		if slices.ContainsFunc(attributes, func(want string) bool { return !strings.Contains(status, want) }) {
			return errors.New(status)
		}
		return nil
	})
}

// awaitMoreRecords waits until a connector has added several batches to the topic of its name.
func (r rig) awaitMoreRecords(name string) {
	r.t.Helper()
	want := len(r.broker.ReadCommitted(r.t, name)) + 200
	testenv.Eventually(r.t, name+" to deliver", func() error {
		records, err := r.broker.ReadToEnd(r.t.Context(), name)
		if err == nil && len(records) < want {
			return fmt.Errorf("Kafka has %d records of %d, and the status is %s", len(records), want, r.call(http.MethodGet, "/connectors/"+name+"/status", ""))
		}
		return err
	})
}
