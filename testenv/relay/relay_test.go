package relay

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"mqbridge/testenv"
)

// connect returns both ends of a connection through a new relay.
func connect(t *testing.T, forward Forwarder) (r *Relay, client, server net.Conn) {
	listener, err := net.Listen("tcp", testenv.FreeAddr(t))
	testenv.Require(t, err)
	t.Cleanup(func() { listener.Close() })
	r = Start(t, testenv.FreeAddr(t), listener.Addr().String(), forward)
	client = dial(t, r)
	server, err = listener.Accept()
	testenv.Require(t, err)
	t.Cleanup(func() { server.Close() })
	testenv.Require(t, server.SetDeadline(time.Now().Add(testenv.Patience)))
	pass(t, server, client, "hello")
	return r, client, server
}

func dial(t *testing.T, r *Relay) net.Conn {
	client, err := net.Dial("tcp", r.Front)
	testenv.Require(t, err)
	t.Cleanup(func() { client.Close() })
	testenv.Require(t, client.SetDeadline(time.Now().Add(testenv.Patience)))
	return client
}

func send(t *testing.T, from net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(from, text)
	testenv.Require(t, err)
}

func pass(t *testing.T, from, to net.Conn, text string) {
	t.Helper()
	send(t, from, text)
	got := make([]byte, len(text))
	if _, err := io.ReadFull(to, got); err != nil || string(got) != text {
		t.Fatalf("got %q, %v; want %q", got, err, text)
	}
}

func expectLast(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	if got, err := io.ReadAll(conn); err != nil || string(got) != want {
		t.Fatalf("got %q, %v; want %q and the end", got, err, want)
	}
}

func loseReply(t *testing.T, r *Relay, client, server net.Conn) {
	t.Helper()
	pass(t, client, server, "request")
	send(t, server, "reply")
	testenv.Eventually(t, "the reply to be dropped", func() error {
		if r.Dropped() != int64(len("reply")) {
			return errors.New("it is not")
		}
		return nil
	})
}

func TestCutClosesConnectionsAndRefusesNewOnes(t *testing.T) {
	r, client, server := connect(t, nil)
	r.Set(Cut)
	expectLast(t, client, "")
	expectLast(t, server, "")
	expectLast(t, dial(t, r), "")
	if r.Refused() != 1 {
		t.Errorf("%d connections were refused, want 1", r.Refused())
	}
}

func TestStalledRequestArrivesAfterItsSenderHasGone(t *testing.T) {
	r, client, server := connect(t, nil)
	r.Set(Stalled)
	send(t, client, "late")
	client.Close()
	testenv.Require(t, server.SetDeadline(time.Now().Add(50*time.Millisecond)))
	if n, _ := server.Read(make([]byte, 1)); n > 0 {
		t.Fatal("a byte passed the stall")
	}
	testenv.Require(t, server.SetDeadline(time.Now().Add(testenv.Patience)))
	r.Set(Up)
	expectLast(t, server, "late")
}

func TestDeafnessDropsRepliesAndEndsByClosing(t *testing.T) {
	r, client, server := connect(t, nil)
	r.Set(Deaf)
	loseReply(t, r, client, server)
	r.Set(Up)
	expectLast(t, client, "")
}

func TestForwarderDeafensItsConnection(t *testing.T) {
	r, client, server := connect(t, func(server io.Writer, client io.Reader, deafen func()) {
		_, _ = io.CopyN(server, client, 1)
		deafen()
		_, _ = io.Copy(server, client)
	})
	loseReply(t, r, client, server)
	server.Close()
	expectLast(t, client, "")
}
