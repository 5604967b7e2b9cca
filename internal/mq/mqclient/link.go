package mqclient

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

const (
	conversation = 1
	// replyOverhead is more than a reply needs besides its message.
	replyOverhead = 64 << 10

	defaultHeartbeat = 300 * time.Second
	maxHeartbeat     = 999_999 * time.Second
	// A heartbeat's answer may take as long as the interval, within these bounds.
	minPatience, maxPatience = 5 * time.Second, time.Minute
)

// link is a socket. Once it has been greeted one goroutine reads it, so that
// heartbeats are answered between calls too.
type link struct {
	address string
	// raw is beneath any TLS of conn, and closes without waiting.
	raw, conn net.Conn
	reader    *mqwire.Reader
	writer    mqwire.Writer
	// These do not change after the greeting.
	dialect            mqwire.Dialect
	form               mqwire.Form
	terms              mqwire.Terms
	interval, patience time.Duration

	// life ends with the reason why the link did.
	life context.Context
	end  context.CancelCauseFunc
	// The reader closes arrivals and listened as it ends.
	arrivals chan arrival
	listened chan struct{}
	// waitingSince is when the call in progress was sent, or nil.
	waitingSince atomic.Pointer[time.Time]
	in           []byte
}

// arrival is something whole from the server. Its Type says which field is set.
type arrival struct {
	mqwire.Header
	reply  mqwire.Reply
	notice mqwire.Notification
	async  mqwire.AsyncMessage
	msg    *message.Message
}

func newLink(address string, raw, conn net.Conn) *link {
	l := &link{
		address: address, raw: raw, conn: conn, reader: mqwire.NewReader(bufio.NewReaderSize(conn, 32<<10), segmentSize),
		dialect: mqwire.ClientDialect, form: mqwire.Plain, patience: maxPatience,
		arrivals: make(chan arrival, 4), listened: make(chan struct{}),
	}
	l.life, l.end = context.WithCancelCause(context.Background())
	return l
}

// fail ends the link, which makes the server back out, and returns the first cause of that.
func (l *link) fail(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errors.New("the queue manager hung up; its log may say why")
	}
	if !errors.As(cause, new(*message.Error)) {
		cause = message.Errorf(message.ReasonConnectionBroken, "the connection to %s broke: %w", l.address, cause)
	}
	l.end(cause)
	_ = l.raw.Close() // It may be closed already.
	return context.Cause(l.life)
}

func (l *link) shared() bool { return l.form == mqwire.Multiplexed }

func (l *link) header(t mqwire.Type, flags byte) mqwire.Header {
	return mqwire.Header{Form: l.form, Conversation: conversation, Order: l.dialect.Order, CCSID: l.dialect.CCSID, Encoding: message.EncodingBigEndian, Type: t, Flags: flags}
}

// control is header for what concerns the whole socket.
func (l *link) control(t mqwire.Type, flags byte) mqwire.Header {
	h := l.header(t, flags)
	if l.shared() {
		h.Form = mqwire.Control
	}
	return h
}

func (l *link) send(h mqwire.Header, body []byte) error {
	return l.write(func(dst []byte) []byte { return mqwire.AppendSegment(dst, h, body) })
}

func (l *link) write(appendSegments func([]byte) []byte) error {
	if err := l.writer.Write(l.conn, l.interval+l.patience, appendSegments); err != nil {
		return l.fail(err)
	}
	return nil
}

// segment reads one, into memory that the next reuses.
func (l *link) segment() (mqwire.Header, mqwire.Fields, error) {
	h, length, err := l.reader.Header()
	if err == nil {
		l.in, err = l.reader.AppendBody(l.in[:0], length)
	}
	return h, mqwire.Fields{Data: l.in, Order: h.Order}, err
}

// listen reads until the link ends.
func (l *link) listen() {
	defer close(l.listened)
	defer close(l.arrivals)
	for {
		a, err := l.next()
		if err != nil {
			_ = l.fail(err) // Callers find it in life.
			return
		}
		select {
		case l.arrivals <- a:
		case <-l.life.Done():
			return
		}
	}
}

func (l *link) next() (a arrival, err error) {
	h, f, err := l.nextSegment()
	if a.Header = h; err != nil {
		return a, err
	}
	switch {
	case h.Type == mqwire.TypeNotification:
		a.notice = mqwire.ParseNotification(f)
	case h.Type == mqwire.TypeAsyncMessage:
		a.msg = new(message.Message)
		a.async.Descriptor = &a.msg.Descriptor
		err = a.async.ReadFirst(f, l.dialect, int(l.terms.MessageSize)+replyOverhead)
		for err == nil && !a.async.Whole() {
			if _, f, err = l.continuation(h.Type); err == nil {
				err = a.async.ReadNext(f)
			}
		}
		a.msg.Body = a.async.Data
	case h.Type >= mqwire.TypeConnect:
		a.reply, err = l.joinReply(h, f)
	}
	return a, err
}

func (l *link) joinReply(h mqwire.Header, f mqwire.Fields) (_ mqwire.Reply, err error) {
	whole := mqwire.Fields{Order: h.Order}
	for err == nil {
		if whole.Data = append(whole.Data, f.Data...); h.Flags&mqwire.FlagLast != 0 {
			return mqwire.ParseReply(whole)
		}
		if len(whole.Data) > int(l.terms.MessageSize)+replyOverhead {
			return mqwire.Reply{}, fmt.Errorf("%w: a reply is longer than was agreed", mqwire.ErrMalformed)
		}
		h, f, err = l.continuation(h.Type)
	}
	return mqwire.Reply{}, err
}

func (l *link) continuation(t mqwire.Type) (mqwire.Header, mqwire.Fields, error) {
	h, f, err := l.nextSegment()
	if err == nil && h.Type != t {
		err = unexpected(h)
	}
	return h, f, err
}

func unexpected(h mqwire.Header) error {
	return fmt.Errorf("%w: a segment of type %#x came out of turn", mqwire.ErrMalformed, byte(h.Type))
}

// nextSegment returns the next one that is not about the socket itself.
func (l *link) nextSegment() (mqwire.Header, mqwire.Fields, error) {
	for {
		if err := l.awaitSegment(); err != nil {
			return mqwire.Header{}, mqwire.Fields{}, err
		}
		h, f, err := l.segment()
		switch {
		case err != nil:
			return h, f, err
		case h.Type == mqwire.TypeStatus && h.Flags&(mqwire.FlagError|mqwire.FlagClose) != 0:
			return h, f, refusal(l.address, mqwire.RefusalOf(f))
		case h.Type == mqwire.TypeHeartbeat && h.Flags&mqwire.FlagConfirm != 0:
			if err := l.send(l.control(mqwire.TypeHeartbeat, 0), nil); err != nil {
				return h, f, err
			}
		case h.Type != mqwire.TypeHeartbeat && h.Type != mqwire.TypeSocketAction:
			return h, f, nil
		}
	}
}

// awaitSegment waits for one to start, and gives up on a server that stays silent
// when it owes an answer: to a heartbeat or, on a channel without them, to a call.
func (l *link) awaitSegment() error {
	limit := l.interval + l.patience
	for wait, asked := l.interval, false; ; wait = l.patience {
		_ = l.conn.SetReadDeadline(time.Now().Add(wait)) // A closed socket fails the read too.
		err := l.reader.Await()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			_ = l.conn.SetReadDeadline(time.Now().Add(limit))
			return err
		}
		if l.shared() && l.terms.Heartbeat > 0 && !asked {
			if err := l.send(l.control(mqwire.TypeHeartbeat, mqwire.FlagConfirm), nil); err != nil {
				return err
			}
			asked = true
		} else if since := l.waitingSince.Load(); asked || since != nil && time.Since(*since) >= limit {
			return fmt.Errorf("the queue manager has been silent for %v", limit)
		}
	}
}
