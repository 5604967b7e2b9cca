package http

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinkrun"
	"mqbridge/testenv"
)

// refusing answers with the code to any request that holds "bad".
func refusing(code int) func(http.ResponseWriter, arrival) {
	return func(w http.ResponseWriter, a arrival) {
		if bytes.Contains(a.body, []byte(" bad ")) {
			w.WriteHeader(code)
		}
	}
}

func TestARestartRepeatsOnlyTheRequestInFlightWithItsKeyAndBytes(t *testing.T) {
	for name, settings := range map[string]Settings{
		"singly": {}, "records": {Value: "record"}, "batches": {BatchMessages: 2}, "batches of records": {BatchMessages: 2, Value: "record"},
	} {
		t.Run(name, func(t *testing.T) {
			server := newReceiver(t, refusing(http.StatusBadGateway))
			r := &rig{t: t, settings: server.settings(settings)}
			records := texts("a", "b", " bad ", "d", "e")
			for _, record := range records {
				record.Expiry = 1000
			}
			if _, err := r.deliver(records...); err == nil || r.held(records...) != 2 {
				t.Fatalf("got %v with %d held, want an error with 2", err, r.held(records...))
			}
			for _, record := range records {
				record.Expiry = 9
			}
			r.settings.BatchMessages *= 2
			before := len(server.seen())
			server.answerWith(status(http.StatusAccepted))
			r.mustDeliver(records[2:]...)
			if seen := server.seen(); seen[before].key != seen[before-1].key {
				t.Errorf("the key changed from %s to %s", seen[before-1].key, seen[before].key)
			}
			if records[2].Expiry != 9 {
				t.Error("the sink changed a record")
			}
		})
	}
}

func TestEqualMessagesAndChangedBytesGetOtherKeys(t *testing.T) {
	server := newReceiver(t, status(http.StatusOK))
	records := texts("same", "same")
	for _, value := range []string{"bytes", "record"} {
		(&rig{t: t, settings: server.settings(Settings{Value: value})}).mustDeliver(records...)
	}
	keys := map[string]bool{}
	for _, a := range server.seen() {
		keys[a.key] = true
	}
	if len(keys) != 4 {
		t.Errorf("four different requests had the keys %v", keys)
	}
}

func TestProgressSurvivesTheLossOfNonPersistentMembers(t *testing.T) {
	r := &rig{t: t, settings: newReceiver(t, refusing(http.StatusBadGateway)).settings(Settings{BatchMessages: 9})}
	records := texts("a", "b", " bad ")
	records[1].Persistence = 0
	_, _ = r.deliver(records...)
	if all, survivors := r.held(records...), r.held(records[0], records[2]); all != 2 || survivors != 1 {
		t.Errorf("held %d of all and %d of the survivors, want 2 and 1", all, survivors)
	}
}

func TestBatchesKeepToTheirLimitsAndAreHalvedWhenTooLarge(t *testing.T) {
	var sizes []int
	server := newReceiver(t, func(w http.ResponseWriter, a arrival) {
		if sizes = append(sizes, len(a.messages(t))); len(a.messages(t)) > 3 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
	})
	r := &rig{t: t, settings: server.settings(Settings{BatchMessages: 4, BatchBytes: 1000, Headers: "ids"})}
	r.mustDeliver(texts("a", "b", "c", "d", "e", strings.Repeat("x", 2000), "g")...)
	server.locked(func() {
		if want := []int{4, 2, 2, 1, 1, 1}; !slices.Equal(sizes, want) {
			t.Errorf("the requests held %v messages, want %v", sizes, want)
		}
	})
}

func TestAMessageThatCannotBeSentIsRejectedAfterThoseBeforeIt(t *testing.T) {
	notText, hugeHeader := texts("a", "b"), texts("a", "b")
	notText[1].Body = []byte{0xff}
	hugeHeader[1].Properties = []message.Property{{Name: "note", Value: strings.Repeat("x", maxHeaderBytes)}}
	for _, c := range []struct {
		settings Settings
		records  []*message.Record
	}{{Settings{Value: "text"}, notText}, {Settings{Value: "text", BatchMessages: 2}, notText}, {Settings{}, hugeHeader}} {
		server := newReceiver(t, status(http.StatusOK))
		receipt, err := (&rig{t: t, settings: server.settings(c.settings)}).deliver(c.records...)
		if rejection, ok := errors.AsType[*sinks.Rejection](err); !ok || rejection.Index != 1 || receipt.Held != 1 || len(server.seen()) != 1 {
			t.Errorf("%+v: got %v with %d held, want the second rejected", c.settings, err, receipt.Held)
		}
	}
}

func TestNoRequestStartsThatTheLoopsDeadlineCouldCutOff(t *testing.T) {
	server := newReceiver(t, status(http.StatusOK))
	r := &rig{t: t, settings: server.settings(Settings{Timeout: maxWait})}
	records := texts("a", "b")
	if _, err := r.deliver(records...); err == nil || len(server.seen()) != 1 || r.held(records...) != 1 {
		t.Errorf("got %v after %d requests, with %d held; want an error, 1 and 1", err, len(server.seen()), r.held(records...))
	}
}

func TestOnlyDistinctRejectionsInARowHalt(t *testing.T) {
	r := &rig{t: t, settings: newReceiver(t, refusing(http.StatusBadRequest)).settings(Settings{MaxRejections: 1})}
	records := texts(" bad ", "good", " bad ", " bad ")
	for i, attempt := range [][]*message.Record{records, records, records[1:], records[3:]} {
		if _, err := r.deliver(attempt...); err == nil || errors.Is(err, sinks.ErrUnrecognised) != (i == 3) {
			t.Errorf("attempt %d: got %v, want a halt at the fourth alone", i+1, err)
		}
	}
}

func TestARunOfRejectionsStopsTheSinkUntilItIsResumed(t *testing.T) {
	manager, err := mqcore.Open(t.TempDir(), mqcore.Options{})
	testenv.Require(t, err)
	defer manager.Close()
	conn, err := manager.Connect(mqcore.Identity{User: "app"})
	testenv.Require(t, err)
	for _, queue := range []string{"ORDERS", "REJECTED"} {
		testenv.Require(t, conn.Define(mqcore.LocalQueue, queue, nil, mqcore.DefineOptions{}))
	}
	const total = 25
	for range total {
		testenv.Require(t, conn.Put("ORDERS", message.NewText("order"), mqcore.PutOptions{}))
	}
	server := newReceiver(t, status(http.StatusBadRequest))
	sink := (&rig{t: t, settings: server.settings(Settings{BatchMessages: 8})}).newSink()
	runner, err := sinkrun.Start(manager, slog.New(slog.DiscardHandler), sinkrun.Route{Name: "hook", Queue: "ORDERS", DeadLetterQueue: "REJECTED", Sink: sink})
	testenv.Require(t, err)
	defer func() { testenv.Require(t, runner.Stop(t.Context())) }()
	await := func(state string, backlog int) {
		testenv.Eventually(t, fmt.Sprint(state, " with ", backlog), func() error {
			if s := runner.Statuses()["hook"]; s.State != state || s.Backlog != backlog {
				return fmt.Errorf("status is %+v", s)
			}
			return nil
		})
	}
	resume := func() {
		_, err := runner.Do(t.Context(), "resume", "hook")
		testenv.Require(t, err)
	}
	await("halted", total-defaultMaxRejections)
	resume()
	await("halted", total-2*defaultMaxRejections)
	server.answerWith(status(http.StatusOK))
	resume()
	await("running", 0)
}

func TestStateOfFormatOneGivesTheSameRequest(t *testing.T) {
	server := newReceiver(t, status(http.StatusOK))
	r := &rig{t: t, settings: server.settings(Settings{}),
		state: []byte(`{"v":1,"accepted":"id-0","acceptedPersistent":"id-0","sending":[{"id":"id-1","expiry":77}]}`)}
	records := texts("a", "b")
	r.mustDeliver(records[r.held(records...):]...)
	if a := server.seen()[0]; a.key != `"df2fb7e40a0b0d125f2a30432ff9b90a"` || a.header.Get("MQ-Expiry") != "77" {
		t.Errorf("got key %s and expiry %s", a.key, a.header.Get("MQ-Expiry"))
	}
	if _, err := parseState([]byte(`{"v":2}`)); !errors.Is(err, sinks.ErrUnrecognised) {
		t.Errorf("a later format gave %v", err)
	}
}

func TestOnlyTheRequestInFlightAtAnUpgradeKeepsItsEBCDICLineEnds(t *testing.T) {
	server := newReceiver(t, status(http.StatusOK))
	r := &rig{t: t, settings: server.settings(Settings{Value: "text"}), state: []byte(`{"v":1,"sending":[{"id":"id-0","expiry":-1}]}`)}
	records := texts("\x51\x15\xC2\x25", "\x51\x15\xC2\x25")
	for _, record := range records {
		record.CCSID = 37
	}
	r.mustDeliver(records[r.held(records...):]...)
	for i, want := range []string{"é\u0085B\n", "é\nB\n"} {
		if got := string(server.seen()[i].body); got != want {
			t.Errorf("request %d has %q, want %q", i, got, want)
		}
	}
}

func BenchmarkDeliver(b *testing.B) {
	records := texts(slices.Repeat([]string{strings.Repeat("x", 1024)}, 1000)...)
	for _, batchMessages := range []int{0, 500} {
		b.Run(fmt.Sprint("batchMessages=", batchMessages), func(b *testing.B) {
			server := newReceiver(b, nil)
			server.answerWith(func(http.ResponseWriter, arrival) { server.arrivals = nil })
			r := &rig{t: b, settings: server.settings(Settings{BatchMessages: batchMessages, Timeout: 10 * time.Second})}
			for b.Loop() {
				r.mustDeliver(records...)
			}
			b.ReportMetric(float64(b.N*len(records))/b.Elapsed().Seconds(), "msg/s")
		})
	}
}
