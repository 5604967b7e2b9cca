package svrconn

import (
	"crypto/tls"
	"net"
	"runtime"
	"testing"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// What one socket may hold before it has logged in, in heap and stacks. The race
// detector's larger stacks and the test's own end of the socket must fit in too.
const (
	preLoginBytes        = 96 << 10
	busiestPreLoginBytes = 400 << 10
	tlsPreLoginBytes     = 640 << 10
)

func heldBytes() int {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

func wantLittleHeld(t *testing.T, w *world, limit int, behave func(*client)) {
	const clients = 20
	before := heldBytes()
	for range clients {
		behave(w.dial())
	}
	// Nothing tells when the server has caught up, so take the most of several looks.
	most := 0
	for range 5 {
		most = max(most, (heldBytes()-before)/clients)
	}
	t.Logf("%d KiB each, with %d of %d still connected", most>>10, len(w.sockets), clients)
	if most > limit {
		t.Errorf("an unauthenticated client holds %d KiB, and the limit is %d", most>>10, limit>>10)
	}
}

// fill leaves a conversation with a login that is being delayed, a call that waits
// behind it, and the start of another, each as long as is allowed.
func (c *client) fill() {
	longest := make([]byte, preLoginSegmentBytes)
	c.sendPassword("wrong")
	c.send(mqwire.TypeConnect, mqwire.FlagsWhole, longest)
	c.send(mqwire.TypePut, mqwire.FlagsWhole, longest)
	c.send(mqwire.TypePut, mqwire.FlagFirst, longest)
}

func TestAnUnauthenticatedClientHoldsLittleMemory(t *testing.T) {
	// Each stops if the server hangs up, which is as good an answer as any.
	for name, behave := range map[string]func(*client){
		"saying nothing": func(*client) {},
		"half an offer": func(c *client) {
			c.write(c.header(mqwire.TypeInitialData, 0).Append(nil, preLoginSegmentBytes-64))
		},
		"a full conversation": func(c *client) { c.greet().fill(); c.ping() },
		"starting conversations": func(c *client) {
			c.greet().fill()
			for id := uint32(3); id < 200 && c.ping(); id += 2 {
				c.act(mqwire.ActionStart, id)
				c.fill()
			}
		},
		"ending conversations that are still logging in": func(c *client) {
			c.greet()
			for i := 0; i < 100 && c.ping(); i++ {
				c.fill()
				c.act(mqwire.ActionEnd, firstConversation)
				c.act(mqwire.ActionStart, firstConversation)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{loginTimeout: time.Hour}, failDelay("60")+"ALTER CHANNEL(C) CHLTYPE(SVRCONN) SHARECNV(1000)")
			wantLittleHeld(t, w, preLoginBytes, behave)
		})
	}
}

func TestAnUnauthenticatedClientWithAllItsConversationsFullHoldsBoundedMemory(t *testing.T) {
	w := newWorld(t, Options{loginTimeout: time.Hour}, failDelay("60"))
	wantLittleHeld(t, w, busiestPreLoginBytes, func(c *client) {
		c.greet().fill()
		for i := uint32(1); i < preLoginConversations && c.ping(); i++ {
			c.act(mqwire.ActionStart, firstConversation+2*i)
			c.fill()
		}
	})
}

// withholding keeps back the end of any long write.
type withholding struct{ net.Conn }

func (w withholding) Write(data []byte) (int, error) {
	if len(data) < 64<<10 {
		return w.Conn.Write(data)
	}
	_, err := w.Conn.Write(data[:len(data)-1000])
	return len(data), err
}

func TestAnUnauthenticatedClientInATLSHandshakeHoldsBoundedMemory(t *testing.T) {
	server, config := tlsConfigs(t)
	// The longest message that crypto/tls will gather is a certificate chain of 256 KiB.
	chain := server.Certificates[0]
	chain.Certificate = append(chain.Certificate[:1:1], make([]byte, 254<<10))
	config.Certificates = []tls.Certificate{chain}
	w := newWorld(t, Options{TLS: server, loginTimeout: time.Hour}, needsTLS)
	wantLittleHeld(t, w, tlsPreLoginBytes, func(c *client) {
		_ = tls.Client(withholding{c.conn}, config).HandshakeContext(t.Context()) // The server may hang up.
	})
}

func TestAnUnauthenticatedClientThatSendsTooMuchIsDropped(t *testing.T) {
	w := newWorld(t, Options{loginTimeout: time.Hour}, "")
	for _, behave := range []func(*client){
		func(c *client) { c.write(c.header(mqwire.TypeInitialData, 0).Append(nil, preLoginSegmentBytes+1)) },
		func(c *client) { c.greet().write(c.header(mqwire.TypeUserID, 0).Append(nil, preLoginSegmentBytes+1)) },
		func(c *client) {
			c.greet().send(mqwire.TypePut, mqwire.FlagFirst, make([]byte, preLoginSegmentBytes))
			c.send(mqwire.TypePut, 0, []byte{0})
		},
	} {
		c := w.dial()
		behave(c)
		c.awaitEnd()
	}
}

func TestOnlyLoggingInStopsTheClock(t *testing.T) {
	server, _ := tlsConfigs(t)
	w := newWorld(t, Options{TLS: server, loginTimeout: 2 * time.Second}, failDelay("60"))
	known := w.dial().login()
	silent, handshaking, delayed, chatty := w.dial(), w.dial(), w.dial().greet(), w.dial().greet()
	handshaking.write([]byte{tlsHandshakeByte})
	delayed.fill()
	eventually(t, "an unauthenticated client that keeps talking is dropped", func() bool { return !chatty.ping() })
	for _, c := range []*client{silent, handshaking, delayed} {
		c.awaitEnd()
	}
	eventually(t, "only one socket is left", func() bool { return len(w.sockets) == 1 && w.preLogin.Taken() == 0 })
	known.put(known.open(), 0, "a").want(message.ReasonNone)
}

func TestTooManyUnauthenticatedClientsDoNotDisturbThoseWhoHaveLoggedIn(t *testing.T) {
	w := newUnreachableWorld(t, Options{loginTimeout: time.Hour}, "")
	known := w.pipe().login()
	var last *client
	for range maxPreLogin / 2 { // They all have one address.
		last = w.pipe()
	}
	w.pipe().awaitEnd()
	known.put(known.open(), 0, "a").want(message.ReasonNone)
	last.login()
	w.pipe().login()
}
