package mqcore

import "mqbridge/internal/storage/store"

// ownPuts lets a unit of work get and browse what it has put. Puts have no place
// until their commit, so at the unit's first read after one it is listed here under
// a provisional place. A unit that only puts pays nothing for this.
//
// A put that is got stays in the unit, with its copy and its reports. The commit
// leaves it out of the journal, and removes it before anyone else can see it.
type ownPuts struct {
	// places runs parallel to the start of the unit's commit.Adds.
	places []store.Place
	// byQueue lists the puts. Those that the unit has got are locked there.
	byQueue map[*queue]*store.Queue
	// browsers holds the handles whose cursor, lock or marks may be on each put.
	browsers map[store.Place]map[*Queue]bool
	// announced counts the puts of which the connection's waiting handles have heard.
	announced int
}

// ownPutsOn returns the unit's puts to a queue, or nil if it has none.
func (u *unit) ownPutsOn(m *Manager, q *queue) *store.Queue {
	own := &u.own
	for i := len(own.places); i < len(u.puts); i++ {
		target, e := u.puts[i], u.commit.Adds[i].Entry
		e.Place = m.state.ProvisionalPlace(e.Place.Lane())
		if own.byQueue == nil {
			own.byQueue = map[*queue]*store.Queue{}
		}
		if own.byQueue[target] == nil {
			own.byQueue[target] = &store.Queue{}
		}
		own.byQueue[target].Insert(e)
		own.places = append(own.places, e.Place)
	}
	return own.byQueue[q]
}

func (o *ownPuts) take(q *queue, place store.Place) {
	o.byQueue[q].Lock(place)
	q.takenPuts++
}

func (o *ownPuts) giveBack(q *queue, place store.Place) {
	o.byQueue[q].Unlock(place)
	q.takenPuts--
}

// taken returns a put that the unit has got, or nil.
func (o *ownPuts) taken(q *queue, place store.Place) *store.Entry {
	if entries := o.byQueue[q]; entries != nil && entries.ReadyAt(place) == nil {
		return entries.Entry(place)
	}
	return nil
}

func (o *ownPuts) browsedBy(handle *Queue, place store.Place) {
	if o.browsers == nil {
		o.browsers = map[store.Place]map[*Queue]bool{}
	}
	if o.browsers[place] == nil {
		o.browsers[place] = map[*Queue]bool{}
	}
	o.browsers[place][handle] = true
}

// announcePuts signals the connection's own handles that wait on a queue to which it has just put.
func (c *Conn) announcePuts() {
	u := &c.unit
	for _, q := range u.puts[u.own.announced:] {
		if len(q.notified) == 0 {
			continue
		}
		for handle := range c.handles {
			if _, waits := q.notified[handle]; waits {
				signal(handle.wake)
				delete(q.notified, handle)
			}
		}
	}
	u.own.announced = len(u.puts)
}

// omitTakenPuts keeps the puts that the unit has got out of its commit's record.
func (u *unit) omitTakenPuts() {
	for i, place := range u.own.places {
		if u.own.taken(u.puts[i], place) != nil {
			u.commit.Adds[i].Persistent = false
		}
	}
}

// commitOwnPuts follows the write of a commit, in the same hold of the lock. It turns
// each get of an own put into an ordinary removal, and tells browsers the new places.
func (m *Manager) commitOwnPuts(u *unit) {
	var removal store.Commit
	for i, provisional := range u.own.places {
		q, e := u.puts[i], &u.commit.Adds[i].Entry
		if u.own.taken(q, provisional) != nil {
			q.takenPuts--
			removal.Removals, u.gets = append(removal.Removals, q.ref(e)), append(u.gets, q)
			continue
		}
		q.marks.renumber(provisional, e.Place)
		for handle := range u.own.browsers[provisional] {
			handle.renumber(provisional, e.Place)
		}
	}
	m.state.Apply(&removal, 0)
}

// backOutOwnPuts drops what refers to the puts of a unit that is being backed out.
func (u *unit) backOutOwnPuts() {
	for i, place := range u.own.places {
		q := u.puts[i]
		if u.own.taken(q, place) != nil {
			q.takenPuts--
		}
		q.marks.clear(place)
		if locker := q.locks[place]; locker != nil {
			locker.dropLock()
		}
	}
}
