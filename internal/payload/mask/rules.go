package mask

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// action is what becomes of a value. Of those that can be listed, the later reveal less.
type action uint8

const (
	remove action = iota
	keep
	hash
	blank
)

func (a action) String() string { return [...]string{"remove", "keep", "hash", "blank"}[a] }

// anyName stands for "*" in a path. It is not UTF-8, so no step that is written out equals it.
const anyName = "\xff"

// userFolder is a prefix that does not change which property a name means.
const userFolder = "usr"

type rule struct {
	path      []string
	wildcards int
	action    action
}

// leadsTo reports whether the path's first step matches a name. Only keep minds
// the letter case, so that "SSN" cannot slip past an exception for "ssn".
func (r rule) leadsTo(name string) bool {
	step := r.path[0]
	return step == anyName || step == name || r.action != keep && strings.EqualFold(step, name)
}

// past returns what is left of the rule after a name, if the name matches. For hash
// and blank a dotted name is also several steps, so that no spelling slips past them.
func (r rule) past(name string) (rests []rule) {
	if r.leadsTo(name) {
		rests = append(rests, rule{r.path[1:], r.wildcards, r.action})
	}
	if r.action == keep || !strings.Contains(name, ".") {
		return rests
	}
	for step := range strings.SplitSeq(name, ".") {
		if len(r.path) == 0 || !r.leadsTo(step) {
			return rests
		}
		r.path = r.path[1:]
	}
	return append(rests, r)
}

// respelt returns the rule for the same properties with the prefix "usr." added, or taken off.
func (r rule) respelt() rule {
	if len(r.path) > 1 && strings.EqualFold(r.path[0], userFolder) {
		r.path = r.path[1:]
	} else {
		r.path = append([]string{userFolder}, r.path...)
	}
	return r
}

var (
	// A step is "*" or a name with backslash escapes. Brackets after it are decoration.
	stepSyntax = regexp.MustCompile(`^(\*|(?:[^.*\[\]\\]|\\.)+)(?:\[\*?\])*(\.|$)`)
	escapes    = regexp.MustCompile(`\\(.)`)

	errListedTwice = errors.New("is in two lists; take it out of one")
	errNotAPath    = errors.New(`is not a path; write it like customer.id, items[].sku or prices.*, with \ before a dot, star or bracket in a name`)
)

func (m *Mask) add(entry string, how action) error {
	if n := len(descriptorPrefix); len(entry) >= n && strings.EqualFold(entry[:n], descriptorPrefix) {
		return m.addDescriptorField(entry[n:], how)
	}
	r := rule{action: how}
	for rest, more := strings.TrimPrefix(entry, "$."), true; more; {
		step := stepSyntax.FindStringSubmatch(rest)
		if step == nil {
			return errNotAPath
		}
		name := escapes.ReplaceAllString(step[1], "$1")
		if step[1] == "*" {
			name = anyName
			r.wildcards++
		}
		names := []string{name}
		if how != keep {
			names = strings.Split(name, ".")
		}
		r.path, rest, more = append(r.path, names...), rest[len(step[0]):], step[2] == "."
	}
	if slices.ContainsFunc(m.body.deeper, func(other rule) bool { return other.action != how && slices.Equal(other.path, r.path) }) {
		return errListedTwice
	}
	m.body.add(r)
	m.properties.add(r)
	if how != keep {
		m.properties.add(r.respelt())
	}
	return nil
}

// scope is the rules as they stand at one value.
type scope struct {
	action action
	// deeper are the rules for what is inside the value, with what is left of their paths.
	deeper []rule
}

// add keeps the rules in order. Of those that end at one value the last wins: the
// most exact, and then the strictest.
func (s *scope) add(r rule) {
	s.deeper = append(s.deeper, r)
	slices.SortFunc(s.deeper, func(a, b rule) int {
		return cmp.Or(cmp.Compare(b.wildcards, a.wildcards), cmp.Compare(a.action, b.action))
	})
}

// enter returns the scope of a member. Only keep is inherited, as the members'
// names may be data too.
func (s scope) enter(name string) (inner scope) {
	if s.action == keep {
		inner.action = keep
	}
	for _, r := range s.deeper {
		for _, rest := range r.past(name) {
			if len(rest.path) == 0 {
				inner.action = rest.action
			} else {
				inner.deeper = append(inner.deeper, rest)
			}
		}
	}
	return inner
}
