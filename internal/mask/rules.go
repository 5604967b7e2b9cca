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

// anyName stands for "*" in a path. A step that is written out is never empty.
const anyName = ""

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
		r.path, rest, more = append(r.path, name), rest[len(step[0]):], step[2] == "."
	}
	if slices.ContainsFunc(m.root.deeper, func(other rule) bool { return other.action != how && slices.Equal(other.path, r.path) }) {
		return errListedTwice
	}
	// Of the rules that end at one value the last wins: the most exact, and then the strictest.
	m.root.deeper = append(m.root.deeper, r)
	slices.SortFunc(m.root.deeper, func(a, b rule) int {
		return cmp.Or(cmp.Compare(b.wildcards, a.wildcards), cmp.Compare(a.action, b.action))
	})
	return nil
}

// scope is the rules as they stand at one value.
type scope struct {
	action action
	// deeper are the rules for what is inside the value, with what is left of their paths.
	deeper []rule
}

// enter returns the scope of a member. Only keep is inherited, as the members'
// names may be data too.
func (s scope) enter(name string) (inner scope) {
	if s.action == keep {
		inner.action = keep
	}
	for _, r := range s.deeper {
		switch {
		case !r.leadsTo(name):
		case len(r.path) == 1:
			inner.action = r.action
		default:
			r.path = r.path[1:]
			inner.deeper = append(inner.deeper, r)
		}
	}
	return inner
}
