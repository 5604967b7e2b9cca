//go:build !linux

package tcpstate

import (
	"errors"
	"net/netip"
)

// Lookup works only on Linux.
func Lookup(_, _ netip.AddrPort) (s Socket, established bool, err error) {
	return s, false, errors.ErrUnsupported
}

// Yield does nothing where no socket can be watched.
func Yield() {}
