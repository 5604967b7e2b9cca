package testenv

import (
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

// Ports come from below the kernel's ephemeral range, so that no outgoing
// connection can take one while its server is down for a restart.
const firstPort, lastPort = 21000, 31999

var ports = struct {
	sync.Mutex
	next int
	// Byte N of this file is locked by the process that reserved port N.
	// It is never closed: the locks end with the process.
	reservations *os.File
}{next: firstPort}

// ReservePort returns a free loopback port that no other test process is given
// for as long as this one lives.
func ReservePort() (int, error) {
	ports.Lock()
	defer ports.Unlock()
	if ports.reservations == nil {
		file, err := openCacheFile("ports.lock")
		if err != nil {
			return 0, err
		}
		ports.reservations = file
	}
	for ports.next <= lastPort {
		port := ports.next
		ports.next++
		lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: int64(port), Len: 1}
		if syscall.FcntlFlock(ports.reservations.Fd(), syscall.F_SETLK, &lock) != nil {
			continue
		}
		if listener, err := net.Listen("tcp", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, errors.New("no free loopback port is left")
}

// FreeAddr reserves a port and returns it as "127.0.0.1:port".
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := ReservePort()
	Require(t, err)
	return Loopback(port)
}

// Loopback returns "127.0.0.1:port".
func Loopback(port int) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
}
