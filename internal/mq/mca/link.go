package mca

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/budget"
)

const (
	order        = mqwire.LittleEndian
	segmentBytes = 32 << 10
	// A plain header has headerBytes, and its unit of work id is at luwidOffset.
	headerBytes, luwidOffset = 28, 12
	// maxControlBytes bounds every frame but a message.
	maxControlBytes = 4 << 10

	// greetingTimeout bounds each step before a heartbeat interval is agreed.
	greetingTimeout = 20 * time.Second
	// minPatience keeps a slow disk from ending a channel with a short HBINT.
	minPatience = 10 * time.Second
)

// frame is one segment, or several joined.
type frame struct {
	kind  mqwire.Type
	flags byte
	luwid luwid
	mqwire.Fields
	// refused is set, and the data is dropped, if a message did not fit in memory.
	refused error
}

// link is a connection between the two ends of a channel, for one goroutine.
type link struct {
	conn   net.Conn
	in     *bufio.Reader
	reader *mqwire.Reader
	out    *bufio.Writer
	// patience is how long one segment may take, or 0 for no limit.
	patience time.Duration
	// messageBytes bounds a message's frame. It is 0 where none is expected.
	messageBytes int
	meter        *meter
	// share covers the frame last read, if budget is set.
	budget *budget.Budget
	share  budget.Share
}

func newLink(conn net.Conn, in *bufio.Reader, meter *meter) *link {
	return &link{
		conn: conn, in: in, reader: mqwire.NewReader(in, segmentBytes), out: bufio.NewWriterSize(conn, 2*segmentBytes),
		patience: greetingTimeout, meter: meter,
	}
}

// patienceFor allows for one missed heartbeat.
func patienceFor(heartbeatSeconds int32) time.Duration {
	if heartbeatSeconds == 0 {
		return 0
	}
	return max(2*time.Duration(heartbeatSeconds)*time.Second, minPatience)
}

func (l *link) deadline() time.Time {
	if l.patience == 0 {
		return time.Time{}
	}
	return time.Now().Add(l.patience)
}

// closeWith interrupts the link if ctx ends before stop is called.
func (l *link) closeWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = l.conn.Close() })
}

// write buffers a frame, in as many segments as it takes.
func (l *link) write(kind mqwire.Type, flags byte, id luwid, body []byte) error {
	h := mqwire.Header{Form: mqwire.Plain, Order: order, Type: kind, Flags: mqwire.FlagFirst}
	for ; ; h.Flags = 0 {
		piece := body[:min(len(body), segmentBytes-headerBytes)]
		if body = body[len(piece):]; len(body) == 0 {
			h.Flags |= mqwire.FlagLast | flags
		}
		header := h.Append(l.out.AvailableBuffer(), len(piece))
		order.Append(header[:luwidOffset], int32(id), int32(id>>32))
		_ = l.conn.SetWriteDeadline(l.deadline()) // A closed socket fails the write too.
		_, _ = l.out.Write(header)                // The writer keeps its first error.
		l.meter.sent.Add(int64(headerBytes + len(piece)))
		if _, err := l.out.Write(piece); err != nil || len(body) == 0 {
			return err
		}
	}
}

// send writes a frame, and all before it, to the socket.
func (l *link) send(kind mqwire.Type, flags byte, id luwid, body []byte) error {
	return cmp.Or(l.write(kind, flags, id, body), l.out.Flush())
}

// read returns the next frame. Its flags are those of its last segment.
func (l *link) read() (f frame, err error) {
	l.share.Release()
	for first, total := true, 0; ; first = false {
		_ = l.conn.SetReadDeadline(l.deadline()) // A closed socket fails the read too.
		raw, err := l.in.Peek(headerBytes)
		if err != nil {
			return f, err
		}
		id := luwidOf(mqwire.Fields{Data: raw[luwidOffset:], Order: order})
		h, length, err := l.reader.Header()
		if err != nil {
			return f, err
		}
		limit := maxControlBytes
		if h.Type == mqwire.TypeMessage {
			limit = l.messageBytes
		}
		switch {
		case h.Form != mqwire.Plain || !first && (h.Type != f.kind || h.Flags&mqwire.FlagFirst != 0):
			return f, fmt.Errorf("%w: a segment is out of place", mqwire.ErrMalformed)
		case total+length > limit:
			return f, fmt.Errorf("%w: a frame of type %d has over %d bytes", mqwire.ErrMalformed, h.Type, limit)
		}
		f.kind, f.flags, f.luwid, f.Order = h.Type, h.Flags, id, h.Order
		l.meter.received.Add(int64(headerBytes + length))
		if total += length; f.refused != nil || l.budget.Grow(&l.share, int64(total)) != nil {
			f.Data, f.refused = nil, l.budget.Refusal(int64(total))
		}
		// Only messages are ever split, and other segments do not all say that they are whole.
		if f.Data, err = l.reader.AppendBody(f.Data, length); err != nil || h.Type != mqwire.TypeMessage || h.Flags&mqwire.FlagLast != 0 {
			return f, err
		}
	}
}

// await reads an answer of the given type. If the far end closes the channel, the error is a *refusal.
func (l *link) await(kind mqwire.Type) (frame, error) {
	f, err := l.read()
	switch {
	case errors.Is(err, io.EOF):
		return f, fmt.Errorf("the receiver closed the connection: %w", err)
	case err != nil:
		return f, err
	case f.kind == mqwire.TypeStatus && f.flags&mqwire.FlagClose != 0:
		return f, &refusal{parseReport(f)}
	case f.kind != kind:
		return f, fmt.Errorf("%w: an answer of type %d, where %d was due", mqwire.ErrMalformed, f.kind, kind)
	}
	return f, nil
}

// ask sends a frame that wants an answer, and returns the answer.
func (l *link) ask(kind mqwire.Type, id luwid, body []byte, answer mqwire.Type) (frame, error) {
	if err := l.send(kind, mqwire.FlagConfirm, id, body); err != nil {
		return frame{}, err
	}
	return l.await(answer)
}

// checkIdle notices, without waiting, that the far end has gone.
func (l *link) checkIdle() error {
	_ = l.conn.SetReadDeadline(time.Now().Add(time.Millisecond)) // A closed socket fails the read too.
	if _, err := l.in.Peek(1); errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	_, err := l.await(mqwire.TypeHeartbeat)
	return err
}

// closeChannel tells the far end why the channel ends, if it still listens.
func (l *link) closeChannel(r report) {
	flags := mqwire.FlagClose
	if r.status != mqwire.StatusClosedByUser {
		flags |= mqwire.FlagError
	}
	l.patience = time.Second
	_ = l.send(mqwire.TypeStatus, flags, r.LUWID, r.body())
}
