package drain

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/payload/mask"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// putTagged gives each message the property "wanted", which is false for a body
// that starts with "-". One that ends in "~" is not persistent.
func (r *rig) putTagged(bodies ...string) {
	r.Helper()
	for _, body := range bodies {
		m := message.NewText(body)
		m.Properties = []message.Property{{Name: "wanted", Value: !strings.HasPrefix(body, "-")}}
		if strings.HasSuffix(body, "~") {
			m.Persistence = message.NotPersistent
		}
		r.must(r.conn.Put("IN", m, mqcore.PutOptions{}))
	}
}

func filtered(sink sinks.Sink, selector string, keep ...string) Spec {
	s := withDeadLetters(spec(sink))
	if s.Filter.Selector = selector; keep != nil {
		s.Filter.Mask = &mask.Settings{Keep: keep}
	}
	return s
}

func (r *rig) counted(s Status, delivered, filtered, deadLettered int) {
	r.Helper()
	if s.Delivered != uint64(delivered) || s.Filtered != uint64(filtered) || s.DeadLettered != uint64(deadLettered) {
		r.Errorf("got %+v, want %d delivered, %d filtered and %d dead-lettered", s, delivered, filtered, deadLettered)
	}
}

// storeFirstBatchInDoubt runs a sink until it has stored one batch, whose reply is lost.
func (r *rig) storeFirstBatchInDoubt(sink *memory, s Spec) {
	sink.after = func(context.Context, sinks.Batch) error {
		sink.change(func(m *memoryState) { m.openErr = errOutage })
		return errOutage
	}
	r.start(s)
	r.eventually("doubt", func() bool { return r.status().State == Retrying })
	_ = r.set.Stop(r.Context()) // it reports the outage
	sink.change(func(m *memoryState) { m.openErr, m.after, m.sessions = nil, nil, nil })
}

func TestABatchThatIsAllFilteredIsSettledWithoutTheSink(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.putTagged("-a", "-b")
	r.start(filtered(sink, "wanted"))
	r.drained()
	r.restart(filtered(sink, ""))
	r.counted(r.drained(), 0, 2, 0)
	if n := sink.seen().deliveries; n != 0 || len(r.browse("COPY")) != 0 {
		t.Errorf("there were %d deliveries, or messages stayed queued", n)
	}
}

func TestABatchInDoubtKeepsItsMembersWhenTheFilterChanges(t *testing.T) {
	for _, selector := range []string{"wanted", "NOT wanted", "FALSE", ""} {
		t.Run(selector, func(t *testing.T) {
			r, sink := newRig(t), &memory{}
			r.putTagged("-a~", "b", "-c", "-d~", "e", "-f")
			r.storeFirstBatchInDoubt(sink, filtered(sink, "wanted"))
			r.restart(filtered(sink, selector))
			r.counted(r.drained(), 2, 4, 0)
			r.equal(bodies(sink.seen().sessions[0].InDoubt.Records), "b", "e")
			r.equal(sink.seen().bodies, "b", "e")
		})
	}
}

// The first release lost such members at a restart.
func TestABatchInDoubtIsRecalledWithoutItsLostNonPersistentMembers(t *testing.T) {
	held := []*message.Record{{ID: "b"}, {ID: "c"}, {ID: "e"}, {ID: "f"}}
	batch, err := sieve{}.recall(held, "fSFfSF")
	if err != nil || len(batch.sent) != 2 || batch.sent[0].ID != "b" || batch.sent[1].ID != "e" {
		t.Fatalf("got %+v, %v", batch.sent, err)
	}
}

func TestWhatADestinationLacksOfABatchInDoubtMeetsTheNewFilter(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.putTagged("-a", "b", "-c", "d", "-e")
	r.storeFirstBatchInDoubt(sink, filtered(sink, "wanted"))
	sink.change(func(m *memoryState) { m.bodies, m.held = m.bodies[:1], 1 })
	r.restart(filtered(sink, ""))
	r.counted(r.drained(), 3, 2, 0)
	r.equal(sink.seen().bodies, "b", "d", "-e")
}

func TestABatchInDoubtIsShownOnlyThroughTheMask(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.put(`{"id":1,"card":2}`, "card")
	r.storeFirstBatchInDoubt(sink, filtered(sink, ""))
	r.restart(filtered(sink, "", "id"))
	r.counted(r.drained(), 2, 0, 0)
	r.equal(bodies(sink.seen().sessions[0].InDoubt.Records), `{"id":1}`, "")
}

func TestMessagesBehindAnUnmaskableOneAreNoPartOfTheDoubt(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.putTagged(`{"id":1}`, "-a", "card", "-b", `{"id":2}`)
	r.storeFirstBatchInDoubt(sink, filtered(sink, "wanted", "id"))
	r.restart(filtered(sink, ""))
	r.counted(r.drained(), 4, 1, 0)
	r.equal(sink.seen().bodies, `{"id":1}`, "card", "-b", `{"id":2}`)
}

func TestAnUnmaskableMessageBlocksASinkWithNoDeadLetterQueue(t *testing.T) {
	r, sink := newRig(t), &memory{}
	s := filtered(sink, "", "id")
	s.DeadLetterQueue = ""
	r.put("hunter2", `{"id":1}`)
	r.start(s)
	trouble := r.await(Blocked, 2).Trouble
	r.mentions(trouble, "cannot be masked", "not one JSON object")
	r.do(skipNext(""))
	r.drained()
	r.equal(sink.seen().bodies, `{"id":1}`)
	if strings.Contains(trouble, "hunter2") || r.log.count("hunter2") > 0 {
		t.Error("the body is quoted")
	}
}

// flaky takes random parts of batches, loses replies, and rejects bodies that hold "bad".
type flaky struct {
	dice   *rand.Rand
	bodies []string
	held   map[string]int // by token
}

func (s *flaky) Open(_ context.Context, session sinks.Session) (receipt sinks.Receipt, err error) {
	if session.InDoubt != nil {
		receipt.Held = s.held[session.InDoubt.Token]
	}
	return receipt, nil
}

func (s *flaky) Deliver(_ context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	all := bodies(batch.Records)
	held, err := len(all), error(nil)
	if bad := slices.IndexFunc(all, func(body string) bool { return strings.Contains(body, "bad") }); bad >= 0 {
		held = s.dice.IntN(bad + 1)
		err = &sinks.Rejection{Index: []int{bad, sinks.UnknownIndex}[s.dice.IntN(2)], Cause: errors.New("too large")}
	}
	if s.dice.IntN(4) == 0 {
		held, err = s.dice.IntN(held+1), errOutage
	}
	s.bodies, s.held[batch.Token] = append(s.bodies, all[:held]...), held
	return sinks.Receipt{Held: held}, err
}

func (*flaky) Close() error { return nil }

func TestEachMessageMeetsOneFateThroughRejectionsPartialBatchesAndCrashes(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, dice := newRig(t), rand.New(rand.NewPCG(seed, 0))
			var delivered, dead []string
			const total = 80
			for i := range total {
				body := fmt.Sprintf([]string{`{"id":%d,"card":1}`, `-%d`, `{"id":"bad%d","card":1}`, `card %d`}[dice.IntN(10)%6%4], i)
				r.putTagged(body)
				if strings.Contains(body, "bad") || strings.HasPrefix(body, "card") {
					dead = append(dead, body)
				} else if body[0] != '-' {
					delivered = append(delivered, fmt.Sprintf(`{"id":%d}`, i))
				}
			}
			sink := &flaky{dice: dice, held: map[string]int{}}
			r.start(filtered(sink, "wanted", "id"))
			for _, backlog := range []int{60, 40, 20} {
				r.eventually("progress", func() bool { return r.status().Backlog <= backlog })
				r.restart(filtered(sink, "wanted", "id"))
			}
			r.counted(r.drained(), len(delivered), total-len(delivered)-len(dead), len(dead))
			r.equal(sink.bodies, delivered...)
			r.equal(bodies(r.browse("DEAD")), dead...)
		})
	}
}

func TestAStuckSinkWithMaxBacklogDoesNotStopPuts(t *testing.T) {
	r, sink := newRig(t), &memory{memoryState: memoryState{openErr: errOutage}}
	r.alter("COPY", mqcore.Attributes{"MAXDEPTH": "4"})
	s := spec(sink)
	s.MaxBacklog = 3
	r.start(s)
	r.put("a", "b", "c", "d", "e", "f")
	if got := r.await(Retrying, 3).Overflowed; got != 3 {
		t.Errorf("%d overflowed, want 3", got)
	}
	r.restart() // The limit outlasts the sink's configuration.
	r.put("g", "h")
	sink.change(func(m *memoryState) { m.openErr = nil })
	r.restart(s)
	r.drained()
	r.equal(sink.seen().bodies, "f", "g", "h")
}

func TestASampleIsAStableShareThatKeepsRepliesWithRequests(t *testing.T) {
	small, _ := Filter{Sample: 0.01}.compile()
	large, _ := Filter{Sample: 0.1, SampleBy: "correlid"}.compile()
	var inSmall, inLarge int
	for i := range uint64(20_000) {
		var request, reply message.Record
		binary.BigEndian.PutUint64(request.MsgID[16:], i)
		reply.CorrelID = request.MsgID
		if large.passes(&request) != large.passes(&reply) || small.passes(&request) && !large.passes(&request) {
			t.Fatalf("the samples disagree on message %d", i)
		}
		if small.passes(&request) {
			inSmall++
		}
		if large.passes(&request) {
			inLarge++
		}
	}
	// The figures are exact so that no release changes which messages are picked.
	if inSmall != 199 || inLarge != 1976 {
		t.Errorf("the samples have %d and %d", inSmall, inLarge)
	}
}

func TestAFaultyFilterIsRefusedAtTheStart(t *testing.T) {
	r := newRig(t)
	for want, f := range map[string]Filter{
		"sample: 5 is not a share":     {Sample: 5},
		"sample: -1 is not":            {Sample: -1},
		"sample: NaN is not":           {Sample: math.NaN()},
		"use MsgId or CorrelId":        {Sample: 0.5, SampleBy: "GroupId"},
		"set sample too":               {SampleBy: "MsgId"},
		"selector: the selector is wr": {Selector: "a ="},
		"mask: key is missing":         {Mask: &mask.Settings{Hash: []string{"id"}}},
	} {
		s := spec(&memory{})
		s.Filter = f
		r.mentions(fmt.Sprint(Check(r.m, []Spec{s})), "sink out", want)
	}
}
