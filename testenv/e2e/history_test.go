package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// outcome is what a writer learnt of a put.
type outcome int

const (
	acknowledged outcome = iota // must arrive once
	refused                     // must not arrive
	unknown                     // may arrive, but not twice
)

// history holds the outcome of every put, by writer and then in order.
type history [][]outcome

const bodyFormat = "writer %d message %d"

func body(writer, sequence int) string { return fmt.Sprintf(bodyFormat, writer, sequence) }

// check returns the first few ways in which the bodies that arrived somewhere
// break the promise: exactly once, and in each writer's order.
func (h history) check(arrived []string) error {
	var faults []error
	fault := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }
	seen := map[string]bool{}
	latest := make([]int, len(h))
	for _, text := range arrived {
		var writer, sequence int
		_, _ = fmt.Sscanf(text, bodyFormat, &writer, &sequence) // a failure shows in the comparison below
		switch {
		case text != body(writer, sequence) || writer < 0 || writer >= len(h) || sequence < 0 || sequence >= len(h[writer]):
			fault("never put: %q", text)
			continue
		case seen[text]:
			fault("doubled: %s", text)
		case h[writer][sequence] == refused:
			fault("refused, yet stored: %s", text)
		case sequence < latest[writer]:
			fault("out of order: %s", text)
		}
		seen[text] = true
		latest[writer] = max(latest[writer], sequence)
	}
	for writer, outcomes := range h {
		for sequence, result := range outcomes {
			if result == acknowledged && !seen[body(writer, sequence)] {
				fault("lost: %s", body(writer, sequence))
			}
		}
	}
	if len(faults) > 10 {
		faults = append(faults[:10], fmt.Errorf("and %d more", len(faults)-10))
	}
	return errors.Join(faults...)
}

func (h history) count(want outcome) (n int) {
	for _, result := range slices.Concat(h...) {
		if result == want {
			n++
		}
	}
	return n
}

// requireExactlyOnce checks each place against the history, and that the places
// agree on the puts whose outcome was unknown.
func (h history) requireExactlyOnce(t *testing.T, places map[string][]string) {
	t.Helper()
	t.Logf("%d puts acknowledged, %d refused, %d unknown", h.count(acknowledged), h.count(refused), h.count(unknown))
	holders := map[string][]string{}
	for place, arrived := range places {
		if err := h.check(arrived); err != nil {
			t.Fatalf("in %s:\n%v", place, err)
		}
		for _, text := range arrived {
			holders[text] = append(holders[text], place)
		}
	}
	for text, in := range holders {
		if len(in) != len(places) {
			t.Fatalf("%s is only in %q", text, in)
		}
	}
}

func TestCheckerCatchesPlantedFaults(t *testing.T) {
	h := history{{acknowledged, unknown, refused, acknowledged}, {acknowledged}}
	first, doubtful, turnedAway, last, other := body(0, 0), body(0, 1), body(0, 2), body(0, 3), body(1, 0)
	for _, c := range []struct {
		name    string
		arrived []string
		want    string
	}{
		{"all that was acknowledged", []string{first, other, last}, ""},
		{"and the unknown put", []string{other, first, doubtful, last}, ""},
		{"a loss", []string{first, other}, "lost: " + last},
		{"a duplicate", []string{first, other, last, other}, "doubled: " + other},
		{"a duplicate of the unknown put", []string{first, doubtful, doubtful, last, other}, "doubled: " + doubtful},
		{"a loss that a duplicate makes up for", []string{first, first, last}, "lost: " + other},
		{"a swap", []string{last, other, first}, "out of order: " + first},
		{"a refused put", []string{first, turnedAway, last, other}, "refused, yet stored"},
		{"a changed body", []string{first, last, other + "!"}, "never put"},
		{"a stranger", []string{first, last, other, body(2, 0)}, "never put"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := h.check(c.arrived)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
