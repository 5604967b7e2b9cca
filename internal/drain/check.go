package drain

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mqbridge/mqcore"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,47}$`)

// CheckName refuses a sink name that could not stand in a path, a URL or a command.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot name a sink: use up to 48 letters, digits, dots, hyphens and underscores, starting with a letter or digit", name)
	}
	return nil
}

// SpecError is a fault in the spec that has Name.
type SpecError struct {
	Name string
	Err  error
}

func (e *SpecError) Error() string { return fmt.Sprintf("sink %s: %v", e.Name, e.Err) }

func (e *SpecError) Unwrap() error { return e.Err }

// Check returns a *SpecError for the first spec that Start would refuse. It changes nothing.
func Check(m *mqcore.Manager, specs []Spec) error {
	conn, err := connect(m)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it only reads
	for i, spec := range specs {
		if slices.ContainsFunc(specs[:i], func(s Spec) bool { return s.Name == spec.Name }) {
			return &SpecError{spec.Name, errors.New("two sinks have this name; rename one")}
		}
		if err := checkSpec(m, conn, spec, specs); err != nil {
			return &SpecError{spec.Name, err}
		}
	}
	return nil
}

func checkSpec(m *mqcore.Manager, conn *mqcore.Conn, spec Spec, all []Spec) error {
	if err := CheckName(spec.Name); err != nil {
		return err
	}
	if spec.Sink == nil || spec.Queue == "" {
		return errors.New("it needs a queue and a destination")
	}
	for _, claim := range m.Claims() {
		if claim.Name() == spec.Name && claim.Queue() != spec.Queue {
			return fmt.Errorf("it has a place in %s and cannot move to %s; give it a new name, and then run `bridge sink remove %s`",
				claim.Queue(), spec.Queue, spec.Name)
		}
	}
	for _, queue := range []string{spec.Queue, spec.DeadLetterQueue} {
		if queue == "" {
			continue
		}
		if _, err := conn.Object(mqcore.LocalQueue, queue); err != nil {
			return fmt.Errorf("%w; correct the name, or add DEFINE QLOCAL('%s') to a start-up script", err, queue)
		}
	}
	return checkCycle(conn, spec, all)
}

// checkCycle refuses a dead-letter queue from which a message could come back
// to the sink, through STREAMQ or through other sinks' dead letters.
func checkCycle(conn *mqcore.Conn, spec Spec, all []Spec) error {
	seen := map[string]bool{"": true}
	var follow func(path []string) []string
	follow = func(path []string) []string {
		queue := path[len(path)-1]
		if queue == spec.Queue {
			return path
		}
		if seen[queue] {
			return nil
		}
		seen[queue] = true
		var onward []string
		if object, err := conn.Object(mqcore.LocalQueue, queue); err == nil {
			onward = append(onward, object.Attributes["STREAMQ"])
		}
		for _, other := range all {
			if other.Queue == queue {
				onward = append(onward, other.DeadLetterQueue)
			}
		}
		for _, next := range onward {
			if cycle := follow(append(path, next)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	if cycle := follow([]string{spec.Queue, spec.DeadLetterQueue}); cycle != nil {
		return fmt.Errorf("its dead letters would come back to it (%s); choose another deadLetterQueue", strings.Join(cycle, " to "))
	}
	return nil
}
