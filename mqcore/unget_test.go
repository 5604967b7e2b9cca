package mqcore_test

import (
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var inUnit = mqcore.GetOptions{Syncpoint: true}

// reader is a handle, with short forms of the calls that read.
type reader struct {
	*mqcore.Queue
	f    *fixture
	conn *mqcore.Conn
}

// reader opens a queue for input and browsing, on a connection of its own.
func (f *fixture) reader(queue string, o mqcore.OpenOptions) reader {
	f.Helper()
	return f.readerOn(f.connect(), queue, o)
}

func (f *fixture) readerOn(conn *mqcore.Conn, queue string, o mqcore.OpenOptions) reader {
	f.Helper()
	o.Input, o.Browse = true, true
	handle, err := conn.Open(queue, o)
	f.must(err)
	return reader{handle, f, conn}
}

// gets demands a body, or with a blank one that there is no message.
func (r reader) gets(o mqcore.GetOptions, want string) *message.Record {
	r.f.Helper()
	record, err := r.Get(r.f.Context(), o)
	r.check(record, err, want)
	return record
}

func (r reader) check(record *message.Record, err error, want string) {
	r.f.Helper()
	if want == "" {
		r.f.fails(err, message.ReasonNoMsgAvailable)
		return
	}
	r.f.must(err)
	equal(r.f, "the body", string(record.Body), want)
}

// isWokenBy demands that a change wakes the handle.
func (r reader) isWokenBy(change func() error) {
	r.f.Helper()
	wake := make(chan struct{}, 1)
	r.Notify(wake)
	r.f.must(change())
	equal(r.f, "the number of signals", len(wake), 1)
}

func TestASelectorSeesAMessageThatIsUngotBehindIt(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.put("Q", "one")
	f.put("Q", "two")
	a, b := f.reader("Q", mqcore.OpenOptions{}), f.reader("Q", mqcore.OpenOptions{Selector: "JMSPriority >= 0"})
	a.gets(inUnit, "one")
	b.gets(mqcore.GetOptions{}, "two")
	b.isWokenBy(a.Unget)
	b.gets(mqcore.GetOptions{}, "one")
}
