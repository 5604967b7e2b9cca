package mqcore_test

import (
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (f *fixture) putInUnit(queue, body string, change ...func(*message.Message)) {
	f.Helper()
	msg := message.NewText(body)
	for _, apply := range change {
		apply(msg)
	}
	f.must(f.conn.Put(queue, msg, syncpoint))
}

func TestAUnitGetsItsOwnPutsInTheirTurn(t *testing.T) {
	for _, o := range []mqcore.OpenOptions{alone, selecting} {
		f := queueWith(t, "old")
		own, other := f.readerOn(f.conn, "Q", o), f.reader("Q", o)
		own.isWokenBy(func() error { f.putInUnit("Q", "late"); return nil })
		f.putInUnit("Q", "urgent", priority(9))
		f.putInUnit("Q", "by id", func(m *message.Message) { m.CorrelID = message.ID{7} })
		other.browses(plain, "old", "")

		own.gets(mqcore.GetOptions{Syncpoint: true, CorrelID: message.ID{7}}, "by id")
		own.gets(inUnit, "urgent")
		f.must(own.Unget())
		own.gets(inUnit, "urgent")
		own.gets(inUnit, "old")
		own.gets(plain, "")
		equal(t, "the depth", f.status("Q").Depth, 1)
		f.must(f.conn.Commit())
		equal(t, "the depth", f.status("Q").Depth, 1)
		f.holds("Q", "late")
		f.restart()
		f.holds("Q", "late")
	}
}

func TestAnOwnPutThatIsGotIsCopiedOnlyByTheCommit(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(*fixture)
		copies []string
	}{
		"commit":  {func(f *fixture) { f.must(f.conn.Commit()) }, []string{"order"}},
		"backout": {func(f *fixture) { f.must(f.conn.Backout()) }, nil},
		"stop":    {(*fixture).restart, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := streaming(t, "STRMQOS=MUSTDUP", "")
			f.putInUnit("ORDERS", "order")
			f.readerOn(f.conn, "ORDERS", alone).gets(inUnit, "order")
			f.reader("COPY", alone).gets(inUnit, "")
			c.end(f)
			for range 2 {
				f.holds("ORDERS")
				f.holds("COPY", c.copies...)
				equal(t, "the depths", f.status("ORDERS").Depth+f.status("COPY").Depth, len(c.copies))
				f.restart()
			}
		})
	}
}

func TestAGetOutsideTheUnitLeavesItsPuts(t *testing.T) {
	f := queueWith(t)
	r := f.readerOn(f.conn, "Q", selecting)
	f.putInUnit("Q", "fleeting", nonPersistent)
	f.putInUnit("Q", "lasting")
	ifPersistent := mqcore.GetOptions{SyncpointIfPersistent: true}
	r.gets(plain, "")
	r.gets(ifPersistent, "lasting")
	r.gets(ifPersistent, "")
	r.gets(inUnit, "fleeting")
	_, err := f.m.Claim("sink", "Q")
	f.fails(err, message.ReasonObjectInUse)
}

func TestCursorsLocksAndMarksFollowAnOwnPutThroughItsCommit(t *testing.T) {
	f := queueWith(t)
	browser, marker, other := f.readerOn(f.conn, "Q", alone), f.readerOn(f.conn, "Q", alone), f.reader("Q", alone)
	f.putInUnit("Q", "one")
	f.putInUnit("Q", "two")
	marker.browses(markOwn, "one")
	browser.browses(mqcore.GetOptions{Lock: true}, "one")
	f.put("Q", "between")
	f.must(f.conn.Commit())

	other.browses(plain, "between", "two", "")
	browser.browses(underCursor, "one")
	browser.browses(plain, "between", "two", "")
	marker.browses(markOwn, "between", "two", "")

	f.putInUnit("Q", "undone")
	browser.browses(mqcore.GetOptions{Lock: true}, "undone")
	f.must(f.conn.Backout())
	f.fails(browser.Unlock(), message.ReasonNoMsgLocked)
	f.put("Q", "new")
	browser.browses(plain, "new")
}
