package rest

import (
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"mqbridge/internal/support/tcpstate"
)

const (
	// A client that is waiting reads within eagerPolling. Go's shortest sleep is longer than that.
	eagerPolling      = 500 * time.Microsecond
	firstProgressPoll = time.Millisecond
	lastProgressPoll  = 20 * time.Millisecond
)

// sender sends a whole response.
type sender func(status int, contentType string, body []byte) error

// handOver is the sender for a get outside a unit of work. It commits between the
// body and its last byte. So the messages stay queued if the client leaves before
// then, and a client that has a whole response never gets the same messages again.
func (c *call) handOver(status int, contentType string, body []byte) error {
	if err := c.ctx().Err(); err != nil {
		return err
	}
	if err := c.conn.RecordDeliveries(); err != nil {
		return err
	}
	client := watchClient(c.r)
	c.w.Header().Set("Content-Type", contentType)
	// An empty body is sent in chunks, whose end takes the place of the last byte.
	if len(body) > 0 {
		c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	c.w.WriteHeader(status)
	// A client may take all that has come in one read, and then give up. Only by
	// reading one more byte does it show that it is waiting for the end.
	probe, last := max(len(body)-2, 0), max(len(body)-1, 0)
	for _, part := range [][]byte{body[:probe], body[probe:last]} {
		if err := c.write(part); err != nil {
			return err
		}
		if !c.awaitClient(client) {
			return errUnsent
		}
	}
	if err := c.conn.Commit(); err != nil {
		c.h.log.Warn("a get could not be committed, so its response was broken off", "user", c.user, "queue", c.queue(), "error", err)
		return errUnsent
	}
	err := c.write(body[last:])
	if err != nil {
		c.h.log.Warn("a client left as its get was committed, and lacks the last byte", "user", c.user, "queue", c.queue())
	}
	return err
}

// awaitClient reports whether the client has taken all that was written, and is still there.
func (c *call) awaitClient(client clientWatch) bool {
	start := time.Now()
	for pause := firstProgressPoll; time.Since(start) < transferTime; {
		pending, connected := client.progress()
		if !connected || c.ctx().Err() != nil {
			return false
		}
		if pending == 0 {
			return true
		}
		if time.Since(start) < eagerPolling {
			tcpstate.Yield()
			continue
		}
		time.Sleep(pause)
		pause = min(2*pause, lastProgressPoll)
	}
	return false
}

// clientWatch follows a response beyond the socket's buffer, where the kernel shows that.
type clientWatch struct {
	server, client netip.AddrPort
	visible        bool
}

func watchClient(r *http.Request) clientWatch {
	server, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	client, err := netip.ParseAddrPort(r.RemoteAddr)
	if !isTCP || err != nil {
		return clientWatch{}
	}
	w := clientWatch{server: server.AddrPort(), client: client}
	_, w.visible, _ = tcpstate.Lookup(w.server, w.client)
	return w
}

// progress counts the bytes that are not transmitted, or that a client on this machine has not
// read. It does not wait for acknowledgements, which a client may delay by 200 ms.
func (w clientWatch) progress() (pending int, connected bool) {
	if !w.visible {
		return 0, true
	}
	// In this order, neither bytes that move on nor a close can slip between the looks.
	ours, _, _ := tcpstate.Lookup(w.server, w.client)
	theirs, _, _ := tcpstate.Lookup(w.client, w.server)
	if pending = ours.Unsent + theirs.Unread; pending > 0 {
		return pending, true // Only an established socket has any.
	}
	_, connected, err := tcpstate.Lookup(w.server, w.client)
	return 0, connected || err != nil
}
