package mqcore

import (
	"slices"

	"mqbridge/mqcore/message"
)

// Unget takes the handle's last get out of the unit of work, for a message that
// never reached its application. The message returns to its place, and its
// backout count stays as it was. It fails with NoMsgAvailable if that get is not
// in the unit of work, and with OptionsError if it has caused a report.
func (q *Queue) Unget() error {
	return q.conn.finishing(func() error {
		u, local := &q.conn.unit, q.destination.queue
		for i, removal := range slices.Backward(u.commit.Removals) {
			if u.gets[i] != local || removal.Place != q.lastRead {
				continue
			}
			if local.entries.Entry(removal.Place).Marks&markDelivery != 0 {
				return message.Errorf(message.ReasonOptionsError, "the get from %s has caused a report; back out instead", q.name)
			}
			u.commit.Removals, u.gets = slices.Delete(u.commit.Removals, i, i+1), slices.Delete(u.gets, i, i+1)
			u.counted--
			local.entries.Unlock(removal.Place)
			local.offerAgain(removal.Place)
			q.conn.m.purgeIfDeleted(local)
			return nil
		}
		return message.Errorf(message.ReasonNoMsgAvailable, "the last get from %s is not in the unit of work", q.name)
	})
}
