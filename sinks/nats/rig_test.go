package nats

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
)

// shortWindow is the least duplicate window that JetStream allows.
const shortWindow = 100 * time.Millisecond

// rig plays the drain loop's part by hand, for a subject of its own.
type rig struct {
	t        testing.TB
	server   *testnats.Server
	js       jetstream.JetStream
	settings Settings
	stream   string

	sink     sinks.Sink
	identity string
	state    []byte
	log      bytes.Buffer
}

func newRig(t testing.TB, configure ...func(*server.Options)) *rig {
	t.Helper()
	server := testnats.Start(t, configure...)
	r := rigAt(t, server.URL)
	r.server, r.js = server, testnats.Connect(t, server.URL)
	return r
}

func rigAt(t testing.TB, url string) *rig {
	name := rand.Text()
	r := &rig{t: t, settings: Settings{URL: url, Subject: "orders." + name}, stream: "ORDERS_" + name, identity: "first"}
	t.Cleanup(r.close)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	testenv.Require(r.t, err)
}

// configure creates or changes the stream. It also stores the subject "other.STREAM".
func (r *rig) configure(config jetstream.StreamConfig) {
	r.t.Helper()
	config.Name, config.Subjects = r.stream, []string{r.settings.Subject, "other." + r.stream}
	_, err := r.js.CreateOrUpdateStream(r.t.Context(), config)
	r.must(err)
}

func (r *rig) handle() jetstream.Stream {
	r.t.Helper()
	stream, err := r.js.Stream(r.t.Context(), r.stream)
	r.must(err)
	return stream
}

func (r *rig) publish(subject, body string) {
	r.t.Helper()
	_, err := r.js.Publish(r.t.Context(), subject, []byte(body))
	r.must(err)
}

// outlastWindow waits until the stream forgets an id that is newer than all the sink's.
func (r *rig) outlastWindow() {
	probe := &nats.Msg{Subject: "other." + r.stream, Header: nats.Header{jetstream.MsgIDHeader: {rand.Text()}}}
	stored := 0
	testenv.Eventually(r.t, "the duplicate window to pass", func() error {
		ack, err := r.js.PublishMsg(r.t.Context(), probe)
		if err == nil && !ack.Duplicate {
			stored++
		}
		if stored < 2 {
			return errors.Join(err, errors.New("the id is remembered"))
		}
		return nil
	})
}

func (r *rig) close() {
	if r.sink != nil {
		r.must(r.sink.Close())
	}
}

func (r *rig) tryOpen(inDoubt *sinks.Batch) (held int, err error) {
	r.t.Helper()
	r.close()
	r.sink, err = New(r.settings)
	r.must(err)
	receipt, err := r.sink.Open(r.t.Context(), sinks.Session{
		Name: "events", QMgr: "QM1", Identity: r.identity, State: r.state, InDoubt: inDoubt, Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
	})
	if err == nil {
		r.state = receipt.State
	}
	return receipt.Held, err
}

func (r *rig) open(inDoubt *sinks.Batch, wantHeld int) {
	r.t.Helper()
	held, err := r.tryOpen(inDoubt)
	r.must(err)
	if held != wantHeld {
		r.t.Fatalf("the sink holds %d of the batch in doubt, want %d", held, wantHeld)
	}
}

func (r *rig) reset() { r.identity, r.state = strings.ToLower(rand.Text()), nil }

func batchOf(bodies ...string) sinks.Batch {
	var records []*message.Record
	for _, body := range bodies {
		records = append(records, &message.Record{ID: rand.Text(), Message: *message.NewText(body)})
	}
	return attemptAt(records...)
}

func attemptAt(records ...*message.Record) sinks.Batch {
	return sinks.Batch{Token: rand.Text(), Records: records}
}

func (r *rig) tryDeliver(batch sinks.Batch) (held int, err error) {
	receipt, err := r.sink.Deliver(r.t.Context(), batch)
	if _, rejected := errors.AsType[*sinks.Rejection](err); err == nil || rejected {
		r.state = receipt.State
	}
	return receipt.Held, err
}

func (r *rig) deliver(batch sinks.Batch) {
	r.t.Helper()
	_, err := r.tryDeliver(batch)
	r.must(err)
}

// deliverUnheard stores the first n records, and the journal never learns of it.
func (r *rig) deliverUnheard(batch sinks.Batch, n int) {
	r.t.Helper()
	batch.Records = batch.Records[:n]
	_, err := r.sink.Deliver(r.t.Context(), batch)
	r.must(err)
}

// stored returns the messages that sinks have stored.
func (r *rig) stored() []*jetstream.RawStreamMsg {
	r.t.Helper()
	messages, err := testnats.Messages(r.t.Context(), r.js, r.stream)
	r.must(err)
	return slices.DeleteFunc(messages, func(m *jetstream.RawStreamMsg) bool { return m.Header.Get(attemptHeader) == "" })
}

func (r *rig) wantStream(want ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.stored() {
		got = append(got, string(m.Data))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the stream holds %.40q, want %.40q", got, want)
	}
}

func (r *rig) wantPossibleRepeats(want uint64) {
	r.t.Helper()
	saved, err := parseState(r.state)
	r.must(err)
	if logged := strings.Contains(r.log.String(), fmt.Sprintf("total=%d", want)); saved.PossibleRepeats != want || logged != (want > 0) {
		r.t.Fatalf("%d possible repeats are counted, want %d counted and logged:\n%s", saved.PossibleRepeats, want, &r.log)
	}
}

func numbered(n int) []string {
	bodies := make([]string, n)
	for i := range bodies {
		bodies[i] = fmt.Sprint(i)
	}
	return bodies
}

func wantOutage(t testing.TB, err error, text string) {
	t.Helper()
	_, rejected := errors.AsType[*sinks.Rejection](err)
	if err == nil || rejected || errors.Is(err, sinks.ErrUnrecognised) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an outage with %q", err, text)
	}
}

func wantHalt(t testing.TB, err error, text string) {
	t.Helper()
	if !errors.Is(err, sinks.ErrUnrecognised) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a halt with %q", err, text)
	}
}

// inBothModes runs a test for a stream that allows atomic batches, and one that does not.
func inBothModes(t *testing.T, test func(t *testing.T, atomic bool)) {
	for name, atomic := range map[string]bool{"Atomic": true, "OneAtATime": false} {
		t.Run(name, func(t *testing.T) { test(t, atomic) })
	}
}
