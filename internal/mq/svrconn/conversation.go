package svrconn

import (
	"fmt"
	"sync/atomic"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// conversation is one MQI connection. Its goroutine never waits for a message: a
// get that finds none is tried again whenever its queue has changed. So it can
// serve many handles, and still answer calls.
type conversation struct {
	*socket
	id    uint32
	calls chan call
	// partial and splitting belong to the socket's reader, and spare returns its buffers to it.
	partial          call
	splitting        bool
	spare            chan []byte
	connected, ended atomic.Bool
	// interrupted is how a conversation, this or another, ends this one's waits.
	interrupted chan message.Reason

	credentials *auth.Credentials
	conn        *mqcore.Conn
	// user and application are for the log.
	user, application string
	objects           map[int32]*object
	lastHandle        int32
	scratch           []byte
	async             asyncPuts
	// putting is the message of the put under way, kept here to save an allocation.
	putting message.Message
	// rollbackOnly is set if the unit of work is not what the client thinks, so that its commit must fail.
	rollbackOnly bool
	// consumedByJMS is set once the client has opened a JMS consumer.
	consumedByJMS      bool
	refusedAsQuiescing bool

	delivery
}

func newConversation(s *socket, id uint32) *conversation {
	c := &conversation{socket: s, id: id, calls: make(chan call, 1), spare: make(chan []byte, 1)}
	c.interrupted = make(chan message.Reason, 1)
	c.wake = make(chan struct{}, 1)
	return c
}

func (c *conversation) spareBuffer() []byte {
	select {
	case buffer := <-c.spare:
		return buffer[:0]
	default:
		return nil
	}
}

// hangUp is how the socket's reader says that no more calls will come.
func (c *conversation) hangUp() {
	c.partial.share.Release()
	close(c.calls)
}

// dropCalls frees the calls that were never run. It returns once the reader has hung up.
func (c *conversation) dropCalls() {
	for request := range c.calls {
		request.share.Release()
	}
}

func (c *conversation) run() {
	defer c.disconnect()
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		var due <-chan time.Time
		if next := c.deliver(); !next.IsZero() {
			timer.Reset(time.Until(next))
			due = timer.C
		}
		if c.hasQuiesced() {
			return
		}
		var stopping, quiescing <-chan struct{}
		if !c.isQuiescing() {
			quiescing = c.quiescing
			if c.conn != nil {
				stopping = c.conn.Stopping()
			}
		}
		select {
		case <-stopping:
			c.quiesce()
		case <-quiescing:
		case <-c.wake:
		case <-due:
		case reason := <-c.interrupted:
			// The request to be interrupted may be among the calls that have arrived.
			for len(c.calls) > 0 {
				if !c.take(<-c.calls) {
					return
				}
			}
			c.endWaits(reason)
		case request, open := <-c.calls:
			if !open || !c.take(request) {
				return
			}
		}
	}
}

// take handles a call, and reports whether to go on.
func (c *conversation) take(request call) bool {
	err := c.handle(&request)
	request.share.Release()
	if err != nil {
		c.end(err)
		return false
	}
	if cap(request.body) <= keptBuffer {
		select {
		case c.spare <- request.body:
		default:
		}
	}
	return true
}

// handle takes one call or notice. An error is a breach of the protocol.
func (c *conversation) handle(request *call) error {
	switch t := request.Type; {
	case t == mqwire.TypeCredentials:
		user, password, err := mqwire.ParseCredentials(request.fields())
		c.credentials = &auth.Credentials{User: user, Password: password, Given: user != "" || password != ""}
		h := request.Header
		h.Type, h.Flags = mqwire.TypeStatus, mqwire.FlagAccepted
		c.send(h, nil)
		return err
	case t == mqwire.TypeRequest:
		return c.request(request)
	case t == mqwire.TypeNotification:
		c.notified(request)
		return nil
	case t >= mqwire.TypeFirstXA && t <= mqwire.TypeLastXA:
		c.refuseXA(request)
		return nil
	case t >= mqwire.TypeConnect && t <= mqwire.TypeSubRequest:
		return c.dispatch(request)
	case t == mqwire.TypeStatus:
		return nil
	}
	return fmt.Errorf("%w: a segment of type %#x", mqwire.ErrMalformed, byte(request.Type))
}

// invocation is an MQI call, and its reply as that is put together.
type invocation struct {
	header mqwire.Header
	handle int32
	// completion is the request's field of that name, which only MQCLOSE uses.
	completion int32
	arguments  mqwire.Fields
	// results follow the reply's header. They start as the arguments, changed in place.
	results, data []byte
	warning       message.Reason
	// unanswered is set if the reply comes later, or never.
	unanswered bool
	// refused is set if the call did not fit in memory.
	refused error
}

func (c *conversation) dispatch(request *call) error {
	handle, arguments, err := mqwire.CutCall(request.fields())
	if err != nil {
		return err
	}
	in := invocation{header: request.Header, handle: handle, completion: request.fields().Int(4), arguments: arguments, results: arguments.Data}
	in.refused = request.refused
	err = c.invoke(&in)
	request.share.Release() // A client that has its reply must find the room free for its next put.
	if !in.unanswered {
		c.reply(&in, err)
	} else if err != nil && !c.withholds(err) {
		c.logRefusedCall(&in, err)
	}
	return nil
}

func (c *conversation) invoke(in *invocation) error {
	// A put has more to do about a refusal, as it may be one that gets no reply.
	if t := in.header.Type; in.refused != nil && t != mqwire.TypePut && t != mqwire.TypePut1 {
		return in.refused
	}
	if in.header.Type == mqwire.TypeConnect {
		return c.connect(in)
	}
	if c.conn == nil {
		return message.ReasonHconnError
	}
	switch in.header.Type {
	case mqwire.TypeDisconnect:
		return c.disconnectInOrder()
	case mqwire.TypeCommit:
		return c.commit()
	case mqwire.TypeBackout:
		return c.backout()
	case mqwire.TypeOpen:
		return c.openPlainly(in)
	case mqwire.TypeClose:
		return c.close(in)
	case mqwire.TypePut, mqwire.TypePut1:
		return c.put(in)
	case mqwire.TypeGet:
		return c.get(in)
	case mqwire.TypeInquire:
		return c.inquire(in)
	case mqwire.TypeStat:
		return c.stat(in)
	case mqwire.TypeSPI:
		return c.spi(in)
	case mqwire.TypeSubscribe:
		return c.subscribePlainly(in)
	default:
		return unsupported("this MQI call")
	}
}

func unsupported(what string) error {
	return message.Errorf(message.ReasonFunctionNotSupported, "%s is not supported", what)
}

func (c *conversation) reply(in *invocation, err error) {
	if c.withholds(err) {
		return
	}
	completion, reason := int32(mqwire.CompletionOK), in.warning
	if err != nil {
		completion, reason = mqwire.CompletionFailed, message.ReasonOf(err)
		c.logRefusedCall(in, err)
	} else if reason != message.ReasonNone {
		completion = mqwire.CompletionWarning
	}
	h := in.header
	h.Type = h.Type.Reply()
	var buffer [mqwire.CallHeaderBytes]byte
	start := mqwire.AppendReply(buffer[:0], h.Order, completion, int32(reason), in.handle, len(in.results)+len(in.data))
	c.write(func(dst []byte) []byte {
		return mqwire.AppendSegments(dst, h, int(c.terms.SegmentSize), start, in.results, in.data)
	})
}

// refuseXA answers XAER_RMERR. A transaction manager's first call is xa_open, so nothing has begun.
func (c *conversation) refuseXA(request *call) {
	const resourceManagerError = -3
	c.logRefusal("XA", "", "", unsupported("an XA transaction"))
	request.fields().SetInt(4, resourceManagerError)
	h := request.Header
	h.Type, h.Flags = h.Type.Reply(), mqwire.FlagsWhole
	c.send(h, request.body[:min(len(request.body), minSegmentBytes/2)])
}
