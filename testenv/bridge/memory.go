package bridge

import (
	"fmt"
	"os"
	"strings"

	"mqbridge/testenv"
)

// OpenFiles returns how many files and sockets the running server has open. It needs Linux.
func (s *Server) OpenFiles() int {
	s.t.Helper()
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.process.PID()))
	testenv.Require(s.t, err)
	return len(open)
}

// PeakRSS returns the most resident memory that the running server has had, in
// bytes. It needs Linux.
func (s *Server) PeakRSS() int64 {
	s.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.PID()))
	testenv.Require(s.t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(peak, &kibibytes)
	testenv.Require(s.t, err)
	return kibibytes << 10
}

// PID returns the running server's process id.
func (s *Server) PID() int { return s.process.PID() }
