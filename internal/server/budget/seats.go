package budget

import (
	"net"
	"net/netip"
	"sync"
)

// Seats bounds connections. No address gets more than half of them, so that a
// program that leaks connections does not shut out the others.
type Seats struct {
	total int

	mu        sync.Mutex
	taken     int
	byAddress map[netip.Addr]int
}

// NewSeats returns total free seats.
func NewSeats(total int) *Seats { return &Seats{total: total, byAddress: map[netip.Addr]int{}} }

// Take seats a peer if there is room. leave must then be called once.
func (s *Seats) Take(peer net.Addr) (leave func(), ok bool) {
	var address netip.Addr
	if tcp, isTCP := peer.(*net.TCPAddr); isTCP {
		address = tcp.AddrPort().Addr().Unmap()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == s.total || s.byAddress[address] == s.total/2 {
		return nil, false
	}
	s.taken++
	s.byAddress[address]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.taken--
		if s.byAddress[address]--; s.byAddress[address] == 0 {
			delete(s.byAddress, address)
		}
	}, true
}

// Taken returns how many seats are in use.
func (s *Seats) Taken() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken
}
