//go:build linux && amd64

package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"
)

// fault is a kind of harm.
type fault struct {
	name string
	// weight is its share of a plan, and longest bounds how long it is held.
	weight  int
	longest time.Duration
	// aim chooses a victim. It draws nothing later, so the seed alone decides the plan.
	aim func(*rig, *rand.Rand) strike
}

// strike is a fault with its victim.
type strike struct {
	// victim suffers one strike at a time. Those on different victims overlap.
	victim string
	detail string
	harm   func(context.Context) error
	heal   func(context.Context) error
}

// faults is in the order in which every plan starts. Kafka is slow to return, so in a
// short plan it dies early, but after its sink has felt the bridge's death.
var faults = []fault{
	{"disk full", 5, time.Second, fillDisk},
	{"clock forward", 8, 2 * time.Second, jumpClock(+1)},
	{"bridge killed", 10, 200 * time.Millisecond, func(r *rig, d *rand.Rand) strike { return kill(pick(d, r.bridges).daemon) }},
	{"NATS killed", 4, time.Second, func(r *rig, d *rand.Rand) strike { return kill(pick(d, r.nats)) }},
	{"Kafka killed", 1, time.Second, killKafka},
	{"client link cut", 9, 500 * time.Millisecond, breakLink(clientLinks, linkCut)},
	{"sink link cut", 10, time.Second, breakLink(sinkLinks, linkCut)},
	{"bridge paused", 8, 600 * time.Millisecond, func(r *rig, d *rand.Rand) strike { return pause(pick(d, r.bridges).daemon) }},
	{"clock back", 8, 2 * time.Second, jumpClock(-1)},
	{"client replies lost", 12, 500 * time.Millisecond, breakLink(clientLinks, linkDeaf)},
	{"sink replies lost", 13, time.Second, breakLink(sinkLinks, linkDeaf)},
	{"client link stalled", 6, time.Second, breakLink(clientLinks, linkStalled)},
	{"sink link stalled", 6, 2 * time.Second, breakLink(sinkLinks, linkStalled)},
}

func pick[T any](dice *rand.Rand, from []T) T { return from[dice.IntN(len(from))] }

func kill(d *daemon) strike {
	return strike{victim: d.name, harm: func(context.Context) error { return d.kill() }, heal: d.start}
}

func pause(d *daemon) strike {
	return strike{
		victim: d.name,
		harm:   func(context.Context) error { return d.signal(syscall.SIGSTOP) },
		heal:   func(context.Context) error { return d.signal(syscall.SIGCONT) },
	}
}

func killKafka(r *rig, _ *rand.Rand) strike {
	return strike{victim: "Kafka", harm: func(context.Context) error { r.kafka.Kill(); return nil }, heal: r.kafka.Start}
}

func clientLinks(r *rig) map[string]*relay { return r.clientLinks }
func sinkLinks(r *rig) map[string]*relay   { return r.sinkLinks }

func breakLink(among func(*rig) map[string]*relay, state linkState) func(*rig, *rand.Rand) strike {
	return func(r *rig, dice *rand.Rand) strike {
		links := among(r)
		name := pick(dice, slices.Sorted(maps.Keys(links)))
		return strike{
			victim: "the link to " + name,
			harm:   func(context.Context) error { links[name].set(state); return nil },
			heal:   func(context.Context) error { links[name].set(linkUp); return nil },
		}
	}
}

// jumps pass the sinks' timeouts, a file's age, Kafka's tolerance, midnight and a year.
var jumps = []time.Duration{30 * time.Second, 10 * time.Minute, 2 * time.Hour, 26 * time.Hour, 400 * 24 * time.Hour}

// jumpClock heals by the opposite jump.
func jumpClock(direction time.Duration) func(*rig, *rand.Rand) strike {
	return func(r *rig, dice *rand.Rand) strike {
		n, shift := pick(dice, r.bridges), direction*pick(dice, jumps)
		return strike{
			victim: "the clock of " + n.name, detail: shift.String(),
			harm: func(ctx context.Context) error { return n.shiftClock(ctx, shift) },
			heal: func(ctx context.Context) error { return n.shiftClock(ctx, 0) },
		}
	}
}

// fillDisk counts only once the bridge refuses a put for want of space.
func fillDisk(r *rig, dice *rand.Rand) strike {
	n, slack := pick(dice, r.bridges), dice.Uint64N(256<<10)
	return strike{
		victim: "the disk of " + n.name, detail: fmt.Sprint(slack, " bytes left"),
		harm: func(ctx context.Context) error {
			return persist(ctx, func() error { return errors.Join(n.disk.fill(slack), n.exhaustJournal(ctx)) })
		},
		heal: func(ctx context.Context) error {
			if err := n.disk.resize(roomyDisk); err != nil {
				return err
			}
			return persist(ctx, func() error { return n.mqsc(ctx, "CLEAR QLOCAL("+ballastQueue+")") })
		},
	}
}
