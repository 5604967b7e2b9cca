package store

// RouteID names a route in memory only. Zero is the empty route.
type RouteID uint32

// Routes holds each distinct route once. A route is a short, opaque text that
// says how an entry reached its queue, and so how it differs from its content.
type Routes struct {
	ids   map[string]RouteID
	slots []routeSlot
	free  []RouteID
}

type routeSlot struct {
	text string
	refs int
}

func newRoutes() Routes {
	return Routes{ids: map[string]RouteID{}, slots: make([]routeSlot, 1)}
}

// Add returns the id of a route. The caller holds one reference.
func (r *Routes) Add(text string) RouteID {
	if text == "" {
		return 0
	}
	id, known := r.ids[text]
	if !known {
		if last := len(r.free) - 1; last >= 0 {
			id, r.free = r.free[last], r.free[:last]
		} else {
			id, r.slots = RouteID(len(r.slots)), append(r.slots, routeSlot{})
		}
		r.ids[text], r.slots[id].text = id, text
	}
	r.retain(id)
	return id
}

// Text returns a route.
func (r *Routes) Text(id RouteID) string { return r.slots[id].text }

func (r *Routes) retain(id RouteID) {
	if id != 0 {
		r.slots[id].refs++
	}
}

// Release drops a reference.
func (r *Routes) Release(id RouteID) {
	if id == 0 {
		return
	}
	s := &r.slots[id]
	if s.refs--; s.refs == 0 {
		delete(r.ids, s.text)
		s.text = ""
		r.free = append(r.free, id)
	}
}
