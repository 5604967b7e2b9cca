package drain

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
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
		err := checkSpec(m, conn, spec, specs)
		// Without a claim the queue can be deleted, which the sink reports when it runs.
		if p, _ := storedProgress(m, spec.Name); spec.Managed && p.Unclaimed && errors.Is(err, message.ReasonUnknownObjectName) {
			continue
		}
		if err != nil {
			return &SpecError{spec.Name, err}
		}
	}
	_, err = guardForwarders(m, specs)
	return err
}

func checkSpec(m *mqcore.Manager, conn *mqcore.Conn, spec Spec, all []Spec) error {
	if err := CheckName(spec.Name); err != nil {
		return err
	}
	if spec.Sink == nil || spec.Queue == "" {
		return errors.New("it needs a queue and a destination")
	}
	if spec.MaxBacklog < 0 {
		return errors.New("maxBacklog is negative; give a number of messages, or leave it out")
	}
	if spec.BatchMessages < 0 {
		return errors.New("its batch size is negative; give a number of messages")
	}
	if err := spec.Filter.Validate(); err != nil {
		return err
	}
	if claim := claimOf(m, spec.Name); claim != nil && claim.Queue() != spec.place() && !spec.Managed {
		return fmt.Errorf("it has a place in %s and cannot move to %s; give it a new name, and then run `bridge sink remove %s`",
			claim.Queue(), spec.place(), spec.Name)
	}
	if spec.From != nil {
		if err := checkRemote(spec, all); err != nil {
			return err
		}
	} else if err := checkLocal(conn, spec.Queue); err != nil {
		return err
	}
	if spec.DeadLetterQueue == "" {
		return nil
	}
	if _, err := ReachOf(m, conn, spec.DeadLetterQueue); err != nil {
		return fmt.Errorf("deadLetterQueue: %w", withDefineHint(err, spec.DeadLetterQueue))
	}
	return checkDeadLetterRoute(m, conn, spec, all)
}

// checkLocal refuses an alias too. A sink's progress belongs to one queue, and
// would be left behind if the alias were pointed at another.
func checkLocal(conn *mqcore.Conn, name string) error {
	object, err := queueObject(conn, name)
	switch {
	case err != nil:
		return withDefineHint(err, name)
	case object.Type == mqcore.LocalQueue:
		return nil
	case object.Attributes["TARGTYPE"] == "TOPIC":
		return message.Errorf(message.ReasonQTypeError,
			"%s is an alias of a topic, which holds no messages; add a subscription with DEFINE SUB, and name its DEST", name)
	case object.Type == mqcore.AliasQueue:
		return message.Errorf(message.ReasonQTypeError,
			"%s is an alias, which may later point elsewhere; name the local queue itself, now %s", name, object.Attributes["TARGET"])
	}
	return message.Errorf(message.ReasonQTypeError, "%s is a %s, which holds no messages; name a local queue", name, object.Type)
}

func withDefineHint(err error, queue string) error {
	if errors.Is(err, message.ReasonUnknownObjectName) {
		return fmt.Errorf("%w; correct the name, or add DEFINE QLOCAL('%s') to a start-up script", err, queue)
	}
	return err
}

// checkDeadLetterRoute refuses a dead-letter queue from which a message could
// come back to the sink, or on which it could vanish.
func checkDeadLetterRoute(m *mqcore.Manager, conn *mqcore.Conn, spec Spec, all []Spec) error {
	seen := map[string]bool{"": true}
	var follow func(path []string) []string
	follow = func(path []string) []string {
		queue := path[len(path)-1]
		if queue == spec.place() {
			return path
		}
		if seen[queue] {
			return nil
		}
		seen[queue] = true
		for _, next := range onwardFrom(m, conn, queue, all) {
			if cycle := follow(append(path, next)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	if cycle := follow([]string{spec.place(), spec.DeadLetterQueue}); cycle != nil {
		return fmt.Errorf("its dead letters would come back to it (%s); choose another deadLetterQueue", strings.Join(cycle, " to "))
	}
	if reach, _ := ReachOf(m, conn, spec.DeadLetterQueue); reach.Topic != "" {
		return fmt.Errorf("deadLetterQueue %s is an alias of a topic, which discards what nobody subscribes to; name a queue", spec.DeadLetterQueue)
	}
	return nil
}

// onwardFrom returns the names that a message which is put to a name may go to next.
func onwardFrom(m *mqcore.Manager, conn *mqcore.Conn, name string, all []Spec) (onward []string) {
	if object, err := conn.Object(mqcore.LocalQueue, name); err == nil {
		onward = append(onward, object.Attributes["STREAMQ"])
		for _, spec := range all {
			if spec.place() == name {
				onward = append(onward, spec.DeadLetterQueue)
			}
		}
		return onward
	}
	reach, _ := ReachOf(m, conn, name) // A name that cannot take a message leads nowhere.
	if reach.Topic != "" {
		// What a subscriber cannot take may be dead-lettered.
		qmgr, _ := conn.Object(mqcore.QMgr, "")
		onward = append(onward, qmgr.Attributes["DEADQ"])
	}
	if len(reach.QMgrs) > 0 {
		// Any transmission queue may be the one, and only those with a sink lead on.
		for _, spec := range all {
			if object, _ := conn.Object(mqcore.LocalQueue, spec.place()); object.Attributes["USAGE"] == "XMITQ" {
				onward = append(onward, spec.Queue)
			}
		}
	}
	return append(onward, reach.Queues...)
}
