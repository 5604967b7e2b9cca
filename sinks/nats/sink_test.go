package nats

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv"
)

func TestAStreamIsCreatedOnlyWhenNoneStoresTheSubject(t *testing.T) {
	r := newRig(t)
	r.settings.StreamCreation.Disabled = true
	_, err := r.tryOpen(nil)
	wantOutage(t, err, "no stream stores subject")

	r.settings.StreamCreation.Disabled = false
	r.open(nil, 0)
	if c := r.handle().CachedInfo().Config; c.Storage != jetstream.FileStorage || c.Retention != jetstream.LimitsPolicy || !c.AllowAtomicPublish {
		t.Errorf("the new stream is %+v", c)
	}

	_, err = r.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "WIDE", Subjects: []string{"wide.>"}})
	r.must(err)
	r.settings.Subject, r.settings.Stream = "wide.orders", r.stream
	_, err = r.tryOpen(nil)
	wantOutage(t, err, "is stored by stream WIDE")
	r.settings.Subject, r.settings.Stream = "narrow", "WIDE"
	_, err = r.tryOpen(nil)
	wantOutage(t, err, "stream WIDE does not store subject narrow")

	r.settings.Subject, r.settings.Stream, r.stream = "wide.orders", "", "WIDE"
	r.open(nil, 0)
	r.deliver(batchOf("a"))
	r.wantStream("a")
}

func TestABatchLargerThanAnAtomicOneKeepsItsOrder(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	bodies := numbered(2*maxAtomicMessages + 1)
	r.deliver(batchOf(bodies...))
	r.wantStream(bodies...)
	if stored := r.stored(); stored[maxAtomicMessages-1].Header.Get(atomicCommitHeader) == "" {
		t.Error("the messages did not go in atomic batches")
	}
}

func TestAFullStreamTakesNoSmallMessageAheadOfALargeOneAndForgetsWhatItRefused(t *testing.T) {
	inBothModes(t, func(t *testing.T, atomic bool) {
		r := newRig(t)
		r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic, Discard: jetstream.DiscardNew, MaxBytes: 15_000})
		r.open(nil, 0)
		large := strings.Repeat("x", 10_000)
		batch := batchOf(large, large, "small")
		_, err := r.tryDeliver(batch)
		wantOutage(t, err, "maximum bytes exceeded")
		r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic})
		r.open(&batch, 1)
		r.deliver(attemptAt(batch.Records[1:]...))
		r.wantStream(large, large, "small")
	})
}

func TestMessagesThatCanNeverBeStoredAreRejectedAfterThoseBefore(t *testing.T) {
	for cause, c := range map[string]struct {
		config  jetstream.StreamConfig
		poison  *message.Message
		payload int32
	}{
		"max_payload":       {poison: message.New(make([]byte, 1<<20))},
		"max_msg_size":      {config: jetstream.StreamConfig{MaxMsgSize: 4000}, poison: message.New(make([]byte, 4000))},
		"max_bytes":         {config: jetstream.StreamConfig{MaxBytes: 9000}, poison: message.New(make([]byte, 9000))},
		"file storage":      {poison: message.New(make([]byte, maxRecordBytes)), payload: 40 << 20},
		"its headers are":   {poison: &message.Message{Properties: []message.Property{{Name: "p", Value: strings.Repeat("x", maxHeaderBytes)}}}},
		"text cannot carry": {poison: message.NewText("\xff")},
	} {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t, func(o *server.Options) { o.MaxPayload = c.payload })
			if cause == "text cannot carry" {
				r.settings.Value = "text"
			}
			r.configure(c.config)
			r.open(nil, 0)
			batch := batchOf("a", "b", "poison", "c")
			batch.Records[2].Message = *c.poison
			held, err := r.tryDeliver(batch)
			if rejection, ok := errors.AsType[*sinks.Rejection](err); !ok || rejection.Index != 2 || held != 2 || !strings.Contains(err.Error(), cause) {
				t.Fatalf("%d are held, with %v; want 2, and the next rejected", held, err)
			}
			r.deliver(attemptAt(batch.Records[3]))
			r.wantStream("a", "b", "c")
		})
	}
}

func TestAMessageOfExactlyMaxPayloadIsDeliveredAndFoundAgain(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	batch := batchOf("a", "", "c")
	empty, _ := r.sink.(*sink).messages(batch, r.handle().CachedInfo())
	largest := strings.Repeat("x", server.MAX_PAYLOAD_SIZE-empty[1].Size()+len(r.settings.Subject))
	batch.Records[1].Body = []byte(largest)
	r.deliverUnheard(batch, 3)
	r.open(&batch, 3)
	r.wantStream("a", largest, "c")
}

func TestPropertiesCannotForgeHeadersAndArriveWhole(t *testing.T) {
	r := newRig(t)
	r.configure(jetstream.StreamConfig{AllowRollup: true})
	r.open(nil, 0)
	r.deliver(batchOf("earlier"))
	properties := []struct{ name, value, header string }{
		{"Nats-Rollup", "all", "MQ-Usr-Nats-Rollup"},
		{"Nats-Msg-Id", "same", "MQ-Usr-Nats-Msg-Id"},
		{"nats-expected-stream", "OTHER", "MQ-Usr-nats-expected-stream"},
		{"MQ-MsgId", "00", "MQ-Usr-MQ-MsgId"},
		{"MQ-Attempt", "first/other", "MQ-Usr-MQ-Attempt"},
		{"Status", "503", "MQ-Usr-Status"},
		{"note", " a\r\nNats-Rollup: all\r\n\r\n100% größe ", "note"},
		{"a:b\r\nNats-Rollup", "all", "a%3Ab%0D%0ANats-Rollup"},
	}
	batch := batchOf("", "")
	for _, record := range batch.Records {
		record.MsgID, record.CorrelID = message.ID{1}, message.ID{2}
		for _, p := range properties {
			record.Properties = append(record.Properties, message.Property{Name: p.name, Value: p.value})
		}
	}
	r.deliver(batch)
	r.wantStream("earlier", "", "")

	headers := r.stored()[1].Header
	for _, p := range properties {
		if got, err := envelope.Unescape(headers.Get(p.header)); err != nil || got != p.value {
			t.Errorf("%s is %q (%v), want %q", p.header, got, err, p.value)
		}
	}
	for name, want := range map[string][]string{
		"MQ-MsgId": {message.ID{1}.String()}, "MQ-CorrelId": {message.ID{2}.String()},
		"Nats-Msg-Id": {"events/" + batch.Records[0].ID}, "Nats-Rollup": nil, "Status": nil,
	} {
		if !slices.Equal(headers[name], want) {
			t.Errorf("%s is %q, want %q", name, headers[name], want)
		}
	}
}

func TestValueAndHeadersFollowTheSettings(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	r.deliver(batchOf("a"))
	r.settings.Value, r.settings.Headers = "record", "ids"
	r.open(nil, 0)
	batch := batchOf("b")
	r.deliver(batch)
	r.wantStream("a", string(batch.Records[0].AppendJSON(nil)))
	if stored := r.stored(); stored[0].Header.Get("MQ-Priority") == "" || stored[1].Header.Get("MQ-Priority") != "" {
		t.Errorf("the headers are %v and %v, want MQ-Priority in the first alone", stored[0].Header, stored[1].Header)
	}
}

func TestAStoppedServerIsAnOutage(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	r.server.Stop()
	_, err := r.tryDeliver(batchOf("a"))
	wantOutage(t, err, "")
	_, err = r.tryOpen(nil)
	wantOutage(t, err, "the server is running")
}

func TestOpenEndsWithItsContextWhenTheServerIsSilent(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Require(t, err)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		if socket, err := listener.Accept(); err == nil {
			cancel()
			_, _ = io.Copy(io.Discard, socket)
			_ = socket.Close()
		}
	}()
	sink, err := New(Settings{URL: "nats://" + listener.Addr().String(), Subject: "orders"})
	testenv.Require(t, err)
	defer sink.Close()
	if _, err = sink.Open(ctx, sinks.Session{Logger: slog.Default()}); err == nil || strings.Contains(err.Error(), "timeout") {
		t.Errorf("got %v, want the handshake cut short", err)
	}
}

func BenchmarkDeliver(b *testing.B) {
	for name, atomic := range map[string]bool{"Atomic": true, "OneAtATime": false} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b)
			r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic, MaxBytes: 256 << 20})
			r.open(nil, 0)
			bodies := slices.Repeat([]string{strings.Repeat("x", 1024)}, maxAtomicMessages)
			for b.Loop() {
				r.deliver(batchOf(bodies...))
			}
			b.ReportMetric(float64(b.N*len(bodies))/b.Elapsed().Seconds(), "msgs/s")
		})
	}
}
