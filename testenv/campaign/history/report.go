package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Kind is a kind of violation.
type Kind string

// The kinds of violation.
const (
	Missing      Kind = "missing"        // an acknowledged message is not there
	Resurrected  Kind = "backed out"     // a backed-out or refused message is there
	Duplicate    Kind = "duplicate"      // a message is there twice, and may not be
	Partial      Kind = "partial unit"   // a unit of work took effect in part
	Disagreement Kind = "disagreement"   // a unit of unknown outcome is in some places only
	GotTwice     Kind = "got twice"      // two committed gets returned one message
	StillQueued  Kind = "got but queued" // a committed get left its message on the queue
	Disorder     Kind = "disorder"       // a client's messages changed places
	Changed      Kind = "changed"        // a body, MsgId or CorrelId is not as it was put
	Foreign      Kind = "foreign"        // nobody put the message, or it belongs elsewhere
)

const examplesPerKind = 10

// Violation is one broken promise.
type Violation struct {
	Kind Kind
	// Where is the name of a destination or a client.
	Where, Detail string
}

// Report is the verdict on a history.
type Report struct {
	Totals
	// Held counts each destination's distinct messages, and Repeats its allowed duplicates.
	Held, Repeats map[string]int
	// Counts has every violation, and Examples the first few of each kind.
	Counts   map[Kind]int
	Examples []Violation
}

func (r *Report) add(kind Kind, where, format string, args ...any) {
	if r.Counts == nil {
		r.Counts = map[Kind]int{}
	}
	if r.Counts[kind]++; r.Counts[kind] <= examplesPerKind {
		r.Examples = append(r.Examples, Violation{kind, where, fmt.Sprintf(format, args...)})
	}
}

// Err lists the violations, and is nil if there is none.
func (r *Report) Err() error {
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(r.Counts)) {
		lines = append(lines, fmt.Sprintf("%s: %d", kind, r.Counts[kind]))
		for _, v := range r.Examples {
			if v.Kind == kind {
				lines = append(lines, fmt.Sprintf("  %s: %s", v.Where, v.Detail))
			}
		}
	}
	if lines == nil {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}
