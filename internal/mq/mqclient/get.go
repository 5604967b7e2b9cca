package mqclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// GetOptions shape a get.
type GetOptions struct {
	// Wait is how long to wait for a message. A negative one lasts as long as the context.
	Wait      time.Duration
	Syncpoint bool
	// BrowseFirst and BrowseNext leave the message on its queue.
	BrowseFirst, BrowseNext bool
	// MsgID, unless zero, selects the messages that have it.
	MsgID message.ID
}

func (o GetOptions) bits() int32 {
	return mqwire.FailIfQuiescing | mqwire.GetPropertiesInRFH2 | bitIf(o.Wait != 0, mqwire.GetWait) |
		bitIf(o.Syncpoint, mqwire.GetSyncpoint) | bitIf(!o.Syncpoint, mqwire.GetNoSyncpoint) |
		bitIf(o.BrowseFirst, mqwire.GetBrowseFirst) | bitIf(o.BrowseNext, mqwire.GetBrowseNext)
}

func millis(wait time.Duration) int32 { return int32(min(wait.Milliseconds(), math.MaxInt32)) }

// consumer is what a handle remembers of its gets.
type consumer struct {
	// selected is the MsgID of the selection in force, and selections counts those that were sent.
	selected   message.ID
	selections uint16
	// index is the last message's, and received its length until the next request has reported that.
	index, received int32
	// room is the buffer that MQGET offers.
	room  int32
	token [16]byte
}

// Token is the MsgToken of the message that Get last returned, or zero if the server gave none.
func (q *Queue) Token() [16]byte { return q.token }

// Get returns the next message, unconverted and with its properties in an RFH2, or
// ReasonNoMsgAvailable. A context that ends interrupts the wait and leaves the
// connection whole. A message that was on its way by then is returned all the same.
func (q *Queue) Get(ctx context.Context, o GetOptions) (*message.Message, error) {
	if err := q.begin(ctx); err != nil {
		return nil, err
	}
	defer q.conn.finish()
	if o.Wait < 0 {
		o.Wait = math.MaxInt64
	}
	get := q.getPlainly
	if q.conn.shared() {
		get = q.getByRequest
	}
	m, err := get(ctx, o)
	if o.Wait != 0 && ctx.Err() != nil && errors.Is(err, message.ReasonNoMsgAvailable) {
		return nil, ctx.Err()
	}
	return m, q.conn.explain(err, "get from", q.name)
}

// The request ids of a request that stands, and of one that the server confirms.
const standingRequest, confirmedRequest = 1, 3

// getByRequest asks for one message. A request that waits is answered only with a
// message, and is withdrawn by one that does not wait. That is confirmed after
// any message for either, so once it has been, nothing is on its way.
func (q *Queue) getByRequest(ctx context.Context, o GetOptions) (*message.Message, error) {
	if o.Wait != 0 {
		if err := q.request(o, true); err != nil {
			return nil, err
		}
		if a, err := q.awaitMessage(ctx, o.Wait); err != nil {
			return nil, err
		} else if a.msg != nil {
			return q.accept(a)
		}
	}
	if err := q.request(o, false); err != nil {
		return nil, err
	}
	var got arrival
	var reason message.Reason
	err := q.conn.receive(ctx, func(a arrival) (bool, error) {
		switch {
		case got.msg == nil && q.isOwn(a):
			got = a
		case a.Type != mqwire.TypeNotification:
			return false, unexpected(a.Header)
		case a.Request == confirmedRequest:
			reason = cmp.Or(reason, message.Reason(a.notice.Value))
			return true, nil
		default:
			reason = cmp.Or(reason, q.failureIn(a.notice))
		}
		return false, nil
	})
	// Outside syncpoint the message has left its queue, even if the connection then broke.
	if got.msg != nil {
		return q.accept(got)
	}
	return nil, cmp.Or[error](err, cmp.Or(reason, message.ReasonNoMsgAvailable))
}

func (q *Queue) request(o GetOptions, standing bool) error {
	c := q.conn
	h := c.header(mqwire.TypeRequest, mqwire.FlagsWhole)
	r := mqwire.Request{
		Handle: q.handle, Received: q.received, Wanted: 1, MaxLength: -1, Options: o.bits(), Flags: mqwire.RequestOfGet, LastIndex: c.lastIndex,
	}
	if o.BrowseFirst { // IBM's client sets both, as a request could bring more than one message.
		r.Options |= mqwire.GetBrowseNext
	}
	if q.received = 0; standing {
		h.Request, r.WaitMillis = standingRequest, millis(o.Wait)
	} else {
		h.Request, h.Flags, r.Flags = confirmedRequest, h.Flags|mqwire.FlagConfirm, r.Flags|mqwire.RequestAtOnce
	}
	if q.selections == 0 || q.selected != o.MsgID {
		q.selected, q.selections = o.MsgID, q.selections%math.MaxInt16+1
		r.SelectionIndex, r.Selection = q.selections, &mqwire.Selection{
			Match: mqwire.MatchMsgID | mqwire.MatchCorrelID, MsgID: o.MsgID,
			CCSID: int32(mqwire.ClientDialect.CCSID), Encoding: message.EncodingBigEndian,
		}
	}
	var buffer [112]byte
	return c.send(h, r.Append(buffer[:0], h.Order))
}

// awaitMessage returns no message if the wait ends, or the server has something to say against it.
func (q *Queue) awaitMessage(ctx context.Context, wait time.Duration) (arrival, error) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		select {
		case a, open := <-q.conn.arrivals:
			switch {
			case !open:
				return a, q.conn.Err()
			case q.isOwn(a):
				return a, nil
			case a.Type != mqwire.TypeNotification:
				return a, q.conn.fail(unexpected(a.Header))
			case q.failureIn(a.notice) != message.ReasonNone:
				return a, nil
			}
		case <-timer.C:
			return arrival{}, nil
		case <-ctx.Done():
			return arrival{}, nil
		}
	}
}

func (q *Queue) isOwn(a arrival) bool { return a.msg != nil && a.async.Handle == q.handle }

// failureIn returns the reason with which a notice ends a get, if it does.
func (q *Queue) failureIn(n mqwire.Notification) message.Reason {
	switch {
	case n.Code == mqwire.NotifyQuiescing:
		return message.ReasonQMgrQuiescing
	case n.Handle != q.handle:
	case n.Code == mqwire.NotifyStreamingFailure:
		return message.Reason(n.Value)
	case n.Code == mqwire.NotifyGetInhibited:
		return message.ReasonGetInhibited
	case n.Code == mqwire.NotifyTooLarge:
		return message.ReasonDataLengthError
	}
	return message.ReasonNone
}

func (q *Queue) accept(a arrival) (*message.Message, error) {
	q.index, q.conn.lastIndex, q.token = a.async.Index, a.async.GlobalIndex, a.async.Token
	q.received = int32(message.MQMDLength2 + len(a.msg.Body))
	if len(a.msg.Body) == a.async.TotalLength {
		return q.described(a.msg), nil
	}
	if a.async.Reason == message.ReasonTruncatedMsgFailed {
		return nil, message.ReasonDataLengthError
	}
	// A commit would now remove a message that nobody has seen whole.
	return nil, q.conn.fail(fmt.Errorf("only %d of a message's %d bytes came", len(a.msg.Body), a.async.TotalLength))
}

// described names the code page of a message that leaves it to its queue manager.
func (q *Queue) described(m *message.Message) *message.Message {
	m.CCSID = cmp.Or(m.CCSID, int32(q.conn.dialect.CCSID))
	return m
}

const (
	// Nothing can interrupt an MQGET, so a wait is made of short ones.
	waitSlice = 500 * time.Millisecond
	firstRoom = 64 << 10
)

// getPlainly is MQGET, for a channel with SHARECNV(0).
func (q *Queue) getPlainly(ctx context.Context, o GetOptions) (*message.Message, error) {
	c := q.conn
	q.room = cmp.Or(q.room, min(firstRoom, c.terms.MessageSize))
	for left := o.Wait; ; {
		c.call.Get(q.handle, o.bits(), millis(min(left, waitSlice)), q.room, o.MsgID)
		reply, err := c.exchange(ctx)
		if errors.Is(err, message.ReasonNoMsgAvailable) && left > waitSlice && ctx.Err() == nil {
			left -= waitSlice
			continue
		}
		if err != nil {
			return nil, err
		}
		md, length, data, err := reply.Got(c.dialect)
		switch {
		case err != nil:
			return nil, c.fail(err)
		case reply.Reason == message.ReasonTruncatedMsgFailed:
			if length <= int(q.room) || length > c.info.MaxMessageLength {
				return nil, message.ReasonDataLengthError
			}
			q.room = int32(length)
		case length < 0 || length > len(data):
			return nil, c.fail(fmt.Errorf("only %d of a message's %d bytes came", len(data), length))
		default:
			q.token = reply.GotToken(c.dialect)
			return q.described(&message.Message{Descriptor: md, Body: data[:length:length]}), nil
		}
	}
}
