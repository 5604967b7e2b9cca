package rest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/replay"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore/message"
)

// archived yields a persistent message from Q for each id, with the id as its body.
func archived(ids ...string) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		for _, id := range ids {
			r := &message.Record{ID: id, SourceQueue: "Q", Message: *message.NewText(id)}
			if r.Persistence = message.Persistent; !yield(r, nil) {
				return
			}
		}
	}
}

func recordIDs(from, to int) (ids []string) {
	for n := from; n < to; n++ {
		ids = append(ids, "run-"+strconv.Itoa(n))
	}
	return ids
}

func (f *fixture) wantReplay(o apiclient.ReplayOptions, ids []string, put, skipped int) {
	f.t.Helper()
	totals, err := replay.Run(f.t.Context(), f.client, archived(ids...), replay.Options{ReplayOptions: o})
	if err != nil || totals.Put != put || totals.Skipped != skipped {
		f.t.Fatalf("got %+v and %v, want %d put and %d skipped", totals, err, put, skipped)
	}
}

// intercepted lets a test act between a batch's commit and its answer.
type intercepted struct {
	*fixture
	after func() error
}

func (i intercepted) Replay(ctx context.Context, records []byte, o apiclient.ReplayOptions) (apiclient.ReplayResult, error) {
	result, err := i.client.Replay(ctx, records, o)
	if fault := i.after(); fault != nil {
		return apiclient.ReplayResult{}, fault
	}
	return result, err
}

var plainReplay apiclient.ReplayOptions

func TestOverlappingReplaysPutEachMessageOnceOnEachQueue(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(OTHER)", "DEFINE QALIAS(ALIAS) TARGET(Q)")
	f.wantReplay(plainReplay, recordIDs(0, 1500), 1500, 0)
	f.cutPower(1)
	f.wantReplay(apiclient.ReplayOptions{To: "ALIAS"}, recordIDs(700, 3000), 1500, 800)
	f.wantBodies("Q", recordIDs(0, 3000)...)
	f.wantReplay(apiclient.ReplayOptions{To: "OTHER"}, recordIDs(0, 2), 2, 0)
	if source := f.queued("OTHER")[0].SourceQueue; source != "Q" {
		t.Errorf("the source queue is %s", source)
	}
	if keys := f.manager.Keys("replay.1.ids"); len(keys) != 4 || string(keys["OTHER@QM1 run 0"]) != "\x03" {
		t.Errorf("the stored form is now %q", keys)
	}
}

func TestIDsOfAnyFormAreToldApart(t *testing.T) {
	f := start(t)
	ids := []string{"a-7", "a-07", "a-+7", "a-", "-7", "7", "a-b-7", "a 0-7", "a-18446744073709551615", "a-18446744073709551616",
		strings.Repeat("r", 5000) + "-7"}
	f.wantReplay(plainReplay, slices.Concat(ids, ids), len(ids), len(ids))
	f.wantReplay(plainReplay, ids, 0, len(ids))
	f.do("POST /api/v1/replay?to=Q", lines("no id")).want(400, "has no id")
}

func TestConcurrentReplaysPutEachMessageOnceAndInOrder(t *testing.T) {
	f := start(t, "ALTER QMGR MAXUMSGS(70)")
	var replays sync.WaitGroup
	for range 4 {
		replays.Go(func() {
			if _, err := replay.Run(t.Context(), f.client, archived(recordIDs(0, 2500)...), replay.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	replays.Wait()
	f.wantBodies("Q", recordIDs(0, 2500)...)
}

func TestAReplayOutlivesLostAnswersAndPowerCuts(t *testing.T) {
	f := start(t, "ALTER QMGR MAXUMSGS(300)")
	calls := 0
	server := intercepted{f, func() error {
		if calls++; calls%3 != 1 || calls > 15 {
			return nil
		}
		f.cutPower(uint64(calls))
		return &apiclient.Error{Outcome: apiclient.OutcomeUnknown}
	}}
	if totals := must(replay.Run(t.Context(), server, archived(recordIDs(0, 2500)...), replay.Options{})); totals.Put+totals.Skipped != 2500 {
		t.Errorf("got %+v", totals)
	}
	f.wantBodies("Q", recordIDs(0, 2500)...)
}

func TestAReplayStopsIfTheDataFolderIsReplaced(t *testing.T) {
	f, fresh := start(t), start(t)
	server := intercepted{f, func() error { f.client = fresh.client; return nil }}
	if _, err := replay.Run(t.Context(), server, archived(recordIDs(0, 1001)...), replay.Options{}); err == nil || !strings.Contains(err.Error(), "another data folder") {
		t.Fatal(err)
	}
}

func TestAReplayWaitsForAQueueThatIsSmallerThanItsBatch(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) MAXDEPTH(7)")
	var got []string
	consume := func() {
		if err := f.client.Get(t.Context(), "Q", apiclient.GetOptions{Count: 7}, func(r *message.Record) error {
			got = append(got, string(r.Body))
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	waits := 0
	must(replay.Run(t.Context(), f.client, archived(recordIDs(0, 60)...), replay.Options{Report: func(_ replay.Totals, waiting error) {
		if errors.Is(waiting, message.ReasonQFull) {
			if waits++; waits%2 == 0 {
				consume()
			}
		}
	}}))
	if consume(); !slices.Equal(got, recordIDs(0, 60)) {
		t.Fatalf("got %q", got)
	}
}

func TestARefusedMessageStopsAReplayWithoutLosingItsPlace(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) MAXMSGL(5)")
	ids := recordIDs(8, 12)
	totals, err := replay.Run(t.Context(), f.client, archived(ids...), replay.Options{})
	if !errors.Is(err, message.ReasonMsgTooBigForQ) || !strings.Contains(err.Error(), `"run-10"`) || totals.Put != 2 {
		t.Fatalf("got %+v and %v", totals, err)
	}
	f.mqsc("ALTER QLOCAL(Q) MAXMSGL(6)")
	f.wantReplay(plainReplay, ids, 2, 2)
	f.wantBodies("Q", ids...)
	for to, reason := range map[string]message.Reason{"TYPO": message.ReasonUnknownObjectName, "SYSTEM.DEFAULT.MODEL.QUEUE": message.ReasonQTypeError} {
		o := replay.Options{ReplayOptions: apiclient.ReplayOptions{To: to}}
		if _, err := replay.Run(t.Context(), f.client, archived(ids...), o); !errors.Is(err, reason) {
			t.Errorf("to %s: %v", to, err)
		}
	}
}

func TestWhatPrecedesAnUnreadableFileIsReplayed(t *testing.T) {
	f, damaged := start(t), errors.New("damaged")
	_, err := replay.Run(t.Context(), f.client, func(yield func(*message.Record, error) bool) {
		archived("run-1")(yield)
		yield(nil, damaged)
	}, replay.Options{})
	if !errors.Is(err, damaged) {
		t.Fatal(err)
	}
	f.wantBodies("Q", "run-1")
}

func TestARepeatIsResumedUntilItIsFinished(t *testing.T) {
	f, ids := start(t), recordIDs(0, 4)
	begin := func(names ...string) apiclient.Repeat {
		return must(f.client.BeginRepeat(t.Context(), apiclient.RepeatRequest{Names: names}))
	}
	consume := func(ids ...string) {
		f.wantBodies("Q", ids...)
		f.mqsc("CLEAR QLOCAL(Q)")
	}
	f.wantReplay(plainReplay, ids[:3], 3, 0)
	consume(ids[:3]...)
	first, other := begin("typed", "absolute"), begin("other")
	f.wantReplay(apiclient.ReplayOptions{Repeat: first.ID}, ids[:2], 2, 0)
	f.cutPower(1)
	if resumed := begin("retyped", "absolute"); first.Resumed || !resumed.Resumed || resumed.ID != first.ID {
		t.Fatalf("%+v followed %+v", resumed, first)
	}
	if err := f.client.FinishRepeat(t.Context(), other.ID); err != nil {
		t.Fatal(err)
	}
	f.wantReplay(apiclient.ReplayOptions{Repeat: first.ID}, ids, 2, 2)
	f.wantReplay(plainReplay, ids, 0, 4)
	if err := f.client.FinishRepeat(t.Context(), first.ID); err != nil || len(f.manager.Keys("replay.1.repeated")) > 0 {
		t.Fatalf("the repeat's sets remain: %v", err)
	}
	f.do("POST /api/v1/replay?to=Q&repeat="+first.ID, `{"id":"run-0"}`).want(400, "has finished")
	consume(ids...)
	f.wantReplay(apiclient.ReplayOptions{Repeat: begin("typed").ID}, ids, 4, 0)
	consume(ids...)
}

func TestQueuedTwinsAnswerForOneRecordEachAcrossRestarts(t *testing.T) {
	f := start(t, "ALTER QMGR MAXUMSGS(7)")
	twin := message.NewText("twin")
	twin.MsgID, twin.PutTime, twin.Persistence = message.ID{1}, time.Unix(1e9, 0), message.Persistent
	for range 20 {
		must(f.client.Put(t.Context(), "Q", []*message.Record{{Message: *twin}}, apiclient.PutOptions{KeepContext: true}))
	}
	var totals apiclient.ReplayCounts
	for _, upTo := range []int{12, 30, 50} {
		records := func(yield func(*message.Record, error) bool) {
			for _, id := range recordIDs(0, upTo) {
				if !yield(&message.Record{ID: id, SourceQueue: "Q", Message: *twin}, nil) {
					return
				}
			}
		}
		totals.Add(must(replay.Run(t.Context(), f.client, records, replay.Options{})).ReplayCounts)
		f.cutPower(uint64(upTo))
	}
	if depth := len(f.queued("Q")); totals.Queued != 20 || totals.Put != 30 || depth != 50 {
		t.Errorf("got %+v, and %d on the queue", totals, depth)
	}
}

func TestWhatIsPutAndConsumedDuringARunIsNotReplayed(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(COPY)", "ALTER QLOCAL(Q) STREAMQ(COPY)")
	if err := f.client.BeginRun(t.Context(), "run"); err != nil {
		t.Fatal(err)
	}
	must(f.client.Put(t.Context(), "Q", []*message.Record{{Message: *message.NewText("live")}}, apiclient.PutOptions{}))
	f.mqsc("CLEAR QLOCAL(Q)")
	result := must(f.client.Replay(t.Context(), f.queued("COPY")[0].AppendJSON(nil), apiclient.ReplayOptions{Run: "run"}))
	if result.Put != 0 || result.Queued != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestADryRunCountsWhatARealOneThenDoes(t *testing.T) {
	f := start(t)
	f.wantReplay(plainReplay, recordIDs(0, 10), 10, 0)
	twice := slices.Concat(recordIDs(0, 1500), recordIDs(0, 1500))
	f.wantReplay(apiclient.ReplayOptions{DryRun: true}, twice, 1490, 1510)
	f.wantBodies("Q", recordIDs(0, 10)...)
	f.wantReplay(plainReplay, twice, 1490, 1510)
}

func TestReplayedMessagesAreStreamedOnlyIfAsked(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(COPY)", "ALTER QLOCAL(Q) STREAMQ(COPY)")
	f.wantReplay(plainReplay, []string{"quiet"}, 1, 0)
	f.wantReplay(apiclient.ReplayOptions{Stream: true}, []string{"copied"}, 1, 0)
	f.wantBodies("COPY", "copied")
}

func TestTheRateLimitsPutsAndNotSkips(t *testing.T) {
	f := start(t)
	f.wantReplay(plainReplay, recordIDs(0, 2000), 2000, 0)
	// At this rate the second put is due in over a quarter of an hour.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	totals, err := replay.Run(ctx, f.client, archived(recordIDs(0, 2005)...), replay.Options{Rate: 0.001, Report: func(t replay.Totals, _ error) {
		if t.Put > 0 {
			time.AfterFunc(50*time.Millisecond, cancel)
		}
	}})
	if !errors.Is(err, context.Canceled) || totals.Put != 1 || totals.Skipped != 2000 {
		t.Fatalf("got %+v and %v", totals, err)
	}
}

func TestOnlyAnAdministratorMayReplay(t *testing.T) {
	f := startWith(t, auth.New("secret", "secret"))
	for request, body := range map[string]string{"POST %s?to=Q": `{"id":"a"}`, "POST %s/repeats": `{"names":["a"]}`, "DELETE %s/repeats/a": "", "POST %s/runs/a": "", "DELETE %s/runs/a": ""} {
		f.do(fmt.Sprintf(request, "/api/v1/replay"), body, "User: app:secret").want(403, "may not replay")
	}
	f.wantBodies("Q")
}
