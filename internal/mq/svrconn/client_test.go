package svrconn

import (
	"bufio"
	"errors"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// client speaks the protocol by hand, so that it can do what IBM's clients never would.
type client struct {
	t      testing.TB
	conn   net.Conn
	reader *mqwire.Reader
	mqwire.Order
	// terms are what it offers, and after greet what was agreed.
	terms        mqwire.Terms
	channel      string
	conversation uint32
}

func newClient(t testing.TB, conn net.Conn) *client {
	_ = conn.SetDeadline(time.Now().Add(patience))
	return &client{
		t: t, conn: conn, reader: mqwire.NewReader(bufio.NewReaderSize(conn, 1<<10), maxSegmentBytes),
		Order: mqwire.BigEndian, channel: "C", conversation: firstConversation,
		terms: mqwire.Terms{
			Level: 17, Capabilities: mqwire.Capabilities{0x26, 0x51, 0x28},
			SegmentSize: 32748, MessageSize: 4 << 20, Heartbeat: 1, Conversations: 999_999,
		},
	}
}

func (c *client) fields(data []byte) mqwire.Fields { return mqwire.Fields{Data: data, Order: c.Order} }

func (c *client) header(kind mqwire.Type, flags byte) mqwire.Header {
	if c.terms.Conversations == 0 {
		return mqwire.Header{Form: mqwire.Plain, Order: c.Order, Type: kind, Flags: flags}
	}
	return mqwire.Header{Form: mqwire.Multiplexed, Conversation: c.conversation, Order: c.Order, Type: kind, Flags: flags}
}

// write ignores failure, which the next read shows.
func (c *client) write(data []byte) { _, _ = c.conn.Write(data) }

func (c *client) send(kind mqwire.Type, flags byte, body []byte) {
	c.write(append(c.header(kind, flags).Append(nil, len(body)), body...))
}

func (c *client) control(kind mqwire.Type, flags byte, body []byte) {
	h := mqwire.Header{Form: mqwire.Control, Order: c.Order, Type: kind, Flags: flags}
	c.write(append(h.Append(nil, len(body)), body...))
}

func (c *client) act(action int32, conversation uint32) {
	c.conversation = conversation
	c.control(mqwire.TypeSocketAction, mqwire.FlagsWhole, mqwire.SocketAction{Conversation: conversation, Action: action}.Append(nil, c.Order))
}

func (c *client) next() (mqwire.Header, []byte, error) {
	h, length, err := c.reader.Header()
	if err != nil {
		return h, nil, err
	}
	if h.Form == mqwire.Multiplexed && length%4 != 0 {
		c.t.Errorf("a segment of type %#x on a shared socket has a body of %d bytes, which is not a multiple of four", h.Type, length)
	}
	body, err := c.reader.AppendBody(nil, length)
	return h, body, err
}

func (c *client) expect(kind mqwire.Type) (mqwire.Header, mqwire.Fields) {
	c.t.Helper()
	h, body, err := c.next()
	if err != nil || h.Type != kind {
		c.t.Fatalf("got a segment of type %#x, want %#x: %v", h.Type, kind, err)
	}
	return h, mqwire.Fields{Data: body, Order: h.Order}
}

// skipTo reads up to a segment of the given type, and reports whether it came before the socket ended.
func (c *client) skipTo(kind mqwire.Type) bool {
	c.t.Helper()
	for {
		h, _, err := c.next()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			c.t.Fatal("the server neither answers nor hangs up")
		}
		if err != nil || h.Type == kind {
			return err == nil
		}
	}
}

func (c *client) awaitEnd() {
	c.t.Helper()
	c.skipTo(0)
}

// ping returns once the server has read all that was sent, or with false if it has hung up.
func (c *client) ping() bool {
	c.t.Helper()
	c.control(mqwire.TypeHeartbeat, mqwire.FlagConfirm, nil)
	return c.skipTo(mqwire.TypeHeartbeat)
}

func (c *client) structure(eyecatcher string, version int32, length int) mqwire.Fields {
	f := c.fields(make([]byte, length))
	f.SetText(0, 4, eyecatcher)
	f.SetInt(4, version)
	return f
}

func (c *client) offer() {
	id := c.structure("ID", 0, 240)
	id.SetBytes(4, c.terms.Level, c.terms.Capabilities[0])
	id.SetInt(12, c.terms.SegmentSize)
	id.SetInt(16, c.terms.MessageSize)
	id.SetText(24, 20, c.channel)
	id.SetBytes(44, c.terms.Capabilities[1])
	id.SetInt(96, c.terms.Heartbeat)
	id.SetInt(128, c.terms.Conversations)
	id.SetBytes(132, c.terms.Capabilities[2])
	h := mqwire.Header{Form: mqwire.Plain, Order: c.Order, Type: mqwire.TypeInitialData, Flags: mqwire.FlagsWhole | mqwire.FlagConfirm}
	c.write(append(h.Append(nil, len(id.Data)), id.Data...))
}

func (c *client) greet() *client {
	c.t.Helper()
	for {
		c.offer()
		h, answer := c.expect(mqwire.TypeInitialData)
		c.terms = must(mqwire.ParseInitialData(answer)).Terms()
		if c.reader.Limit = int(c.terms.SegmentSize); h.Flags&mqwire.FlagError == 0 {
			return c
		}
	}
}

func (c *client) sendPassword(password string) {
	caut := c.structure("CAUT", 1, 32)
	caut.SetInt(16, 3)
	caut.SetInt(20, int32(len(password)))
	c.send(mqwire.TypeCredentials, mqwire.FlagsWhole, append(caut.Data, "app"+password...))
}

func (c *client) connect(password string) reply {
	c.t.Helper()
	c.sendPassword(password)
	c.expect(mqwire.TypeStatus)
	return c.call(mqwire.TypeConnect, 0, make([]byte, 260))
}

func (c *client) login() *client {
	c.t.Helper()
	c.greet().connect("pw").want(message.ReasonNone)
	return c
}

type reply struct {
	t                  testing.TB
	completion, handle int32
	reason             message.Reason
	results            mqwire.Fields
}

func (r reply) want(reason message.Reason) reply {
	r.t.Helper()
	if r.reason != reason || (r.completion == mqwire.CompletionOK) != (reason == message.ReasonNone) {
		r.t.Fatalf("got completion %d and reason %d, want reason %d", r.completion, int32(r.reason), int32(reason))
	}
	return r
}

func (c *client) callBody(handle int32, arguments ...[]byte) []byte {
	return append(c.Append(nil, 0, 0, 0, handle), slices.Concat(arguments...)...)
}

func (c *client) segments(kind mqwire.Type, body []byte) []byte {
	return mqwire.AppendSegments(nil, c.header(kind, 0), int(c.terms.SegmentSize), body)
}

func (c *client) call(kind mqwire.Type, handle int32, arguments ...[]byte) reply {
	c.t.Helper()
	c.write(c.segments(kind, c.callBody(handle, arguments...)))
	return c.reply(kind)
}

func (c *client) reply(kind mqwire.Type) reply {
	c.t.Helper()
	h, f := c.expect(kind.Reply())
	for h.Flags&mqwire.FlagLast == 0 {
		var more mqwire.Fields
		h, more = c.expect(kind.Reply())
		f.Data = append(f.Data, more.Data...)
	}
	return reply{c.t, f.Int(4), f.Int(12), message.Reason(f.Int(8)), f.From(mqwire.CallHeaderBytes)}
}

func (c *client) queueDescriptor() []byte {
	od := c.structure("OD", 4, 400)
	od.SetInt(8, mqwire.ObjectQueue)
	od.SetText(12, 48, "Q")
	return od.Data
}

const openForAll = mqwire.OpenInputShared | mqwire.OpenOutput | mqwire.OpenBrowse | mqwire.OpenInquire

func (c *client) open() int32 {
	c.t.Helper()
	return c.call(mqwire.TypeOpen, 0, c.queueDescriptor(), c.Append(nil, openForAll)).want(message.ReasonNone).handle
}

func (c *client) descriptor() []byte { return message.NewText("").AppendMQMD(nil, 2, c.Encoding()) }

func (c *client) putArguments(options int32, body string) []byte {
	pmo := c.structure("PMO", 2, 152)
	pmo.SetInt(8, options)
	return slices.Concat(c.descriptor(), pmo.Data, c.Append(nil, int32(len(body))), []byte(body))
}

func (c *client) put(handle, options int32, body string) reply {
	c.t.Helper()
	return c.call(mqwire.TypePut, handle, c.putArguments(options, body))
}

func (c *client) getArguments(options, room int32) []byte {
	gmo := c.structure("GMO", 1, 72)
	gmo.SetInt(8, options)
	return slices.Concat(c.descriptor(), gmo.Data, c.Append(nil, room))
}

func (c *client) get(handle, options int32) string {
	c.t.Helper()
	arguments := c.getArguments(options, c.terms.MessageSize)
	results := c.call(mqwire.TypeGet, handle, arguments).want(message.ReasonNone).results
	return string(results.Bytes(len(arguments), int(results.Int(len(arguments)-4))))
}

// request asks for one message, having seen so many.
func (c *client) request(handle, options, flags, seen int32) []byte {
	return c.Append(nil, 1, handle, 0, 1, -1, options, -1, 0, flags, seen)
}

// spiArguments has a bare block that goes both ways, and then one that goes in.
func (c *client) spiArguments(verb int32, in ...[]byte) []byte {
	both := c.structure("SPxU", 1, spiBlockBytes)
	both.SetInt(8, spiBlockBytes)
	return slices.Concat(c.Append(nil, verb, 1, 4096), both.Data, c.structure("SPxI", 1, spiBlockBytes).Data, slices.Concat(in...))
}
