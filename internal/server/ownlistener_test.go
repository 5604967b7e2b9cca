package server

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestOnlyAnAddressThatReachesTheListenerIsOurOwn(t *testing.T) {
	first, second := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	host := machine{name: "mq1", addrs: []netip.Addr{first, second}, named: func() []netip.Addr { return []netip.Addr{first} }}
	const everyOwn = "localhost LOCALHOST. 127.0.0.1 127.0.0.2 ::1 [::1] MQ1 192.0.2.1 192.0.2.2"
	for _, c := range []struct{ setting, bound, own string }{
		{"127.0.0.1:1414", "127.0.0.1:1414", "localhost LOCALHOST. 127.0.0.1"},
		{"127.0.0.2:1414", "127.0.0.2:1414", "127.0.0.2"},
		{"[::1]:1414", "[::1]:1414", "localhost LOCALHOST. ::1 [::1]"},
		{"192.0.2.1:1414", "192.0.2.1:1414", "MQ1 192.0.2.1"},
		{"mq.example:1414", "192.0.2.2:1414", "192.0.2.2 mq.example"},
		{":1414", ":1414", everyOwn},
		{"0.0.0.0:1414", "0.0.0.0:1414", everyOwn},
		{"[::]:1414", "[::]:1414", everyOwn},
	} {
		bound, err := net.ResolveTCPAddr("tcp", c.bound)
		must(t, err)
		own := ownListener(c.setting, bound, host)
		for _, name := range append(strings.Fields(everyOwn), "mq.example", "mq1.example", "192.0.2.3", "") {
			if got, want := own(name, 1414), slices.Contains(strings.Fields(c.own), name); got != want {
				t.Errorf("listening on %s, %q is our own: %t", c.setting, name, got)
			}
			if own(name, 1415) {
				t.Errorf("listening on %s, %s(1415) is our own", c.setting, name)
			}
		}
	}
	if ownListener("", nil, host)("localhost", 1414) {
		t.Error("a listener that is off is our own")
	}
}
