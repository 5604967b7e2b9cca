package mqcore

import (
	"slices"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Unget takes the handle's last get out of the unit of work, for a message that
// never reached its application. The message returns to its place, and its
// backout count stays as it was. It fails with NoMsgAvailable if that get is not
// in the unit of work, and with OptionsError if it has caused a report.
func (q *Queue) Unget() error { return q.unget(false) }

// UngetAsSeen is Unget for a message that may yet reach its application. Its backout
// count stays raised, so the next getter knows that it may be a repeat.
func (q *Queue) UngetAsSeen() error { return q.unget(true) }

func (q *Queue) unget(seen bool) error {
	return q.conn.finishing(func() error {
		m, u, local := q.conn.m, &q.conn.unit, q.destination.queue
		e, at := u.own.taken(local, q.lastRead), u.indexOfGet(local, q.lastRead)
		if at >= 0 {
			e = local.entries.Entry(q.lastRead)
		}
		switch {
		case e == nil:
			return message.Errorf(message.ReasonNoMsgAvailable, "the last get from %s is not in the unit of work", q.name)
		case e.Marks&markDelivery != 0:
			return message.Errorf(message.ReasonOptionsError, "the get from %s has caused a report; back out instead", q.name)
		case at < 0:
			u.own.giveBack(local, q.lastRead)
		default:
			if !seen {
				_ = m.recordDelivery(u, local.ref(e), e.Backouts-1) // On a full disk the count stays raised, which is safe.
			}
			u.commit.Removals, u.gets = slices.Delete(u.commit.Removals, at, at+1), slices.Delete(u.gets, at, at+1)
			local.entries.Unlock(q.lastRead)
		}
		u.counted--
		local.offerAgain(q.lastRead)
		m.purgeIfDeleted(local)
		return m.flushDeliveries(u)
	})
}

// indexOfGet returns where the unit lists the get of a committed entry, or -1.
func (u *unit) indexOfGet(q *queue, place store.Place) int {
	for i, removal := range slices.Backward(u.commit.Removals) {
		if u.gets[i] == q && removal.Place == place {
			return i
		}
	}
	return -1
}
