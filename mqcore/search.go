package mqcore

import (
	"encoding/binary"

	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// A token is the run and then the place, as another run may use a place again.
const tokenRunBytes = len(store.Run{})

// match is what one get or browse asks for. A zero field asks for anything.
type match struct {
	msgID, correlID, groupID message.ID
	token                    [16]byte
}

func (w *match) selects(r *message.Record) bool {
	return (w.msgID.IsZero() || w.msgID == r.MsgID) && (w.correlID.IsZero() || w.correlID == r.CorrelID) &&
		(w.groupID.IsZero() || w.groupID == r.GroupID)
}

// search reads the first selected message at or after a place, or returns nil.
// It lets go of the lock, so the message may be gone by the time it returns.
func (q *Queue) search(from store.Place, wanted match) (*message.Record, store.Place, error) {
	m, local, s := q.conn.m, q.destination.queue, q.sieve
	for m.stopped == nil {
		var e *store.Entry
		if s != nil {
			e = s.next(m, local, from, &wanted)
		} else if e = m.candidate(local, from, &wanted); e != nil {
			from = e.Place + 1
		}
		if e == nil {
			break
		}
		located, now := m.locate(e), m.now()
		if err := q.admit(located.size()); err != nil {
			if s != nil {
				s.reconsider(located.Place)
			}
			return nil, 0, err
		}
		var record *message.Record
		var selected bool
		err := m.reading(func() (err error) {
			record, err = m.readRecord(local.name, &located, now)
			selected = err == nil && wanted.selects(record) && (s == nil || s.selector.Matches(record))
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		if selected {
			if s != nil {
				s.reconsider(located.Place) // The caller may leave it on the queue.
			}
			return record, located.Place, nil
		}
	}
	return nil, 0, m.stopped
}

// candidate returns the first entry at or after a place that a reader may have,
// and whose place and hashes fit what is wanted.
func (m *Manager) candidate(q *queue, from store.Place, wanted *match) *store.Entry {
	msgHash, correlHash := store.HashID(&wanted.msgID), store.HashID(&wanted.correlID)
	for {
		var e *store.Entry
		switch {
		case wanted.token != [16]byte{}:
			place := store.Place(binary.BigEndian.Uint64(wanted.token[tokenRunBytes:]))
			if store.Run(wanted.token[:tokenRunBytes]) == m.run && place >= from && place.Lane() < store.Lanes {
				e = q.ready(place)
			}
		case msgHash != 0:
			e = q.entries.FirstWithID(store.MsgID, msgHash, from)
		case correlHash != 0:
			e = q.entries.FirstWithID(store.CorrelID, correlHash, from)
		default:
			e = q.entries.First(from)
		}
		switch {
		case e == nil:
			return nil
		case e.Place.Seq() > m.visible:
			from = store.LaneStart(e.Place.Lane() + 1)
		case correlHash != 0 && e.Hashes[store.CorrelID] != correlHash, m.hasExpired(e):
			from = e.Place + 1
		default:
			return e
		}
	}
}
