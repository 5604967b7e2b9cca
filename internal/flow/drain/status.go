package drain

import (
	"fmt"
	"time"

	"mqbridge/sinks"
)

// State is what a sink is doing.
type State string

// The states of a sink.
const (
	// Running is delivering, or waiting for messages.
	Running State = "running"
	// Retrying is an outage, from which the sink recovers unaided.
	Retrying State = "retrying"
	// Blocked is stopped at a rejected message that cannot be dead-lettered.
	Blocked State = "blocked"
	// Halted is stopped because going on could lose or double messages.
	Halted State = "halted"
	// Paused is stopped by an operator.
	Paused State = "paused"
	// Unconfigured has left the configuration, and still keeps its messages queued.
	Unconfigured State = "unconfigured"
)

// Status is a sink's state in words for people and figures for programs.
type Status struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Queue string `json:"queue"`
	// From is the other queue manager that Queue is on, and its addresses.
	From  string `json:"from,omitempty"`
	State State  `json:"state"`
	// Since is when the sink entered State.
	Since time.Time `json:"since"`
	// Trouble says what is wrong and NextStep what to do. Both are blank when all is well.
	Trouble  string `json:"trouble,omitempty"`
	NextStep string `json:"nextStep,omitempty"`
	// AwaitsCutOver says that the trouble is ErrStateQueue.
	AwaitsCutOver bool `json:"-"`

	// Backlog is the messages not yet settled, and Oldest the earliest one's put time.
	Backlog int       `json:"backlog"`
	Oldest  time.Time `json:"oldest,omitzero"`

	// Delivered, DeadLettered and Skipped count from the sink's first start. They
	// include what the sink itself dead-lettered or discarded.
	Delivered    uint64 `json:"delivered"`
	DeadLettered uint64 `json:"deadLettered"`
	Skipped      uint64 `json:"skipped"`
	// Filtered counts messages that the selector or the sample left out, and
	// Overflowed those skipped to keep within MaxBacklog.
	Filtered   uint64 `json:"filtered"`
	Overflowed uint64 `json:"overflowed"`
	// Expired counts messages that expired before the sink took them,
	// NonPersistent arrivals that a restart would lose, and LostAtStop those it did.
	Expired       uint64 `json:"expired"`
	NonPersistent uint64 `json:"nonPersistent"`
	LostAtStop    uint64 `json:"lostAtStop"`
	// Errors counts the attempts that ended in a retry or a block, since the sink was last configured.
	Errors uint64 `json:"-"`
}

// slowCall is how long a destination may take before the status mentions it.
const slowCall = 5 * time.Second

// condition is the part of a Status that the loop reports.
type condition struct {
	state             State
	since             time.Time
	trouble, nextStep string
	awaitsCutOver     bool
	// calling is when the current call of the sink began, or zero.
	calling time.Time
	errors  uint64
}

// report sets the sink's condition, and says whether its state changed.
func (r *runner) report(state State, trouble, nextStep string) bool {
	return r.reportCondition(condition{state: state, trouble: trouble, nextStep: nextStep})
}

func (r *runner) reportCondition(c condition) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed := r.condition.state != c.state
	if changed {
		r.condition.state, r.condition.since = c.state, time.Now()
	}
	if c.state == Retrying || c.state == Blocked {
		r.condition.errors++
	}
	r.condition.trouble, r.condition.nextStep, r.condition.awaitsCutOver = c.trouble, c.nextStep, c.awaitsCutOver
	return changed
}

func (r *runner) reportCall(began time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.condition.calling = began
}

func (r *runner) currentCondition() condition {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.condition
}

func (r *runner) state() State { return r.currentCondition().state }

func (r *runner) status() Status {
	c := r.currentCondition()
	if waited := time.Since(c.calling); c.state == Running && !c.calling.IsZero() && waited > slowCall {
		c.trouble = fmt.Sprintf("the destination has not answered for %s", waited.Round(time.Second))
		c.nextStep = stepOutage
	}
	if sink, warns := r.spec.Sink.(sinks.Warner); warns && c.trouble == "" {
		if c.trouble = sink.Warning(); c.trouble != "" {
			c.nextStep = stepWarning
		}
	}
	if s := r.ledger.remote(); s != nil && c.trouble == "" {
		if c.trouble = s.view().warning; c.trouble != "" {
			c.nextStep = stepRepeats
		}
	}
	queued, p := r.queued(), r.ledger.current()
	return Status{
		Name: r.spec.Name, Kind: p.Kind, Queue: r.spec.Queue, From: r.spec.From.String(),
		State: c.state, Since: c.since, Trouble: c.trouble, NextStep: c.nextStep, AwaitsCutOver: c.awaitsCutOver,
		Backlog: queued.Backlog, Oldest: queued.OldestPut,
		Delivered: p.Delivered, DeadLettered: p.DeadLettered, Skipped: p.Skipped,
		Filtered: p.Filtered, Overflowed: queued.Overflowed,
		Expired: queued.Expired, NonPersistent: queued.NonPersistent, LostAtStop: queued.LostAtStop,
		Errors: c.errors,
	}
}

const (
	stepOutage  = "check the destination; messages stay queued, and delivery resumes unaided"
	stepWarning = "mend the cause; delivery goes on meanwhile, and the sink tries again unaided"
)

// command spells an operator's command for this sink.
func (r *runner) command(verb string) string {
	if r.spec.Kind == ChannelKind && verb == "resume" {
		return "START CHANNEL"
	}
	return fmt.Sprintf("`bridge sink %s %s`", verb, r.spec.Name)
}

func messages(n int) string {
	if n == 1 {
		return "1 message"
	}
	return fmt.Sprintf("%d messages", n)
}
