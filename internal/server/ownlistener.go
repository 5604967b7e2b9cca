package server

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mqbridge/internal/kafka/connect/conf"
)

const lookupTimeout = 5 * time.Second

// machine is how this host is known.
type machine struct {
	name  string
	addrs []netip.Addr
	// named returns the addresses that name resolves to.
	named func() []netip.Addr
}

// thisMachine leaves out what it cannot learn, which makes fewer connectors local and never more.
func thisMachine() (m machine) {
	m.name, _ = os.Hostname()
	interfaces, _ := net.InterfaceAddrs()
	for _, addr := range interfaces {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			m.addrs = append(m.addrs, prefix.Addr())
		}
	}
	m.named = sync.OnceValue(func() []netip.Addr {
		ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
		defer cancel()
		addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", m.name)
		return addrs
	})
	return m
}

// ownListener tells whether an MQ client that dialled host and port would reach
// the listener at bound, which setting gave. It looks up no name but the
// machine's, so that a change in the DNS cannot change which queue is drained.
func ownListener(setting string, bound *net.TCPAddr, m machine) conf.Listener {
	if bound == nil {
		return func(string, int) bool { return false }
	}
	settingHost, _, _ := net.SplitHostPort(setting)
	ip := bound.AddrPort().Addr().Unmap()
	wildcard := !ip.IsValid() || ip.IsUnspecified()
	isBound := func(addr netip.Addr) bool { return addr.Unmap() == ip }
	return func(host string, port int) bool {
		host = strings.TrimSuffix(strings.Trim(host, "[]"), ".")
		addr, err := netip.ParseAddr(host)
		switch {
		case port != bound.Port || host == "":
			return false
		case err == nil && wildcard:
			return addr.IsLoopback() || addr.IsUnspecified() || slices.Contains(m.addrs, addr.Unmap())
		case err == nil:
			return isBound(addr)
		case strings.EqualFold(host, settingHost):
			return true
		case strings.EqualFold(host, "localhost"):
			return wildcard || ip == netip.IPv6Loopback() || ip == netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		return strings.EqualFold(host, m.name) && (wildcard || slices.ContainsFunc(m.named(), isBound))
	}
}
