package mqwire

import (
	"net"
	"sync"
	"time"
)

const (
	// keptBuffer bounds the buffer that is kept for the next write.
	keptBuffer = 64 << 10
	// writeChunk is how much the other end must take within each timeout.
	writeChunk = 256 << 10
)

// Writer lets several goroutines send on one socket. The zero value is ready to use.
type Writer struct {
	mu  sync.Mutex
	out []byte
}

// Write sends whole segments, with no others between them. The timeout bounds a
// stall, not the whole write, so a long message can cross a slow link.
func (w *Writer) Write(conn net.Conn, timeout time.Duration, appendSegments func([]byte) []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	out := appendSegments(w.out[:0])
	if cap(out) <= keptBuffer {
		w.out = out
	}
	for len(out) > 0 {
		_ = conn.SetWriteDeadline(time.Now().Add(timeout)) // A closed socket fails the write too.
		n, err := conn.Write(out[:min(len(out), writeChunk)])
		if err != nil {
			return err
		}
		out = out[n:]
	}
	return nil
}
