package http

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv"
)

// token is in every URL, and must be in no error.
const token = "s3cr3t-t0ken"

// arrival is a request as the receiver saw it.
type arrival struct {
	key    string
	header http.Header
	body   []byte
	at     time.Time
}

// receiver is a real HTTP server. It fails the test if a key comes with other bytes than before.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	answer   func(http.ResponseWriter, arrival)
	arrivals []arrival
}

func unstartedReceiver(t testing.TB, answer func(http.ResponseWriter, arrival)) *receiver {
	r := &receiver{answer: answer}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		a := arrival{req.Header.Get("Idempotency-Key"), req.Header, body, time.Now()}
		for _, old := range r.arrivals {
			if old.key == a.key && (!bytes.Equal(old.body, a.body) || old.header.Get("MQ-Expiry") != a.header.Get("MQ-Expiry")) {
				t.Errorf("key %s came again with other content", a.key)
			}
		}
		r.arrivals = append(r.arrivals, a)
		r.answer(w, a)
	}))
	r.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	t.Cleanup(r.Close)
	return r
}

func newReceiver(t testing.TB, answer func(http.ResponseWriter, arrival)) *receiver {
	r := unstartedReceiver(t, answer)
	r.Start()
	return r
}

func status(code int) func(http.ResponseWriter, arrival) {
	return func(w http.ResponseWriter, _ arrival) { w.WriteHeader(code) }
}

func (r *receiver) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *receiver) answerWith(answer func(http.ResponseWriter, arrival)) {
	r.locked(func() { r.answer = answer })
}

func (r *receiver) seen() (arrivals []arrival) {
	r.locked(func() { arrivals = slices.Clone(r.arrivals) })
	return arrivals
}

// settings points s at the receiver, and shortens its waits.
func (r *receiver) settings(s Settings) Settings {
	s.URL = Secret(r.URL + "/hooks/" + token + "?key=" + token)
	if s.MaxRetryAfter == 0 {
		s.MaxRetryAfter = time.Millisecond
	}
	return s
}

// received is a message as the documentation tells a receiver to read it.
type received struct {
	Headers     map[string]string
	Value       string
	ValueBase64 []byte
}

func (m received) body() []byte { return append([]byte(m.Value), m.ValueBase64...) }

func (a arrival) messages(t testing.TB) (messages []received) {
	if a.header.Get("MQ-Id") == "" {
		if err := json.Unmarshal(a.body, &messages); err != nil {
			t.Error(err)
		}
		return messages
	}
	headers := map[string]string{}
	for _, name := range []string{"MQ-Id", "MQ-MsgId", "MQ-CorrelId"} {
		headers[name] = a.header.Get(name)
	}
	return []received{{Headers: headers, ValueBase64: a.body}}
}

// rig plays the drain loop, with a new sink for each attempt, as after a restart.
type rig struct {
	t        testing.TB
	settings Settings
	state    []byte
}

func (r *rig) open(s sinks.Sink, inDoubt []*message.Record) (held int) {
	r.t.Helper()
	session := sinks.Session{State: r.state, Save: func(state []byte) error { r.state = state; return nil }}
	if inDoubt != nil {
		session.InDoubt = &sinks.Batch{Records: inDoubt}
	}
	receipt, err := s.Open(r.t.Context(), session)
	testenv.Require(r.t, err)
	return receipt.Held
}

func (r *rig) newSink() sinks.Sink {
	s, err := New(r.settings)
	testenv.Require(r.t, err)
	return s
}

func (r *rig) held(inDoubt ...*message.Record) int {
	s := r.newSink()
	defer s.Close()
	return r.open(s, inDoubt)
}

func (r *rig) deliver(records ...*message.Record) (sinks.Receipt, error) {
	return r.deliverWith(r.newSink(), time.Minute, records)
}

func (r *rig) deliverWith(s sinks.Sink, limit time.Duration, records []*message.Record) (sinks.Receipt, error) {
	defer s.Close()
	r.open(s, nil)
	ctx, cancel := context.WithTimeout(r.t.Context(), limit)
	defer cancel()
	receipt, err := s.Deliver(ctx, sinks.Batch{Records: records})
	if receipt.State != nil {
		r.state = receipt.State
	}
	return receipt, err
}

func (r *rig) mustDeliver(records ...*message.Record) {
	r.t.Helper()
	_, err := r.deliver(records...)
	testenv.Require(r.t, err)
}

func texts(bodies ...string) (records []*message.Record) {
	for i, body := range bodies {
		r := &message.Record{ID: fmt.Sprint("id-", i), Message: *message.NewText(body)}
		r.MsgID, r.CorrelID, r.Persistence = message.ID{1}, message.ID{2}, message.Persistent
		r.CCSID = message.CCSIDUTF8
		records = append(records, r)
	}
	return records
}
