package mqcore

import (
	"time"

	"mqbridge/mqcore/message"
)

// GetOptions modify a get or a browse. The zero value takes the next message at
// once, outside the unit of work.
type GetOptions struct {
	// Syncpoint makes the get part of the connection's unit of work. It may then
	// take a message that the same unit has put.
	Syncpoint bool
	// SyncpointIfPersistent does so only if the message is persistent.
	SyncpointIfPersistent bool
	// Batch spares a get under syncpoint the wait for its delivery to be recorded.
	// The caller acts on no message until Conn.Commit or Conn.RecordDeliveries returns.
	Batch bool
	// Wait is how long to wait for a message.
	Wait time.Duration
	// MsgID and CorrelID, unless zero, select the messages that have them. The
	// first such search of a queue builds an index; none scans the queue.
	MsgID, CorrelID message.ID
	// GroupID, unless zero, selects the members of a group. It reads the messages
	// that the other options leave, until it finds one.
	GroupID message.ID
	// MsgToken, unless zero, selects the message that Queue.Token named.
	MsgToken [16]byte
	// UnderCursor selects the message that the handle last browsed, whatever the ids
	// and the token say. It never waits, and fails with NoMsgUnderCursor if that has gone.
	UnderCursor bool

	// Properties says in what form the message's properties are returned.
	Properties PropertyForm
	// MaxLength, if set, bounds the Body. A longer message is returned together with
	// ErrTooLong. It stays on the queue, and the browse cursor stays before it.
	MaxLength *int
	// AcceptLonger, if set, is shown each message that is over MaxLength, and returns
	// true to have it all the same. It may be shown one that another getter then takes.
	AcceptLonger func(*message.Record) bool

	// The rest are for Browse only.

	// First starts from the front of the queue.
	First bool
	// Lock hides the message from every other handle, and keeps it from expiring,
	// until this one gets it, browses again, calls Unlock or closes.
	Lock bool
	// Mark and Unmark set and clear marks on the message. A get clears them all.
	Mark, Unmark Marks
	// Unmarked skips the messages that this handle has marked and, if it is
	// cooperative, those with a cooperative mark.
	Unmarked bool
}

// ErrTooLong comes with a message that is over GetOptions.MaxLength.
var ErrTooLong = message.Errorf(message.ReasonTruncatedMsgFailed, "the message is longer than was asked for; ask again with more room")

func (o *GetOptions) fits(length int) bool { return o.MaxLength == nil || length <= *o.MaxLength }

func (o *GetOptions) accepts(record *message.Record) bool {
	return o.fits(len(record.Body)) || o.AcceptLonger != nil && o.AcceptLonger(record)
}

// markOption returns IBM's name for one of the options on marks that is set, if any is.
func (o *GetOptions) markOption() string {
	switch {
	case o.Mark&MarkCooperative != 0:
		return "MQGMO_MARK_BROWSE_CO_OP"
	case o.Unmark&MarkCooperative != 0:
		return "MQGMO_UNMARK_BROWSE_CO_OP"
	case o.Mark != 0:
		return "MQGMO_MARK_BROWSE_HANDLE"
	case o.Unmark != 0:
		return "MQGMO_UNMARK_BROWSE_HANDLE"
	case o.Unmarked:
		return "MQGMO_UNMARKED_BROWSE_MSG"
	}
	return ""
}

func optionsError(format string, arguments ...any) error {
	return message.Errorf(message.ReasonOptionsError, format, arguments...)
}

func (q *Queue) checkGetOptions(o *GetOptions) error {
	if err := q.usable(q.options.Input, message.ReasonNotOpenForInput, "input"); err != nil {
		return err
	}
	switch {
	case o.Lock:
		return optionsError("MQGMO_LOCK is only for a browse; add a browse option")
	case o.markOption() != "":
		return optionsError("%s is only for a browse; add a browse option", o.markOption())
	case o.UnderCursor:
		return q.usable(q.options.Browse, message.ReasonNotOpenForBrowse, "browsing, which MQGMO_MSG_UNDER_CURSOR needs")
	}
	return nil
}

func (q *Queue) checkBrowseOptions(o *GetOptions) error {
	if err := q.usable(q.options.Browse, message.ReasonNotOpenForBrowse, "browsing"); err != nil {
		return err
	}
	switch {
	case o.First && o.UnderCursor:
		return optionsError("MQGMO_BROWSE_FIRST is not valid with MQGMO_BROWSE_MSG_UNDER_CURSOR; choose one")
	case o.Lock && (o.Syncpoint || o.SyncpointIfPersistent):
		return optionsError("MQGMO_LOCK is not valid with MQGMO_SYNCPOINT or MQGMO_SYNCPOINT_IF_PERSISTENT; choose one")
	case o.Lock && o.markOption() != "":
		return optionsError("MQGMO_LOCK is not valid with %s; choose one", o.markOption())
	case o.Unmark != 0 && (o.Unmarked || o.Mark&(o.Unmark|MarkCooperative) != 0):
		unmark := GetOptions{Unmark: o.Unmark}
		other := GetOptions{Mark: o.Mark, Unmarked: o.Unmarked}
		return optionsError("%s is not valid with %s; choose one", unmark.markOption(), other.markOption())
	case (o.Mark|o.Unmark)&MarkCooperative != 0 && !q.options.Cooperative:
		return optionsError("%s needs a handle that was opened with MQOO_CO_OP, and that on %s was not", o.markOption(), q.name)
	}
	return nil
}
