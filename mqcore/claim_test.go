package mqcore_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (f *fixture) claim(name, queue string) *mqcore.Claim {
	f.Helper()
	claim, err := f.m.Claim(name, queue)
	f.must(err)
	return claim
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func (f *fixture) takes(claim *mqcore.Claim, most int, want ...string) {
	f.Helper()
	records, err := claim.Take(ended(), most, 1<<20)
	if !errors.Is(err, context.Canceled) {
		f.must(err)
	}
	if got := bodies(records); !slices.Equal(got, want) {
		f.Fatalf("%s took %q, want %q", claim.Name(), got, want)
	}
}

func (f *fixture) settle(claim *mqcore.Claim, n int) {
	f.Helper()
	claim.Settle(f.conn, n)
	f.must(f.conn.Commit())
}

func TestAMessageLeavesWhenTheLastClaimHasSettledIt(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.put("Q", "a")
	fast, slow := f.claim("fast", "Q"), f.claim("slow", "Q")
	f.put("Q", "b")
	f.takes(fast, 10, "a", "b")
	f.settle(fast, 2)
	f.takes(slow, 10, "a", "b")
	f.settle(slow, 1)
	f.put("Q", "urgent", priority(9))
	f.restart()

	fast, slow = f.claim("fast", "Q"), f.claim("slow", "Q")
	f.holds("Q", "urgent", "b")
	equal(t, "the backlogs", [2]int{fast.Status().Backlog, slow.Status().Backlog}, [2]int{1, 2})
	f.takes(fast, 10, "urgent")
	f.takes(slow, 10, "b")
	_, err := f.tryGet("Q", mqcore.GetOptions{})
	f.fails(err, message.ReasonObjectInUse, "fast and slow")
	f.fails(f.conn.Delete(mqcore.LocalQueue, "Q", mqcore.DeleteOptions{Purge: true}), message.ReasonObjectInUse)
}

func TestAClaimGetsALateCommit(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	claim, late := f.claim("sink", "Q"), f.connect()
	f.must(late.Put("Q", message.NewText("put first"), syncpoint))
	f.put("Q", "committed first")
	f.takes(claim, 10, "committed first")
	f.settle(claim, 1)
	f.must(late.Commit())
	f.takes(claim, 10, "put first")
}

func TestAHeldBatchOutlastsRestartExpiryAndClear(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "CAPEXPRY=10")
	claim := f.claim("sink", "Q")
	f.put("Q", "non-persistent", nonPersistent)
	f.put("Q", "held")
	f.put("Q", "not taken")
	f.takes(claim, 2, "non-persistent", "held")
	claim.Hold(f.conn)
	f.must(f.conn.Commit())
	f.advance(time.Hour)
	f.holds("Q")
	f.restart()

	claim = f.claim("sink", "Q")
	f.fails(f.conn.Clear("Q"), message.ReasonObjectInUse, "sink")
	held, err := claim.Held()
	f.must(err)
	equal(t, "what is held", slices.Equal(bodies(held), []string{"non-persistent", "held"}), true)
	f.settle(claim, 0)
	f.takes(claim, 10)
	equal(t, "the status", claim.Status(), mqcore.ClaimStatus{Expired: 3})
}

func TestABatchIsNotHeldAcrossARestartWithoutHold(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	claim := f.claim("sink", "Q")
	f.put("Q", "a")
	f.takes(claim, 1, "a")
	f.must(claim.SetMaxBacklog(100)) // which stores the claim
	f.restart()
	f.takes(f.claim("sink", "Q"), 10, "a")
}

func TestRemovingAClaimDropsOnlyWhatOthersHaveSettled(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	kept, gone := f.claim("kept", "Q"), f.claim("gone", "Q")
	f.put("Q", "a")
	f.put("Q", "b")
	f.takes(kept, 1, "a")
	f.settle(kept, 1)
	for _, claim := range []*mqcore.Claim{gone, kept} {
		claim.Remove(f.conn)
		f.must(f.conn.Commit())
		f.holds("Q", "b")
	}
	f.restart()
	equal(t, "the message left for an application", string(f.get("Q", mqcore.GetOptions{}).Body), "b")
}

func TestAQueueWithUncommittedGetsCannotBeClaimed(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.put("Q", "a")
	f.get("Q", mqcore.GetOptions{Syncpoint: true})
	_, err := f.m.Claim("sink", "Q")
	f.fails(err, message.ReasonObjectInUse)
}

func TestABestEffortClaimSkipsItsOldestAndNeverFillsTheQueue(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "MAXDEPTH=5")
	stuck, steady := f.claim("stuck", "Q"), f.claim("steady", "Q")
	f.must(stuck.SetMaxBacklog(4))
	for i, body := range strings.Fields("a b c d e f g h i j") {
		f.put("Q", body)
		f.takes(steady, 10, body)
		f.settle(steady, 1)
		if i == 2 {
			f.takes(stuck, 10, "a", "b")
			stuck.Hold(f.conn)
			f.must(f.conn.Commit())
		}
	}
	f.holds("Q", "a", "b", "i", "j")
	f.restart()

	stuck = f.claim("stuck", "Q")
	f.settle(stuck, 0)
	f.put("Q", "k")
	equal(t, "the count of skipped messages", stuck.Status().Overflowed, 7)
	f.takes(stuck, 10, "b")
	f.settle(stuck, 1)
	f.takes(stuck, 10, "i", "j")
}

func TestAMarkIsSettledOnlyWithAllThatWasQueuedBeforeIt(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	claim := f.claim("sink", "Q")
	f.put("Q", "before")
	mark := claim.Mark()
	f.put("Q", "overtakes", priority(9))
	f.put("Q", "after")
	for _, body := range []string{"overtakes", "before"} {
		f.takes(claim, 1, body)
		equal(t, "settled", claim.Settled(mark), false)
		f.settle(claim, 1)
	}
	equal(t, "settled", claim.Settled(mark), true)
}
