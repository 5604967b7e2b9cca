package svrconn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/server/budget"
)

const (
	// firstConversation exists without being started.
	firstConversation = 1
	// callOverhead is more than a call needs besides its message.
	callOverhead = 64 << 10
	// keptBuffer bounds the buffers that are kept for reuse.
	keptBuffer = 64 << 10
)

// socket is one TCP connection.
type socket struct {
	*Server
	ctx context.Context
	end context.CancelCauseFunc

	conn   net.Conn
	in     *bufio.Reader
	reader *mqwire.Reader
	writer mqwire.Writer
	// These are settled by the greeting, and do not change after it.
	peer    auth.Peer
	product string
	terms   mqwire.Terms
	order   mqwire.Order

	// asserted is what the client's user id segment said.
	asserted      atomic.Pointer[auth.Credentials]
	conversations map[uint32]*conversation
	talking       sync.WaitGroup
	alive         atomic.Int32

	// known is set once a conversation has logged in.
	known       atomic.Bool
	endPreLogin func()
	// heard is set at each segment, and cleared by the heartbeat.
	heard atomic.Bool
	// quiescing is closed once the channel has been stopped.
	quiescing   chan struct{}
	quiesceOnce sync.Once
}

// call is a whole request: one segment, or several joined.
type call struct {
	mqwire.Header
	body []byte
	// length counts what has arrived. If that did not fit in memory, refused says why, and
	// body has only the first segments, which hold the arguments in front of the message.
	length  int
	share   budget.Share
	refused error
}

func (c *call) fields() mqwire.Fields { return mqwire.Fields{Data: c.body, Order: c.Order} }

var (
	errLoginTimeout = errors.New("it did not log in in time")
	errSilent       = errors.New("it answers no heartbeat")
	errStopped      = errors.New("an administrator stopped it")
)

func newSocket(server *Server, conn net.Conn, releasePreLogin func()) *socket {
	s := &socket{Server: server, conn: conn, conversations: map[uint32]*conversation{}, quiescing: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(server.ctx)
	timer := time.AfterFunc(server.loginTimeout, func() { s.end(errLoginTimeout) })
	s.endPreLogin = sync.OnceFunc(func() {
		timer.Stop()
		releasePreLogin()
	})
	return s
}

func (s *socket) serve() {
	raw := s.conn
	defer raw.Close()
	defer s.endPreLogin()
	defer context.AfterFunc(s.ctx, func() { _ = raw.Close() })()

	err := s.greet()
	if err == nil {
		s.talking.Go(s.beat)
		err = s.read()
	}
	// Calls that arrived before the socket ended still run: an MQCMIT may be among them.
	for _, c := range s.conversations {
		c.hangUp()
	}
	s.end(err)
	s.talking.Wait()

	cause := context.Cause(s.ctx)
	if s.Server.ctx.Err() == nil && !errors.Is(cause, io.EOF) && !errors.Is(cause, errStopped) {
		s.complain("an MQ connection ended", "address", raw.RemoteAddr().String(), "channel", s.peer.Channel, "cause", cause)
	}
}

// loggedIn lifts the limits that hold before a login.
func (s *socket) loggedIn() {
	s.known.Store(true)
	s.endPreLogin()
}

func newReader(conn io.Reader) (*bufio.Reader, *mqwire.Reader) {
	in := bufio.NewReaderSize(conn, 4<<10)
	return in, mqwire.NewReader(in, preLoginSegmentBytes)
}

// read hands each call to its conversation, until the socket ends.
func (s *socket) read() error {
	s.reader.Limit = int(s.terms.SegmentSize)
	s.start(firstConversation)
	for {
		h, length, err := s.reader.Header()
		if err != nil {
			return err
		}
		s.heard.Store(true)
		if !s.known.Load() && length > preLoginSegmentBytes {
			return fmt.Errorf("%w: %d bytes before logging in", mqwire.ErrMalformed, length)
		}
		c := s.conversations[max(h.Conversation, firstConversation)]
		if c == nil || h.Form == mqwire.Control || h.Type == mqwire.TypeHeartbeat || h.Type == mqwire.TypeUserID || h.Type == mqwire.TypeSocketAction {
			err = s.readControl(h, length)
		} else {
			err = s.readCall(c, h, length)
		}
		if err != nil {
			return err
		}
	}
}

func (s *socket) readCall(c *conversation, h mqwire.Header, length int) (err error) {
	// Only calls are ever split. Other segments do not all say that they are whole,
	// and another thread of the client may send one between the pieces of a call.
	isCall, next := h.Type >= mqwire.TypeConnect, call{Header: h}
	switch continues := isCall && h.Flags&mqwire.FlagFirst == 0; {
	case isCall && (continues != c.splitting || continues && h.Type != c.partial.Type):
		return fmt.Errorf("%w: the segments of a call are out of order", mqwire.ErrMalformed)
	case continues:
		next, c.partial = c.partial, call{}
	default:
		next.body = c.spareBuffer()
	}
	limit := preLoginSegmentBytes
	if c.connected.Load() {
		limit = int(s.terms.MessageSize) + callOverhead
	}
	if next.length += length; next.length > limit {
		next.share.Release()
		return fmt.Errorf("%w: a call of over %d bytes", mqwire.ErrMalformed, limit)
	}
	if err = s.readSegment(&next, length); err != nil {
		next.share.Release()
		return err
	}
	if isCall {
		if c.splitting = h.Flags&mqwire.FlagLast == 0; c.splitting {
			c.partial = next
			return nil
		}
	}
	select {
	case c.calls <- next:
		return nil
	case <-s.ctx.Done():
		next.share.Release()
		return s.ctx.Err()
	}
}

// readSegment adds a segment to a call, or passes over it if the call does not fit in memory.
func (s *socket) readSegment(into *call, length int) (err error) {
	if into.refused == nil {
		if s.Budget.Grow(&into.share, int64(into.length)) == nil {
			into.body, err = s.reader.AppendBody(into.body, length)
			return err
		}
		into.body = slices.Clone(into.body[:min(len(into.body), callOverhead)])
	}
	into.refused = s.Budget.Refusal(int64(into.length))
	_, err = s.in.Discard(length)
	return err
}

// readControl takes a segment that concerns the socket. One for a conversation
// that has just ended is dropped.
func (s *socket) readControl(h mqwire.Header, length int) error {
	body, err := s.reader.AppendBody(nil, length)
	if err != nil {
		return err
	}
	fields := mqwire.Fields{Data: body, Order: h.Order}
	switch h.Type {
	case mqwire.TypeHeartbeat:
		if h.Flags&mqwire.FlagConfirm != 0 {
			h.Flags = 0
			s.send(h, nil)
		}
	case mqwire.TypeUserID:
		user, password, err := mqwire.ParseUserID(fields)
		s.asserted.Store(&auth.Credentials{AssertedUser: user, User: user, Password: password, Given: password != ""})
		return err
	case mqwire.TypeSocketAction:
		return s.act(h, mqwire.ParseSocketAction(fields))
	case mqwire.TypeStatus:
		if h.Flags&mqwire.FlagClose != 0 {
			return io.EOF
		}
	default:
	}
	return nil
}

func (s *socket) assertedUser() auth.Credentials {
	if asserted := s.asserted.Load(); asserted != nil {
		return *asserted
	}
	return auth.Credentials{}
}

func (s *socket) act(h mqwire.Header, a mqwire.SocketAction) error {
	c := s.conversations[a.Conversation]
	switch a.Action {
	case mqwire.ActionStart:
		// One that has been ended may still be running, and counts until it stops.
		if c != nil || len(s.conversations) >= int(s.terms.Conversations) || s.alive.Load() >= s.mostAlive() {
			return fmt.Errorf("%w: conversation %d exists, or is one too many", mqwire.ErrMalformed, a.Conversation)
		}
		s.start(a.Conversation)
		a.Action = mqwire.ActionStarted
		s.send(mqwire.Header{Form: mqwire.Multiplexed, Conversation: a.Conversation, Order: h.Order, Type: h.Type}, a.Append(nil, h.Order))
	case mqwire.ActionEnd:
		if c != nil {
			c.ended.Store(true)
			c.hangUp()
			delete(s.conversations, a.Conversation)
		}
		if h.Flags&mqwire.FlagClose != 0 {
			return io.EOF
		}
	}
	return nil
}

func (s *socket) start(id uint32) {
	c := newConversation(s, id)
	s.conversations[id] = c
	s.alive.Add(1)
	s.talking.Go(func() {
		defer c.dropCalls()
		c.run()
		if s.alive.Add(-1) == 0 && s.isQuiescing() {
			s.end(errStopped)
		}
	})
}

func (s *socket) mostAlive() int32 {
	if s.known.Load() {
		return 4 * s.terms.Conversations
	}
	return min(s.terms.Conversations, preLoginConversations)
}

// send writes one segment.
func (s *socket) send(h mqwire.Header, body []byte) {
	s.write(func(dst []byte) []byte { return mqwire.AppendSegment(dst, h, body) })
}

// write sends whole segments. If that fails the socket ends.
func (s *socket) write(appendSegments func([]byte) []byte) {
	if err := s.writer.Write(s.conn, writeTimeout, appendSegments); err != nil {
		s.end(err)
	}
}

// beat asks an idle client for a sign of life, and ends the socket if two intervals
// pass without one. On a socket that is not shared a client only listens during
// a call, so there it is TCP's keep-alive that notices a lost peer.
func (s *socket) beat() {
	if s.terms.Heartbeat == 0 || s.terms.Conversations == 0 {
		return
	}
	interval := time.Duration(s.terms.Heartbeat) * time.Second
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for silence := time.Duration(0); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		if silence += interval; s.heard.Swap(false) {
			silence = 0
			continue
		}
		if silence > max(2*interval, minPatience) {
			s.end(errSilent)
			return
		}
		s.send(mqwire.Header{Form: mqwire.Control, Order: s.order, Type: mqwire.TypeHeartbeat, Flags: mqwire.FlagConfirm}, nil)
	}
}

// minPatience keeps a pause of the client's garbage collector from ending a socket with a short HBINT.
const minPatience = 10 * time.Second
