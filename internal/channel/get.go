package channel

import (
	"bytes"
	"context"
	"errors"
	"time"

	"mqbridge/internal/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// wish is what a client wants from a queue, by MQGET or by a request for messages.
type wish struct {
	mqwire.Selection
	options int32
	// maxLength is the most data that the client takes, or -1.
	maxLength int32
	// deadline is zero to wait for ever.
	deadline time.Time
}

func deadlineOf(options, waitMillis int32) time.Time {
	switch {
	case options&mqwire.GetWait == 0:
		return time.Now()
	case waitMillis < 0:
		return time.Time{}
	}
	return time.Now().Add(time.Duration(waitMillis) * time.Millisecond)
}

func (w *wish) has(bits int32) bool { return w.options&bits != 0 }

func (w *wish) browses() bool {
	return w.has(mqwire.GetBrowseFirst | mqwire.GetBrowseNext | mqwire.GetBrowseUnderCursor)
}

func (w *wish) expired() bool { return !w.deadline.IsZero() && !time.Now().Before(w.deadline) }

// got is a message as a client receives it.
type got struct {
	message.Message
	// length is that of the whole data, of which Body may be only the start.
	length  int
	token   [16]byte
	warning message.Reason
}

// fetch makes one attempt at a get or a browse.
func (c *conversation) fetch(o *object, w *wish) (g got, err error) {
	options, err := w.getOptions()
	if err != nil {
		return g, err
	}
	underCursor := w.has(mqwire.GetUnderCursor | mqwire.GetBrowseUnderCursor)
	if underCursor {
		if o.cursor == ([16]byte{}) {
			return g, message.ReasonNoMsgUnderCursor
		}
		options.MsgID, options.CorrelID, options.GroupID, options.MsgToken = message.ID{}, message.ID{}, message.ID{}, o.cursor
	}
	if w.has(mqwire.GetBrowseFirst | mqwire.GetBrowseUnderCursor) {
		o.queue.Rewind()
	}
	if !w.browses() {
		g, err = c.readFitting(o.queue, o.queue.Get, options, w)
	} else if g, err = c.readFitting(o.queue, o.queue.Browse, options, w); err == nil {
		o.cursor = g.token
	}
	if underCursor && errors.Is(err, message.ReasonNoMsgAvailable) {
		err = message.ReasonNoMsgUnderCursor
	}
	return g, err
}

type readFunc func(context.Context, mqcore.GetOptions) (*message.Record, error)

func (c *conversation) readFitting(queue *mqcore.Queue, read readFunc, options mqcore.GetOptions, w *wish) (g got, err error) {
	// What the client receives may be longer than what is stored, and a message that
	// does not fit must stay on its queue. One that might not is measured first.
	surelyFits := (c.room(w)-maxPropertyGrowth)/maxConversionGrowth - 1
	for {
		cautious := options
		cautious.MaxLength = &surelyFits
		record, err := read(c.ctx, cautious)
		measuring := errors.Is(err, mqcore.ErrTooLong)
		if err != nil && !measuring {
			return g, err
		}
		g = present(&record.Message, w)
		g.token = queue.Token()
		switch {
		case len(g.Body) > int(c.terms.MessageSize):
			return g, message.ReasonDataLengthError
		case !measuring || g.warning == message.ReasonTruncatedMsgFailed:
			return g, nil
		}
		exactly := options
		exactly.MsgToken = g.token
		if record, err = read(c.ctx, exactly); err == nil {
			g.BackoutCount = record.BackoutCount
		}
		if !errors.Is(err, message.ReasonNoMsgAvailable) {
			return g, err
		}
	}
}

// How much longer a message can become: by an RFH2 for its properties, and times
// its length in another code page.
const (
	maxPropertyGrowth   = 1 << 20
	maxConversionGrowth = 4
)

func (c *conversation) room(w *wish) int {
	if w.maxLength >= 0 {
		return int(min(w.maxLength, c.terms.MessageSize))
	}
	return int(c.terms.MessageSize)
}

func (w *wish) getOptions() (o mqcore.GetOptions, err error) {
	switch {
	case w.has(mqwire.GetLogicalOrder | mqwire.GetCompleteMessage | mqwire.GetAllMessagesAvailable | mqwire.GetAllSegmentsAvailable):
		return o, unsupported("getting whole groups or segmented messages")
	case w.has(mqwire.GetLock | mqwire.GetUnlock | mqwire.GetBrowseMarks):
		return o, unsupported("locking or marking browsed messages")
	case w.Match&(mqwire.MatchSeqNumber|mqwire.MatchOffset) != 0:
		return o, unsupported("matching by sequence number or offset")
	}
	o.Syncpoint, o.SyncpointIfPersistent = w.has(mqwire.GetSyncpoint), w.has(mqwire.GetSyncpointIfPersistent)
	matched := func(bit int32, id message.ID) message.ID {
		if w.Match&bit == 0 {
			return message.ID{}
		}
		return id
	}
	o.MsgID, o.CorrelID, o.GroupID = matched(mqwire.MatchMsgID, w.MsgID), matched(mqwire.MatchCorrelID, w.CorrelID), matched(mqwire.MatchGroupID, w.GroupID)
	if w.Match&mqwire.MatchToken != 0 {
		o.MsgToken = w.Token
	}
	return o, nil
}

// present returns a message in the form that a client has asked for.
func present(stored *message.Message, w *wish) (g got) {
	msg := stored.WithPropertiesInRFH2()
	if w.has(mqwire.GetNoProperties) {
		msg = stored.WithoutProperties()
	}
	if w.has(mqwire.GetConvert) {
		if converted, err := msg.Converted(w.CCSID, w.Encoding); err != nil {
			g.warning = message.ReasonOf(err)
		} else {
			msg = converted
		}
	}
	g.Message, g.length = *msg, len(msg.Body)
	if w.maxLength >= 0 && g.length > int(w.maxLength) {
		g.Body, g.warning = g.Body[:w.maxLength], message.ReasonTruncatedMsgFailed
		if w.has(mqwire.GetAcceptTruncated) {
			g.warning = message.ReasonTruncatedMsgAccepted
		}
	}
	return g
}

// waitingGet is an MQGET that has yet to be answered.
type waitingGet struct {
	invocation
	wish
	object  *object
	version int32
	gmo     mqwire.GetOptions
}

// get is MQGET: a descriptor, options and the length of the client's buffer.
func (c *conversation) get(in *invocation) error {
	o, err := c.queueOf(in.handle)
	if err != nil {
		return err
	}
	if c.waiting != nil {
		return message.ReasonCallInProgress
	}
	// The arguments must outlast the call's buffer.
	g := &waitingGet{invocation: *in, object: o}
	g.arguments.Data = bytes.Clone(in.arguments.Data)
	g.results = g.arguments.Data
	descriptor, version, rest, err := mqwire.CutDescriptor(g.arguments)
	if err != nil {
		return message.Errorf(message.ReasonMDError, "%w", err)
	}
	if g.gmo, rest, err = mqwire.CutGetOptions(rest); err != nil {
		return message.Errorf(message.ReasonGMOError, "%w", err)
	}
	options, waitMillis := g.gmo.Options()
	g.version = version
	g.wish = wish{g.gmo.Selection(&descriptor), options, max(rest.Int(0), 0), deadlineOf(options, waitMillis)}
	c.waiting, in.unanswered = g, true
	return nil
}

// answerGet replies to the waiting MQGET if it can, and reports whether it did.
func (c *conversation) answerGet(g *waitingGet) bool {
	g.object.queue.Notify(c.wake)
	m, err := c.fetch(g.object, &g.wish)
	if errors.Is(err, message.ReasonNoMsgAvailable) && !g.expired() {
		return false
	}
	length := mqwire.Fields{Data: g.results[len(g.results)-4:], Order: g.header.Order}
	if length.SetInt(0, 0); err == nil {
		name, _ := g.object.queue.Resolved()
		m.AppendMQMD(g.results[:0], g.version, g.header.Order.Encoding())
		g.gmo.SetGot(name, m.token, len(m.Body))
		length.SetInt(0, int32(m.length))
		g.data, g.warning = m.Body, m.warning
	}
	c.reply(&g.invocation, err)
	return true
}
