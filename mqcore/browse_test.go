package mqcore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var (
	plain       = mqcore.GetOptions{}
	fromFront   = mqcore.GetOptions{First: true}
	lockFirst   = mqcore.GetOptions{First: true, Lock: true}
	underCursor = mqcore.GetOptions{UnderCursor: true}
	markOwn     = mqcore.GetOptions{First: true, Unmarked: true, Mark: mqcore.MarkHandle}
	dispatch    = mqcore.GetOptions{First: true, Unmarked: true, Mark: mqcore.MarkCooperative}

	alone       = mqcore.OpenOptions{}
	cooperating = mqcore.OpenOptions{Cooperative: true}
	selecting   = mqcore.OpenOptions{Selector: "JMSPriority >= 0"}
)

// browses demands these bodies in turn. A blank one is no message.
func (r reader) browses(o mqcore.GetOptions, want ...string) {
	r.f.Helper()
	for _, body := range want {
		record, err := r.Browse(r.f.Context(), o)
		r.check(record, err, body)
	}
}

func queueWith(t *testing.T, bodies ...string) *fixture {
	f := newFixture(t)
	f.define("Q", "")
	for _, body := range bodies {
		f.put("Q", body)
	}
	return f
}

func TestAMessageThatComesBackIsSeenBehindEveryPosition(t *testing.T) {
	take := func(r reader) { r.gets(inUnit, "one") }
	lock := func(r reader) { r.browses(lockFirst, "one") }
	for name, c := range map[string]struct {
		hide    func(reader)
		release func(reader) error
	}{
		"unget":               {take, reader.Unget},
		"backout":             {take, func(r reader) error { return r.conn.Backout() }},
		"disconnect":          {take, func(r reader) error { return r.conn.Close() }},
		"unlock":              {lock, reader.Unlock},
		"close with a lock":   {lock, reader.Close},
		"disconnect, locking": {lock, func(r reader) error { return r.conn.Close() }},
		"browsing on":         {lock, func(r reader) error { r.browses(plain, "two"); return nil }},
		"browsing it again":   {lock, func(r reader) error { r.browses(underCursor, "one"); return nil }},
		"browsing in vain":    {lock, func(r reader) error { r.browses(mqcore.GetOptions{MsgID: message.ID{1}}, ""); return nil }},
	} {
		for _, o := range []mqcore.OpenOptions{alone, selecting} {
			t.Run(name+"/"+o.Selector, func(t *testing.T) {
				f := queueWith(t, "one", "two")
				holder, browser, marker := f.reader("Q", alone), f.reader("Q", o), f.reader("Q", o)
				c.hide(holder)
				browser.browses(plain, "two", "")
				marker.browses(markOwn, "two", "")
				browser.isWokenBy(func() error { return c.release(holder) })
				browser.browses(plain, "one", "")
				marker.browses(markOwn, "one", "")
				browser.gets(underCursor, "one")
			})
		}
	}
}

func TestACursorShowsNoMessageTwice(t *testing.T) {
	f := queueWith(t, "one", "two", "three")
	browser, getter := f.reader("Q", alone), f.reader("Q", alone)
	browser.browses(plain, "one")
	getter.gets(inUnit, "one")
	browser.browses(plain, "two")
	f.must(getter.conn.Backout())
	browser.browses(plain, "three", "")
	browser.browses(fromFront, "one")
}

func TestTheMessageUnderTheCursor(t *testing.T) {
	f := queueWith(t, "one", "two", "three")
	r := f.reader("Q", alone)
	noneUnderCursor := func() {
		t.Helper()
		waiting := mqcore.GetOptions{UnderCursor: true, Wait: time.Hour}
		_, err := r.Get(t.Context(), waiting)
		f.fails(err, message.ReasonNoMsgUnderCursor)
		_, err = r.Browse(t.Context(), waiting)
		f.fails(err, message.ReasonNoMsgUnderCursor)
	}
	noneUnderCursor()
	r.browses(plain, "one", "two")
	r.browses(mqcore.GetOptions{First: true, MsgID: message.ID{1}}, "")
	_, err := r.Browse(t.Context(), mqcore.GetOptions{MaxLength: new(int)})
	f.fails(err, message.ReasonTruncatedMsgFailed)
	r.browses(mqcore.GetOptions{UnderCursor: true, MsgID: message.ID{1}}, "two")
	r.gets(underCursor, "two")
	noneUnderCursor()
	r.browses(plain, "three")
}

func TestALockedMessageIsOnlyItsHandles(t *testing.T) {
	f := queueWith(t, "one", "two")
	r := f.reader("Q", alone)
	sibling := f.readerOn(r.conn, "Q", alone)
	f.fails(r.Unlock(), message.ReasonNoMsgLocked, "MQGMO_UNLOCK")
	r.browses(lockFirst, "one", "one")
	equal(t, "the depth", f.status("Q").Depth, 2)
	sibling.gets(mqcore.GetOptions{MsgToken: r.Token()}, "")

	_, err := r.Browse(t.Context(), mqcore.GetOptions{Lock: true, MaxLength: new(int)})
	f.fails(err, message.ReasonTruncatedMsgFailed)
	f.must(r.conn.Commit())
	f.holds("Q", "two")
	f.fails(f.conn.Clear("Q"), message.ReasonObjectInUse)

	r.gets(inUnit, "one")
	f.fails(r.Unlock(), message.ReasonNoMsgLocked)
	f.must(r.conn.Backout())
	sibling.gets(plain, "one")
}

func TestALockedMessageExpiresOnlyOnceUnlocked(t *testing.T) {
	f := queueWith(t)
	f.put("Q", "one", expiry(10))
	f.put("Q", "two", expiry(10))
	a, b := f.reader("Q", alone), f.reader("Q", alone)
	a.browses(lockFirst, "one")
	b.browses(lockFirst, "two")
	f.advance(time.Minute)
	f.holds("Q")
	a.gets(underCursor, "one")
	f.must(b.Unlock())
	b.gets(plain, "")
	equal(t, "the depth", f.status("Q").Depth, 0)
}

func TestLocksAndSinksExcludeEachOtherButMarksDoNot(t *testing.T) {
	f := queueWith(t, "one", "two")
	r := f.reader("Q", cooperating)
	r.browses(lockFirst, "one")
	_, err := f.m.Claim("sink", "Q")
	f.fails(err, message.ReasonObjectInUse)
	f.must(r.Unlock())

	claim := f.claim("sink", "Q")
	_, err = r.Browse(t.Context(), lockFirst)
	f.fails(err, message.ReasonObjectInUse, "MQGMO_LOCK")
	r.browses(dispatch, "one")
	f.takes(claim, 1, "one")
	f.settle(claim, 1)
	r.browses(dispatch, "two", "")
}

func TestMarksHideAMessageOnlyFromTheirOwners(t *testing.T) {
	f := queueWith(t, "one", "two")
	a, b, outsider := f.reader("Q", cooperating), f.reader("Q", cooperating), f.reader("Q", alone)
	unmarked := mqcore.GetOptions{First: true, Unmarked: true}
	a.browses(markOwn, "one")
	b.browses(dispatch, "one")
	a.browses(dispatch, "two", "")
	outsider.browses(unmarked, "one")
	a.browses(fromFront, "one")
	_, err := a.Browse(t.Context(), mqcore.GetOptions{First: true, Mark: mqcore.MarkCooperative})
	f.fails(err, message.ReasonMsgMarkedBrowseCoOp)

	b.browses(unmarked, "")
	b.isWokenBy(func() error {
		a.browses(mqcore.GetOptions{UnderCursor: true, Unmark: mqcore.MarkCooperative}, "one")
		return nil
	})
	b.browses(unmarked, "one")
	a.browses(unmarked, "")
	a.browses(mqcore.GetOptions{UnderCursor: true, Unmark: mqcore.MarkHandle}, "one")
	a.browses(unmarked, "one")
}

func TestMarksEndWithAGetOrWithTheirHandles(t *testing.T) {
	f := queueWith(t, "one")
	a, b, getter := f.reader("Q", cooperating), f.reader("Q", cooperating), f.reader("Q", alone)
	both := mqcore.GetOptions{Unmarked: true, Mark: mqcore.MarkHandle | mqcore.MarkCooperative}
	a.browses(both, "one", "")
	getter.gets(mqcore.GetOptions{Syncpoint: true, MsgToken: a.Token()}, "one")
	f.must(getter.conn.Backout())
	a.browses(both, "one", "")

	f.must(a.conn.Close())
	b.browses(dispatch, "")
	f.must(b.Close())
	f.reader("Q", cooperating).browses(dispatch, "one")
}

func TestCooperativeMarksExpireAfterMARKINT(t *testing.T) {
	f := queueWith(t, "one", "two")
	r := f.reader("Q", cooperating)
	r.browses(markOwn, "one")
	r.browses(dispatch, "two")
	for _, c := range []struct {
		interval string
		wait     time.Duration
		want     string
	}{{"5000", 4 * time.Second, ""}, {"NOLIMIT", time.Hour, ""}, {"5000", 0, "two"}} {
		f.alter("", "MARKINT="+c.interval)
		f.advance(c.wait)
		f.m.ExpireNow()
		r.browses(dispatch, c.want)
	}
	f.advance(time.Minute)
	waiting := dispatch
	waiting.Wait = time.Minute
	r.browses(waiting, "two")
}

func TestRefusedBrowseOptionsAreNamed(t *testing.T) {
	f := queueWith(t, "one")
	r := f.reader("Q", alone)
	for name, o := range map[string]mqcore.GetOptions{
		"MQOO_CO_OP":                 dispatch,
		"MQGMO_UNMARK_BROWSE_CO_OP":  {Unmark: mqcore.MarkCooperative},
		"MQGMO_SYNCPOINT":            {Lock: true, Syncpoint: true},
		"MQGMO_MARK_BROWSE_HANDLE":   {Lock: true, Mark: mqcore.MarkHandle},
		"MQGMO_UNMARKED_BROWSE_MSG":  {Unmarked: true, Unmark: mqcore.MarkHandle},
		"MQGMO_UNMARK_BROWSE_HANDLE": {Mark: mqcore.MarkHandle, Unmark: mqcore.MarkHandle},
		"MQGMO_BROWSE_FIRST":         {First: true, UnderCursor: true},
	} {
		_, err := r.Browse(t.Context(), o)
		f.fails(err, message.ReasonOptionsError, name)
	}
	_, err := r.Get(t.Context(), lockFirst)
	f.fails(err, message.ReasonOptionsError, "MQGMO_LOCK")
	_, err = r.Get(t.Context(), markOwn)
	f.fails(err, message.ReasonOptionsError, "MQGMO_MARK_BROWSE_HANDLE")
	_, err = f.tryGet("Q", underCursor)
	f.fails(err, message.ReasonNotOpenForBrowse, "MQGMO_MSG_UNDER_CURSOR")
	_, err = f.conn.Open("Q", mqcore.OpenOptions{Input: true, Cooperative: true})
	f.fails(err, message.ReasonOptionsError, "MQOO_CO_OP")
	f.holds("Q", "one")
}

// Whoever locks or marks a message must find it still there, though all race for the first.
func TestRacingBrowsersEachWinAMessageOnce(t *testing.T) {
	for name, browse := range map[string]mqcore.GetOptions{"locks": lockFirst, "marks": dispatch} {
		t.Run(name, func(t *testing.T) {
			f := queueWith(t)
			var want []string
			for i := range 300 {
				want = append(want, fmt.Sprintf("%03d", i))
				f.put("Q", want[i], nonPersistent)
			}
			got := make([][]string, 4)
			var racers sync.WaitGroup
			for i := range got {
				r := f.reader("Q", []mqcore.OpenOptions{cooperating, {Cooperative: true, Selector: selecting.Selector}}[i%2])
				racers.Go(func() {
					var err error
					if got[i], err = drainUnderCursor(r, browse); err != nil {
						t.Error(err)
					}
				})
			}
			racers.Wait()
			equal(t, "what was got", strings.Join(slices.Sorted(slices.Values(slices.Concat(got...))), " "), strings.Join(want, " "))
		})
	}
}

// drainUnderCursor gets each message that it browses, and backs out a tenth of them once.
func drainUnderCursor(r reader, browse mqcore.GetOptions) (got []string, err error) {
	for {
		_, err := r.Browse(r.f.Context(), browse)
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			return got, nil
		}
		record, getErr := r.Get(r.f.Context(), mqcore.GetOptions{UnderCursor: true, Syncpoint: true})
		if err = errors.Join(err, getErr); err != nil {
			return got, err
		}
		if record.Body[2] == '0' && record.BackoutCount == 0 {
			err = r.conn.Backout()
		} else {
			got, err = append(got, string(record.Body)), r.conn.Commit()
		}
		if err != nil {
			return got, err
		}
	}
}

func TestOthersShareTheQueueOfAnOpenSubscription(t *testing.T) {
	f := newFixture(t)
	topic := mqcore.TopicName{String: "a"}
	subscriber, err := f.connect().Subscribe(mqcore.SubscribeOptions{Name: "S", Topic: topic, Durable: true})
	f.must(err)
	f.must(f.conn.Publish(topic, message.NewText("one"), mqcore.PutOptions{}))
	browser := reader{Queue: subscriber.Queue(), f: f}
	browser.browses(dispatch, "one", "")
	handle, err := f.connect().OpenSubscriptionQueue(subscriber.ID())
	f.must(err)
	reader{Queue: handle, f: f}.gets(mqcore.GetOptions{MsgToken: browser.Token()}, "one")

	f.must(subscriber.Unsubscribe())
	_, err = handle.Get(t.Context(), plain)
	f.fails(err, message.ReasonQDeleted)
	_, err = f.connect().OpenSubscriptionQueue(subscriber.ID())
	f.fails(err, message.ReasonNoSubscription)
}

// onlySubscribing lets every user connect and subscribe, and do nothing else.
type onlySubscribing struct{}

func (onlySubscribing) Allows(_ string, access mqcore.Access, _ mqcore.ObjectType, _ string) bool {
	return access == mqcore.AccessConnect || access == mqcore.AccessSubscribe
}

func TestOnlyItsOwnerSharesASubscriptionsQueue(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Authorizer = onlySubscribing{} })
	subscriber, err := f.connect().Subscribe(mqcore.SubscribeOptions{Topic: mqcore.TopicName{String: "a"}})
	f.must(err)
	_, err = f.connect().OpenSubscriptionQueue(subscriber.ID())
	f.must(err)
	stranger, err := f.m.Connect(mqcore.Identity{User: "stranger"})
	f.must(err)
	_, err = stranger.OpenSubscriptionQueue(subscriber.ID())
	f.fails(err, message.ReasonIdentityMismatch)
}
