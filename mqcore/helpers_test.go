package mqcore_test

import (
	"errors"
	"hash/crc32"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	quiet     = slog.New(slog.DiscardHandler)
	syncpoint = mqcore.PutOptions{Syncpoint: true}
)

// clock is a time that only the test moves.
type clock struct{ offset atomic.Int64 }

func (c *clock) now() time.Time {
	return time.Date(2026, 12, 25, 9, 30, 0, 0, time.UTC).Add(time.Duration(c.offset.Load()))
}

func (c *clock) advance(d time.Duration) { c.offset.Add(int64(d)) }

// fixture is a queue manager on small segments, and a connection to it.
type fixture struct {
	testing.TB
	clock
	// dir and logOptions describe a local journal. A test that sets dir gets one even under -replicated.
	dir        string
	logOptions journal.Options
	// site, if set, has the log instead.
	site    logs.Site
	options mqcore.Options
	m       *mqcore.Manager
	conn    *mqcore.Conn
}

func newFixture(t testing.TB, setUp ...func(*fixture)) *fixture {
	f := &fixture{TB: t, logOptions: journal.Options{SegmentBytes: 64 << 10, Logger: quiet}}
	f.options = mqcore.Options{Logger: quiet, Now: f.now}
	for _, change := range setUp {
		change(f)
	}
	switch {
	case f.dir != "" || f.site != nil:
	case logs.Replicated(t):
		f.site = logs.For(t)(logs.Options{SegmentBytes: f.logOptions.SegmentBytes, Seed: uint64(crc32.ChecksumIEEE([]byte(t.Name())))})
	default:
		f.dir = t.TempDir()
	}
	if f.site != nil {
		t.Cleanup(f.site.Close)
	}
	f.must(f.open())
	t.Cleanup(func() { _ = f.m.Close() })
	return f
}

func (f *fixture) openLog() (journal.Log, error) {
	if f.site != nil {
		return f.site.Open()
	}
	return journal.Open(f.dir, f.logOptions)
}

func (f *fixture) open() error {
	log, err := f.openLog()
	if err != nil {
		return err
	}
	m, err := mqcore.OpenLog(log, f.options)
	if err != nil {
		return err
	}
	f.m = m
	f.conn, err = m.Connect(mqcore.Identity{User: "tester", Application: "test", Privileged: true})
	return err
}

func (f *fixture) restart() {
	f.Helper()
	f.must(f.m.Close())
	f.must(f.open())
}

func (f *fixture) connect() *mqcore.Conn {
	f.Helper()
	conn, err := f.m.Connect(mqcore.Identity{User: "other"})
	f.must(err)
	return conn
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err error, reason message.Reason, mentions ...string) {
	f.Helper()
	if message.ReasonOf(err) != reason {
		f.Fatalf("got error %v, want %v", err, reason)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			f.Fatalf("error %q does not mention %q", err, text)
		}
	}
}

// attributes reads "MAXDEPTH=1 STREAMQ=B".
func attributes(text string) mqcore.Attributes {
	result := mqcore.Attributes{}
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		result[name] = value
	}
	return result
}

func (f *fixture) tryDefine(name, settings string) error {
	return f.conn.Define(mqcore.LocalQueue, name, attributes("DEFPSIST=YES "+settings), mqcore.DefineOptions{})
}

func (f *fixture) define(name, settings string) { f.Helper(); f.must(f.tryDefine(name, settings)) }

func (f *fixture) tryAlter(name, settings string) error {
	kind := mqcore.LocalQueue
	if name == "" {
		kind = mqcore.QMgr
	}
	return f.conn.Alter(kind, name, attributes(settings), mqcore.AlterOptions{})
}

func (f *fixture) alter(name, settings string) { f.Helper(); f.must(f.tryAlter(name, settings)) }

func (f *fixture) tryPut(queue, body string, change ...func(*message.Message)) error {
	msg := message.NewText(body)
	for _, apply := range change {
		apply(msg)
	}
	return f.conn.Put(queue, msg, mqcore.PutOptions{})
}

func (f *fixture) put(queue, body string, change ...func(*message.Message)) {
	f.Helper()
	f.must(f.tryPut(queue, body, change...))
}

func priority(p int32) func(*message.Message) { return func(m *message.Message) { m.Priority = p } }

func expiry(tenths int32) func(*message.Message) {
	return func(m *message.Message) { m.Expiry = tenths }
}

func nonPersistent(m *message.Message) { m.Persistence = message.NotPersistent }

func (f *fixture) tryGet(queue string, o mqcore.GetOptions) (*message.Record, error) {
	handle, err := f.conn.Open(queue, mqcore.OpenOptions{Input: true})
	if err != nil {
		return nil, err
	}
	record, err := handle.Get(f.Context(), o)
	return record, errors.Join(err, handle.Close())
}

func (f *fixture) get(queue string, o mqcore.GetOptions) *message.Record {
	f.Helper()
	record, err := f.tryGet(queue, o)
	f.must(err)
	return record
}

func (f *fixture) tryBrowse(queue string) (records []*message.Record, err error) {
	handle, err := f.conn.Open(queue, mqcore.OpenOptions{Browse: true})
	if err != nil {
		return nil, err
	}
	for {
		record, err := handle.Browse(f.Context(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			return records, handle.Close()
		} else if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
}

func (f *fixture) browse(queue string) []*message.Record {
	f.Helper()
	records, err := f.tryBrowse(queue)
	f.must(err)
	return records
}

func bodies(records []*message.Record) (texts []string) {
	for _, record := range records {
		texts = append(texts, string(record.Body))
	}
	return texts
}

func (f *fixture) holds(queue string, want ...string) {
	f.Helper()
	if got := bodies(f.browse(queue)); !slices.Equal(got, want) {
		f.Fatalf("%s holds %.40q, want %.40q", queue, got, want)
	}
}

func (f *fixture) status(queue string) mqcore.QueueStatus {
	f.Helper()
	status, err := f.conn.QueueStatus(queue)
	f.must(err)
	return status
}

func equal[T comparable](f testing.TB, what string, got, want T) {
	f.Helper()
	if got != want {
		f.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(2 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			f.Fatalf("timed out waiting until %s", what)
		}
	}
}
