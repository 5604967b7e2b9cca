package drain

import "bytes"

// Saved returns the state that a sink last saved, and whether it has a batch in
// doubt. It answers for a sink that is not running, too.
func (s *Set) Saved(name string) (state []byte, inDoubt bool) {
	r := s.find(name)
	if r == nil {
		return nil, false
	}
	p := r.ledger.current()
	return bytes.Clone(p.State), p.Token != ""
}
