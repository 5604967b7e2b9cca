package connect

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

// pair names a message under a config.
type pair struct{ in, with string }

// outcome is a record, or why there is none.
type outcome struct {
	record *kgo.Record
	failed string
}

// rig is a queue manager and a Kafka, and a Connect API whose connectors join the two.
type rig struct {
	t      *testing.T
	server *bridge.Server
	broker *kafka.Broker
	api    string
}

func (r rig) call(method, path, body string) []byte {
	r.t.Helper()
	var reply []byte
	// Real Connect refuses calls while it rebalances.
	testenv.Eventually(r.t, method+" "+path, func() (err error) {
		reply, err = send(r.t.Context(), method, r.api+path, body)
		return err
	})
	return reply
}

func (r rig) create(name string, config keys) {
	r.t.Helper()
	config = maps.Clone(config)
	config["mq.connection.name.list"] = r.server.ConnName()
	config["mq.channel.name"] = "DEV.APP.SVRCONN"
	body, err := json.Marshal(config)
	testenv.Require(r.t, err)
	r.call(http.MethodPut, "/connectors/"+name+"/config", string(body))
}

func (r rig) put(queue string, records ...*message.Record) {
	r.t.Helper()
	_, err := r.server.Client.Put(r.t.Context(), queue, records, apiclient.PutOptions{KeepContext: true})
	testenv.Require(r.t, err)
}

// observe runs the trials together. A record need not say which message it came
// from, and a message may leave none, so it goes in rounds: each connector gets
// one message, and what its topics have gained once that is settled is the outcome.
func (r rig) observe(trials []trial) map[pair]outcome {
	var topics []string
	for _, tr := range trials {
		r.create(tr.name, tr.keys)
		topics = append(topics, tr.topics()...)
	}
	admin := r.broker.Admin(r.t)
	var ends []kadm.ListedOffsets // ends[n] is from just before round n
	outcomes := map[pair]outcome{}
	for round, busy := 0, trials; len(busy) > 0; round++ {
		end, err := admin.ListEndOffsets(r.t.Context(), topics...)
		testenv.Require(r.t, err)
		testenv.Require(r.t, end.Error())
		ends, busy = append(ends, end), nil
		for _, tr := range trials {
			if round < len(tr.samples) {
				r.put(tr.queue(), tr.samples[round].Record)
				busy = append(busy, tr)
			}
		}
		for _, tr := range busy {
			outcomes[pair{tr.samples[round].name, tr.name}] = outcome{failed: r.settle(tr)}
		}
	}
	for _, tr := range trials {
		for _, topic := range tr.topics() {
			for _, record := range r.broker.ReadCommitted(r.t, topic) {
				round := roundOf(record, ends)
				if round < 0 {
					continue
				}
				at := pair{tr.samples[round].name, tr.name}
				if outcomes[at].record != nil {
					r.t.Errorf("%v left two records", at)
				}
				outcomes[at] = outcome{record: record}
			}
		}
	}
	return outcomes
}

// roundOf returns -1 for a record from before the first round.
func roundOf(record *kgo.Record, ends []kadm.ListedOffsets) int {
	for n, end := range ends {
		if record.Offset < end[record.Topic][record.Partition].Offset {
			return n - 1
		}
	}
	return len(ends) - 1
}

// settle waits until the connector is done with its message, and returns what
// became of it if no record shows. A task that the message stopped is restarted.
func (r rig) settle(tr trial) (fate string) {
	r.t.Helper()
	fate = discarded
	began := time.Now()
	testenv.Eventually(r.t, tr.name+" to settle its message", func() error {
		if r.isEmpty(tr.queue()) {
			return nil
		}
		if time.Since(began) < time.Second {
			return fmt.Errorf("%s is not empty", tr.queue())
		}
		if cause := r.taskFailure(tr.name); cause != "" {
			if fate != discarded {
				r.t.Fatalf("%s fails without a message: %s", tr.name, cause)
			}
			fate = "the task failed: " + cause
			r.t.Logf("%s: %s", tr.name, fate)
			testenv.Require(r.t, r.server.Client.Get(r.t.Context(), tr.queue(), apiclient.GetOptions{Count: 1, Wait: testenv.Patience / 4},
				func(*message.Record) error { return nil }))
			r.call(http.MethodPost, "/connectors/"+tr.name+"/tasks/0/restart", "")
			testenv.Eventually(r.t, tr.name+" to run again", func() error {
				if cause := r.taskFailure(tr.name); cause != "" {
					return fmt.Errorf("it has failed: %s", cause)
				}
				return nil
			})
		}
		return fmt.Errorf("%s is not empty", tr.queue())
	})
	return fate
}

// isEmpty reports whether the queue has no message, and no get that is yet to be committed.
func (r rig) isEmpty(queue string) bool {
	r.t.Helper()
	result, err := r.server.Client.MQSC(r.t.Context(), "DISPLAY QSTATUS("+queue+") CURDEPTH UNCOM")
	testenv.Require(r.t, err)
	status := strings.Join(result.Text, " ")
	return strings.Contains(status, "CURDEPTH(0)") && strings.Contains(status, "UNCOM(NO)")
}

// taskFailure returns the innermost cause of the task's failure, or "".
func (r rig) taskFailure(connector string) (cause string) {
	r.t.Helper()
	var status struct {
		Tasks []struct{ State, Trace string }
	}
	testenv.Require(r.t, json.Unmarshal(r.call(http.MethodGet, "/connectors/"+connector+"/status", ""), &status))
	if len(status.Tasks) == 0 || status.Tasks[0].State != "FAILED" {
		return ""
	}
	causes := strings.Split(status.Tasks[0].Trace, "Caused by: ")
	cause, _, _ = strings.Cut(causes[len(causes)-1], "\n")
	return cause
}
