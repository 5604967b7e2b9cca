package drain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// A failure follows a packet that the link has lost. It leaves the link down.
type failure func(near *rig, far *farEnd, s Spec)

var failures = map[string]failure{
	"cut link":  func(_ *rig, far *farEnd, _ Spec) { far.setDown(true) },
	"far crash": func(_ *rig, far *farEnd, _ Spec) { far.crash() },
	"near crash": func(near *rig, far *farEnd, s Spec) {
		far.setDown(true)
		near.restart(s)
	},
	"both crash": func(near *rig, far *farEnd, s Spec) {
		far.crash()
		near.restart(s)
	},
}

func withPrefix(bodies []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(bodies), func(body string) bool { return !strings.HasPrefix(body, prefix) })
}

// The 70 packets span connecting, a rejection, a partial settlement and several commits.
func TestRemoteMessagesWithOneMsgIdArriveOnceWhicheverPacketIsLost(t *testing.T) {
	for name, fail := range failures {
		for lost := range 70 {
			if testing.Short() && lost%5 != 0 {
				continue
			}
			t.Run(fmt.Sprint(name, " ", lost), func(t *testing.T) {
				near, far, sink := newPair(t)
				far.limitUnits(3)
				far.send(0, "m0", "m1", "bad", "m2", "m3", "m4", "m5")
				packets := 0
				far.setTrap(func(bool, []byte) bool { packets++; return packets > lost })
				s := withDeadLetters(far.spec(sink))
				near.start(s)
				near.eventually("the loss", far.isDown)
				fail(near, far, s)
				far.send(9, numbered("urgent", 7)...)
				far.setDown(false)
				near.drainedNow()
				near.drained()
				near.equal(withPrefix(sink.seen().bodies, "m"), numbered("m", 6)...)
				near.equal(withPrefix(sink.seen().bodies, "urgent"), numbered("urgent", 7)...)
				near.equal(bodies(near.browse("DEAD")), "bad")
				near.equal(far.left(near))
			})
		}
	}
}

func TestRemoteMessagesArriveOnceThroughRunsOfFailures(t *testing.T) {
	names := []string{"cut link", "far crash", "near crash", "both crash"}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			near, far, sink := newPair(t)
			random := rand.New(rand.NewPCG(seed, 0))
			far.limitUnits(2 + random.IntN(8))
			sink.after = func(_ context.Context, b sinks.Batch) error {
				if b.Number%3 == 0 {
					return errOutage
				}
				return nil
			}
			s, sent := far.spec(sink), map[string][]string{}
			far.setDown(true)
			near.start(s)
			for range 20 {
				for range 30 {
					priority := random.Int32N(3)
					prefix := fmt.Sprint(priority, "-")
					body := fmt.Sprint(prefix, len(sent[prefix]))
					far.sendAs(body, func(m *message.Message) { m.Priority, m.MsgID = priority, message.ID{byte(1 + random.IntN(3))} })
					sent[prefix] = append(sent[prefix], body)
				}
				lost := random.IntN(70)
				far.setDown(false)
				far.setTrap(func(bool, []byte) bool { lost--; return lost < 0 })
				near.eventually("the loss", far.isDown)
				failures[names[random.IntN(len(names))]](near, far, s)
			}
			far.setDown(false)
			near.drainedNow()
			for prefix, want := range sent {
				near.equal(withPrefix(sink.seen().bodies, prefix), want...)
			}
		})
	}
}

func TestALostCommitNeitherDropsNorRepeatsATwin(t *testing.T) {
	for _, c := range []struct {
		name           string
		before, during []string
	}{
		{"queued behind", []string{"x", "x", "x", "x"}, nil},
		{"behind another", []string{"x", "y", "w", "x", "y"}, nil},
		{"arriving behind another", []string{"x", "y", "w"}, []string{"x", "y"}},
		{"arriving on an empty queue", []string{"x", "y"}, []string{"x", "y"}},
		{"of one member", []string{"x", "y", "x"}, nil},
	} {
		for name, fail := range failures {
			for _, lands := range []bool{false, true} {
				t.Run(fmt.Sprint(c.name, " ", name, " ", lands), func(t *testing.T) {
					near, far, sink := newPair(t)
					far.limitUnits(2)
					far.send(0, c.before...)
					far.trapCommit(lands)
					near.start(far.spec(sink))
					near.eventually("the commit", far.isDown)
					fail(near, far, far.spec(sink))
					far.send(0, c.during...)
					far.setDown(false)
					near.drainedNow()
					near.equal(sink.seen().bodies, slices.Concat(c.before, c.during)...)
				})
			}
		}
	}
}

func TestMembersThatHaveGoneKeepTheirPlaceInTheBatchInDoubt(t *testing.T) {
	near, far, sink := newPair(t)
	volatile := func(m *message.Message) { m.Persistence = message.NotPersistent }
	far.sendAs("volatile", volatile)
	far.send(0, "kept")
	far.sendAs("brief", func(m *message.Message) { m.Expiry = 20 })
	var sent []string
	sink.after = func(_ context.Context, b sinks.Batch) error {
		sink.change(func(m *memoryState) { sent, m.after, m.openErr = idsOfRecords(b.Records), nil, errOutage })
		return errOutage
	}
	near.start(far.spec(sink))
	near.await(Retrying, 3)
	far.crash()
	near.restart(far.spec(sink))
	near.eventually("the expiry", func() bool { return len(far.browse("ORDERS")) == 1 })
	far.sendAs("volatile", volatile) // a twin of one that the crash took
	sink.change(func(m *memoryState) { m.openErr = nil })
	far.setDown(false)
	near.drainedNow()
	near.equal(sink.seen().bodies, "volatile", "kept", "brief", "volatile")
	sessions := sink.seen().sessions
	near.equal(idsOfRecords(sessions[len(sessions)-1].InDoubt.Records), sent...)
}

func TestARemoteRecordKeepsItsIdWhenItIsDeliveredAgain(t *testing.T) {
	near, far, sink := newPair(t)
	far.send(0, "x", "x", "y")
	var attempts [][]*message.Record
	failing := true
	sink.before = func(_ context.Context, b sinks.Batch) (err error) {
		sink.change(func(*memoryState) {
			if attempts = append(attempts, b.Records); failing {
				err = errOutage
			}
		})
		return err
	}
	near.start(far.spec(sink))
	near.await(Retrying, 3)
	failures["near crash"](near, far, far.spec(sink))
	sink.change(func(*memoryState) { failing, attempts = false, attempts[:1] })
	far.setDown(false)
	near.drainedNow()
	again := slices.Concat(attempts[1:]...)
	near.equal(idsOfRecords(again), idsOfRecords(attempts[0])...)
	if again[0].ID == again[1].ID || again[0].BackoutCount != 0 {
		t.Errorf("twins are %s and %s, with BackoutCount %d", again[0].ID, again[1].ID, again[0].BackoutCount)
	}
}

func idsOfRecords(records []*message.Record) (ids []string) {
	for _, r := range records {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestAChannelThatSharesNoConversationsTellsTwinsApartToo(t *testing.T) {
	for _, lands := range []bool{false, true} {
		t.Run(fmt.Sprint(lands), func(t *testing.T) {
			near, far, sink := newPair(t)
			if result := mqsc.Run(far.conn, "ALTER CHANNEL(C) CHLTYPE(SVRCONN) SHARECNV(0)"); result.Reason != 0 {
				t.Fatal(result.Text)
			}
			far.send(0, "x")
			far.trapCommit(lands)
			near.start(far.spec(sink))
			near.eventually("the commit", far.isDown)
			far.crash()
			far.send(0, "x")
			far.setDown(false)
			near.drainedNow()
			near.equal(sink.seen().bodies, "x", "x")
		})
	}
}
