package mca

import (
	"bufio"
	"bytes"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore/message"
)

func checkFixture[T partner | progress | control](t *testing.T, file string, want T) {
	stored, err := os.ReadFile("testdata/" + file)
	must(t, err)
	if got, err := decode[T](stored); err != nil || got != want {
		t.Errorf("%s is %+v, %v", file, got, err)
	}
	if _, err := decode[T](bytes.Replace(stored, []byte(`"v":1`), []byte(`"v":2`), 1)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a later %s gave %v", file, err)
	}
}

func TestStateOfVersion1Opens(t *testing.T) {
	checkFixture(t, "partner-v1.json", partner{position{41, 1<<64 - 1, 3, 2}, time.Date(2026, 12, 25, 16, 0, 0, 0, time.UTC)})
	checkFixture(t, "progress-v1.json", progress{41, 7, 2})
	checkFixture(t, "control-v1.json", control{true, "QM2", 2, 9})
}

// recorder is a connection that keeps what is written.
type recorder struct {
	net.Conn
	written []byte
}

func (r *recorder) Write(b []byte) (int, error) {
	r.written = append(r.written, b...)
	return len(b), nil
}
func (*recorder) Close() error                     { return nil }
func (*recorder) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*recorder) SetReadDeadline(time.Time) error  { return nil }
func (*recorder) SetWriteDeadline(time.Time) error { return nil }

func FuzzReceiverLeavesNothingBehind(f *testing.F) {
	b := newNode(f, "B")
	b.receive("")
	b.alter(catalog.QLocal, "IN", "MAXDEPTH=50")
	record := &message.Record{Message: *message.NewText("order")}
	record.AddTransmissionHeader(message.TransmissionHeader{RemoteQ: "IN", RemoteQMgr: "B"}, message.ID{1}, "A")
	var seed recorder
	l := newLink(&seed, nil, &meter{})
	must(f, l.send(mqwire.TypeResync, 0, 0, order.Append(nil, 12, 0, 0)))
	must(f, l.send(mqwire.TypeReset, 0, 0, order.Append(nil, 8, 1)))
	must(f, l.send(mqwire.TypeMessage, mqwire.FlagConfirm, 1, appendMessage(nil, 1, record, "ORDERS")))
	f.Add(seed.written)
	must(f, l.send(mqwire.TypeMessage, 0, 2, appendMessage(nil, 2, record, "")))
	f.Add(seed.written)

	definition, err := b.definition(channelName, receiverType)
	must(f, err)
	offer, peer := b.termsOf(definition).InitialData(order), auth.Peer{Channel: channelName, Address: netip.IPv6Loopback()}
	f.Fuzz(func(t *testing.T, stream []byte) {
		_ = b.Receive(t.Context(), &recorder{}, bufio.NewReader(bytes.NewReader(stream)), peer, offer, func() {})
		if status, _ := b.conn.QueueStatus("IN"); status.Uncommitted != 0 || len(b.Statuses()) != 0 {
			t.Fatalf("%d uncommitted messages and %v are left", status.Uncommitted, b.Statuses())
		}
	})
}
