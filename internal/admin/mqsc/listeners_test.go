package mqsc

import (
	"net"
	"testing"
)

func TestAListenerCannotBeNarrowerThanTheMQPort(t *testing.T) {
	b := newBench(t)
	b.load("DEFINE LISTENER(OTHER) TRPTYPE(TCP) PORT(1415) IPADDR('192.0.2.1')")
	for _, c := range []struct {
		served, command string
		fails           bool
	}{
		{"0.0.0.0", "DEFINE LISTENER(L) TRPTYPE(TCP) PORT(1414) IPADDR('127.0.0.1')", true},
		{"0.0.0.0", "DEFINE LISTENER(L) TRPTYPE(TCP) PORT(1414) LIKE(OTHER)", true},
		{"0.0.0.0", "ALTER LISTENER(OTHER) TRPTYPE(TCP) PORT(1414)", true},
		{"0.0.0.0", "ALTER LISTENER(OTHER) TRPTYPE(TCP) PORT(1416)", false},
		{"0.0.0.0", "DEFINE LISTENER(L) TRPTYPE(TCP) PORT(1414) IPADDR('0.0.0.0')", false},
		{"192.0.2.1", "ALTER LISTENER(L) TRPTYPE(TCP) IPADDR('192.0.2.1')", false},
		{"127.0.0.1", "ALTER LISTENER(L) TRPTYPE(TCP) IPADDR('host.example.com')", false},
	} {
		session := Session{Conn: b.admin, MQAddr: &net.TCPAddr{IP: net.ParseIP(c.served), Port: 1414}}
		if result := session.Run(c.command); result.Failed() != c.fails {
			t.Errorf("%s, serving %s: %v", c.command, c.served, result.Text)
		}
	}
}
