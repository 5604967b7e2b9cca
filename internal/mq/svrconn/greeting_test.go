package svrconn

import (
	"crypto/tls"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/certs"
)

const needsTLS = "ALTER CHANNEL(C) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(OPTIONAL)\n"

func tlsConfigs(t *testing.T) (server, client *tls.Config) {
	authority := must(certs.NewAuthority(t.TempDir()))
	server = &tls.Config{
		Certificates: []tls.Certificate{must(authority.Issue("server")).TLS},
		ClientAuth:   tls.VerifyClientCertIfGiven, ClientCAs: authority.Pool(),
	}
	return server, &tls.Config{RootCAs: authority.Pool(), ServerName: "localhost"}
}

func TestAnOfferIsMetWithTheChannelsTerms(t *testing.T) {
	w := newWorld(t, Options{}, "ALTER CHANNEL(C) CHLTYPE(SVRCONN) SHARECNV(5) HBINT(7) MAXMSGL(100000)")
	want := mqwire.Terms{
		Level: 12, Capabilities: mqwire.Capabilities{0x26, 0x51, 0x20},
		SegmentSize: 32748, MessageSize: 100_000, Heartbeat: 7, Conversations: 5,
	}
	if got := w.dial().greet().terms; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheLevelIsNotLoweredUnderTLS(t *testing.T) {
	server, client := tlsConfigs(t)
	w := newWorld(t, Options{TLS: server}, needsTLS)
	if level := newClient(t, tls.Client(w.dial().conn, client)).login().terms.Level; level != 17 {
		t.Errorf("got level %d", level)
	}
}

func TestARefusedChannelIsToldWhy(t *testing.T) {
	w := newWorld(t, Options{}, needsTLS)
	for want, change := range map[mqwire.Status]func(*client){
		mqwire.StatusCipher:            func(*client) {},
		mqwire.StatusNoChannel:         func(c *client) { c.channel = "MISSING" },
		mqwire.StatusLevel:             func(c *client) { c.terms.Level = 9 },
		mqwire.StatusWrongChannelType:  func(c *client) { c.terms.Capabilities[0] = 0 },
		mqwire.StatusNegotiationFailed: func(c *client) { c.terms.SegmentSize = 36 },
	} {
		c := w.dial()
		change(c)
		c.offer()
		if _, status := c.expect(mqwire.TypeStatus); mqwire.Status(status.Int(4)) != want {
			t.Errorf("got status %d, want %d", status.Int(4), want)
		}
		c.awaitEnd()
	}
}

func TestEachConversationMustLogInForItself(t *testing.T) {
	w := newWorld(t, Options{}, "")
	c := w.dial().greet()
	wantShutOut := func() {
		t.Helper()
		c.call(mqwire.TypeConnect, 0, make([]byte, 260)).want(message.ReasonNotAuthorized)
		for kind := mqwire.TypeDisconnect; kind <= mqwire.TypeSubRequest; kind++ {
			c.call(kind, 2, c.queueDescriptor(), c.putArguments(0, "a")).want(message.ReasonHconnError)
		}
	}
	c.connect("wrong").want(message.ReasonNotAuthorized)
	wantShutOut()

	c.connect("pw").want(message.ReasonNone)
	c.act(mqwire.ActionStart, 3)
	c.expect(mqwire.TypeSocketAction)
	wantShutOut()

	c.conversation = firstConversation
	c.call(mqwire.TypeDisconnect, 0).want(message.ReasonNone)
	wantShutOut()
	w.wantQueue()
}
