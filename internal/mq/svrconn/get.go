package svrconn

import (
	"bytes"
	"errors"
	"time"

	"mqbridge/internal/mq/mqwire"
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

const browseOptions = mqwire.GetBrowseFirst | mqwire.GetBrowseNext | mqwire.GetBrowseUnderCursor

// browses reports whether the call leaves every message on the queue.
func (w *wish) browses() bool { return w.has(browseOptions | mqwire.GetUnlock) }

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
	if w.has(mqwire.GetUnlock) {
		return unlock(o.queue)
	}
	// Conversion may make a message longer, and one that does not fit must stay on its
	// queue. So one that might not is converted before it is taken.
	var measured *message.Record
	surelyFits := c.room(w)/maxConversionGrowth - 1
	options.MaxLength = &surelyFits
	options.AcceptLonger = func(record *message.Record) bool {
		measured, g = record, present(&record.Message, w)
		return g.warning != message.ReasonTruncatedMsgFailed && len(g.Body) <= int(c.terms.MessageSize)
	}
	read := o.queue.Get
	if w.browses() {
		read = o.queue.Browse
	}
	record, err := read(c.ctx, options)
	if err != nil && !errors.Is(err, mqcore.ErrTooLong) {
		return got{}, err
	}
	if record != measured {
		g = present(&record.Message, w)
	}
	if err != nil && len(g.Body) > int(c.terms.MessageSize) {
		return got{}, message.Errorf(message.ReasonDataLengthError,
			"a message of %d bytes is over the %d that the channel agreed; raise MAXMSGL at both ends", g.length, c.terms.MessageSize)
	}
	g.token = o.queue.Token()
	return g, nil
}

// unlock is a get with MQGMO_UNLOCK, which returns no message.
func unlock(queue *mqcore.Queue) (got, error) {
	err := queue.Unlock()
	if errors.Is(err, mqcore.ErrNoMsgLocked) {
		return got{warning: message.ReasonOf(err)}, nil
	}
	return got{}, err
}

// maxConversionGrowth is how many times longer a message can be in another code page.
const maxConversionGrowth = 4

func (c *conversation) room(w *wish) int {
	if w.maxLength >= 0 {
		return int(min(w.maxLength, c.terms.MessageSize))
	}
	return int(c.terms.MessageSize)
}

// present converts and cuts a message as a client has asked.
func present(msg *message.Message, w *wish) (g got) {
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
		if !g.has(mqwire.GetUnlock) {
			m.AppendMQMD(g.results[:0], g.version, g.header.Order.Encoding())
		}
		g.gmo.SetGot(name, m.token, len(m.Body))
		length.SetInt(0, int32(m.length))
		g.data, g.warning = m.Body, m.warning
	}
	c.reply(&g.invocation, err)
	return true
}
