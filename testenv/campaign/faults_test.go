//go:build linux && amd64

package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/relay"
)

// fault is a kind of harm.
type fault struct {
	name         string
	needsCluster bool
	// weight is its share of a plan, and longest bounds how long it is held once it has bitten.
	weight  int
	longest time.Duration
	// aim chooses a victim. It draws nothing later, so the seed alone decides the plan.
	aim func(*rig, *rand.Rand) strike
}

// strike is a fault with its victim.
type strike struct {
	// Each of the victims suffers one strike at a time. Those on different victims overlap.
	victims []string
	detail  string
	harm    func(context.Context) error
	heal    func(context.Context) error
}

// faults is in the order in which every plan starts. Those that wait out a lease come first, so
// that the rest fall within them. Kafka is slow to return, so in a short plan it dies early, but
// after its sink has felt the bridge's death.
var faults = []fault{
	{"leader killed", true, 5, time.Second, unseat(killBridge)},
	{"leader paused past its lease", true, 5, time.Second, unseat(fenced(pauseBridge))},
	{"NATS server killed", true, 2, time.Second, loseServer(anyServer, kill)},
	{"leader killed and wiped", true, 4, time.Second, unseat(wipeBridge)},
	{"leader cut off from NATS", true, 3, time.Second, unseat(fenced(breakJournalLinks(relay.Cut)))},
	{"standby killed", true, 3, 2 * time.Second, strikeRole(apiclient.RoleStandby, killBridge)},
	{"stream's leader frozen", true, 2, time.Second, loseServer(streamLeader, pause)},
	{"leader's links to NATS stalled", true, 3, time.Second, unseat(fenced(breakJournalLinks(relay.Stalled)))},
	{"leader's replies from NATS lost", true, 3, time.Second, unseat(fenced(breakJournalLinks(relay.Deaf)))},
	{"NATS server frozen", true, 2, 3 * time.Second, loseServer(anyServer, pause)},
	{"leader hands over", true, 5, time.Second, unseat(stopBridge)},
	{"standby killed and wiped", true, 3, time.Second, strikeRole(apiclient.RoleStandby, wipeBridge)},
	{"stream's leader killed", true, 2, time.Second, loseServer(streamLeader, kill)},
	{"leader's links to NATS flicker", true, 6, 2 * time.Second, flickerJournalLinks},
	{"all of NATS down", true, 1, time.Second, loseCluster},

	{"disk full", false, 5, time.Second, fillDisk},
	{"clock forward", false, 8, 2 * time.Second, jumpClock(+1)},
	{"bridge killed", false, 10, 200 * time.Millisecond, func(r *rig, d *rand.Rand) strike { return killBridge(pick(d, r.bridges)) }},
	{"sink's NATS killed", false, 4, time.Second, func(r *rig, _ *rand.Rand) strike { return kill("the sink's NATS", r.nats) }},
	{"Kafka killed", false, 1, time.Second, killKafka},
	{"client link cut", false, 9, 500 * time.Millisecond, breakLink(clientLinks, relay.Cut)},
	{"sink link cut", false, 10, time.Second, breakLink(sinkLinks, relay.Cut)},
	{"bridge paused", false, 8, 600 * time.Millisecond, func(r *rig, d *rand.Rand) strike { return pauseBridge(pick(d, r.bridges)) }},
	{"clock back", false, 8, 2 * time.Second, jumpClock(-1)},
	{"client replies lost", false, 12, 500 * time.Millisecond, breakLink(clientLinks, relay.Deaf)},
	{"sink replies lost", false, 13, time.Second, breakLink(sinkLinks, relay.Deaf)},
	{"client link stalled", false, 6, time.Second, breakLink(clientLinks, relay.Stalled)},
	{"sink link stalled", false, 6, 2 * time.Second, breakLink(sinkLinks, relay.Stalled)},
}

func pick[T any](dice *rand.Rand, from []T) T { return from[dice.IntN(len(from))] }

func kill(name string, p process) strike {
	return strike{victims: []string{name}, harm: func(context.Context) error { return p.Kill() }, heal: p.Restart}
}

func pause(name string, p process) strike {
	return strike{
		victims: []string{name},
		harm:    func(context.Context) error { return p.Freeze() },
		heal:    func(context.Context) error { return p.Thaw() },
	}
}

func killBridge(n *node) strike  { return kill(n.name, n) }
func pauseBridge(n *node) strike { return pause(n.name, n) }

const theBroker = "Kafka"

func killKafka(r *rig, _ *rand.Rand) strike {
	return strike{victims: []string{theBroker}, harm: func(context.Context) error { r.kafka.Kill(); return nil }, heal: r.kafka.Start}
}

func clientLinks(r *rig) map[string]*relay.Relay { return r.clientLinks }
func sinkLinks(r *rig) map[string]*relay.Relay   { return r.sinkLinks }

func breakLink(among func(*rig) map[string]*relay.Relay, state relay.State) func(*rig, *rand.Rand) strike {
	return func(r *rig, dice *rand.Rand) strike {
		links := among(r)
		name := pick(dice, slices.Sorted(maps.Keys(links)))
		return setLinks("the link to "+name, state, links[name])
	}
}

func setLinks(name string, state relay.State, links ...*relay.Relay) strike {
	set := func(state relay.State) func(context.Context) error {
		return func(context.Context) error {
			for _, link := range links {
				link.Set(state)
			}
			return nil
		}
	}
	return strike{victims: []string{name}, harm: set(state), heal: set(relay.Up)}
}

// jumps pass the sinks' timeouts, a file's age, Kafka's tolerance, midnight and a year.
var jumps = []time.Duration{30 * time.Second, 10 * time.Minute, 2 * time.Hour, 26 * time.Hour, 400 * 24 * time.Hour}

// jumpClock heals by the opposite jump.
func jumpClock(direction time.Duration) func(*rig, *rand.Rand) strike {
	return func(r *rig, dice *rand.Rand) strike {
		n, shift := pick(dice, r.bridges), direction*pick(dice, jumps)
		return strike{
			victims: []string{"the clock of " + n.name}, detail: shift.String(),
			harm: func(ctx context.Context) error { return n.shiftClock(ctx, shift) },
			heal: func(ctx context.Context) error { return n.shiftClock(ctx, 0) },
		}
	}
}

// fillDisk counts only once the bridge lacks space.
func fillDisk(r *rig, dice *rand.Rand) strike {
	n, slack := pick(dice, r.bridges), dice.Uint64N(256<<10)
	victims := []string{"the disk of " + n.name}
	if r.replicated {
		victims = append(victims, n.name) // or a wipe would empty the disk
	}
	return strike{
		victims: victims, detail: fmt.Sprint(slack, " bytes left"),
		harm: func(ctx context.Context) error {
			if err := persist(ctx, func() error { return n.disk.fill(slack) }); err != nil {
				return err
			}
			return persist(ctx, func() error { return r.exhaustJournal(ctx, n) })
		},
		heal: func(ctx context.Context) error {
			if err := n.disk.resize(roomyDisk); err != nil {
				return err
			}
			return persist(ctx, func() error {
				leader, err := r.find(ctx, apiclient.RoleLeader)
				if err != nil {
					return err
				}
				return leader.mqsc(ctx, "CLEAR QLOCAL("+ballastQueue+")")
			})
		},
	}
}

var lackOfSpace = regexp.MustCompile("disk is full|no space left")

// exhaustJournal uses up the space that a bridge's journal has allocated ahead, until it
// refuses a put or, as a standby, says that it has none. The queue's depth bounds the ballast.
func (r *rig) exhaustJournal(ctx context.Context, n *node) error {
	ballast := []*message.Record{{Message: *message.New(make([]byte, 2<<20))}}
	for {
		if status, err := n.status(ctx); err == nil && status.Replication != nil && lackOfSpace.MatchString(status.Replication.Trouble) {
			return nil
		}
		leader, err := r.find(ctx, apiclient.RoleLeader)
		if err != nil {
			return err
		}
		attempt, cancel := context.WithTimeout(ctx, putTime)
		_, err = leader.api.Put(attempt, ballastQueue, ballast, apiclient.PutOptions{})
		cancel()
		if leader.node == n && errors.Is(err, message.ReasonQSpaceNotAvailable) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
