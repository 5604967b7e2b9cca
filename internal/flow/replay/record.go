package replay

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/archive/dmpmqmsg"
	"mqbridge/mqcore/message"
)

// unmarkedMask stands in for the mask's name in the identity of a masked record that has no mark.
const unmarkedMask = "unmarked"

// identity returns the id by which a record is replayed once. The copy of a replayed
// message has that of the record it came from, and a masked record one of its own.
func identity(r *message.Record) string {
	id := cmp.Or(r.ReplayOf, r.ID)
	if message.UnmaskedID(id) == id && isMasked(r) {
		return message.MaskedID(unmarkedMask, id)
	}
	return id
}

// seriesOf returns what the records from one source share, be it a start of a queue manager
// or an imported file, if their messages have been moved equally often. Equal records of one
// series are so many messages, and those of two series are the same ones. All ids of other
// forms have one source.
//
// It is the put time that shows a message from another start to be the same one.
// So for messages without one, all starts are one source.
func seriesOf(id string, moves int32, msg *message.Message) string {
	run, _, _ := split(id)
	if msg.PutTime.IsZero() && !strings.HasPrefix(run, dmpmqmsg.SeriesPrefix) {
		run = ""
	}
	if moves != 0 {
		run += "~" + strconv.Itoa(int(moves))
	}
	return run
}

// isMasked also knows a masked record from before there was a mark, by what a mask
// leaves: a put time without the application that every put names with it, and JSON
// in the mask's encoding. A record that is taken for one wrongly only needs a destination.
func isMasked(r *message.Record) bool {
	if r.Masked {
		return true
	}
	cleared := r.PutApplName == "" && !r.PutTime.IsZero() && (r.ReplyToQMgr == "" || r.ReplyToQ != "")
	rebuilt := r.CCSID == message.CCSIDUTF8 && r.Encoding == message.EncodingLittleEndian &&
		(r.Format == message.FormatString || r.Format == message.FormatNone)
	if !cleared || !rebuilt {
		return false
	}
	return len(r.Body) == 0 || (r.Body[0] == '{' || r.Body[0] == '[') && json.Valid(r.Body)
}

// restore returns the message to put for a record, and whether it has any life left.
func restore(r *message.Record, id string, now time.Time) (_ *message.Message, alive bool) {
	msg := r.Message
	alive = true
	if r.Original != nil {
		r.Original.Restore(&msg.Descriptor)
		msg.Expiry, alive = r.Original.ExpiryAt(now)
	}
	// That it was replayed outlasts a restart, so the message must too.
	msg.Persistence = message.Persistent
	// A MsgId of the queue manager's choosing could not be looked for later.
	if msg.MsgID.IsZero() {
		sum := sha256.Sum256([]byte(id))
		msg.MsgID = message.ID(sum[:])
	}
	return &msg, alive
}

// putLasting puts a restored message, as non-persistent where the queue is a temporary one.
func putLasting(msg *message.Message, put func() error) error {
	err := put()
	if err != nil && message.ReasonOf(err) == message.ReasonPersistentNotAllowed {
		msg.Persistence = message.NotPersistent
		return put()
	}
	return err
}
