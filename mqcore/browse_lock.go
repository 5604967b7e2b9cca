package mqcore

import (
	"strings"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// ErrNoMsgLocked is Unlock's answer on a handle that holds no lock. In the MQI it is a warning.
var ErrNoMsgLocked = message.Errorf(message.ReasonNoMsgLocked, "MQGMO_UNLOCK found no message locked by this handle")

// Unlock releases the message that a Browse with GetOptions.Lock has locked.
func (q *Queue) Unlock() error {
	if err := q.usable(true, 0, ""); err != nil {
		return err
	}
	return q.conn.finishing(func() error {
		if q.cursor.locked == 0 {
			return ErrNoMsgLocked
		}
		q.unlock()
		return nil
	})
}

// checkLockable refuses a lock where a sink drains. A sink takes messages strictly
// in order, so it could only ignore the lock or stall behind it.
func (q *queue) checkLockable() error {
	if len(q.claims) == 0 {
		return nil
	}
	return message.Errorf(message.ReasonObjectInUse, "%s is drained by sink %s; browse it without MQGMO_LOCK",
		q.name, strings.Join(q.claimNames(), " and "))
}

// setLock leaves the handle with a lock on one entry, or on none.
func (q *Queue) setLock(place store.Place, lock bool) {
	if lock && q.cursor.locked == place {
		return
	}
	q.unlock()
	if !lock {
		return
	}
	local := q.destination.queue
	if local.locks == nil {
		local.locks = map[store.Place]*Queue{}
	}
	local.locks[place], q.cursor.locked = q, place
}

func (q *Queue) unlock() {
	if place := q.cursor.locked; place != 0 {
		q.dropLock()
		q.destination.queue.offerAgain(place)
	}
}

// dropLock is unlock for an entry that does not become available by it.
func (q *Queue) dropLock() {
	delete(q.destination.queue.locks, q.cursor.locked)
	q.cursor.locked = 0
}
