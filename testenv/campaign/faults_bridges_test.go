//go:build linux && amd64

package campaign

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http/httptrace"
	"os"
	"sync"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/relay"
)

// strikeRole strikes whichever bridge has a role when the time comes. The bridge must then return.
func strikeRole(role string, how func(*node) strike) func(*rig, *rand.Rand) strike {
	return func(r *rig, _ *rand.Rand) strike {
		return r.onHolder(role, func(old seat) strike {
			return how(old.node).proved(nil, func(ctx context.Context) error { return old.awaitReturn(ctx, old.epoch()) })
		})
	}
}

// unseat strikes the leader until another bridge has delivered. The old one must then learn of that.
func unseat(how func(*node) strike) func(*rig, *rand.Rand) strike {
	return func(r *rig, _ *rand.Rand) strike {
		return r.onHolder(apiclient.RoleLeader, func(old seat) strike {
			return how(old.node).proved(
				func(ctx context.Context) error { return r.awaitSuccessor(ctx, old) },
				func(ctx context.Context) error { return old.awaitReturn(ctx, old.epoch()+1) })
		})
	}
}

func (r *rig) onHolder(role string, aim func(seat) strike) strike {
	var (
		holder seat
		aimed  strike
	)
	return strike{
		victims: []string{"the " + role},
		harm: func(ctx context.Context) (err error) {
			if holder, err = r.seize(ctx, role); err != nil {
				return err
			}
			aimed = aim(holder)
			return aimed.harm(ctx)
		},
		heal: func(ctx context.Context) error {
			defer r.turns.end(holder.name)
			return aimed.heal(ctx)
		},
	}
}

// proved adds what must follow the harm and the healing. Either may be nil.
func (s strike) proved(bit, healed func(context.Context) error) strike {
	then := func(act, proof func(context.Context) error) func(context.Context) error {
		return func(ctx context.Context) error {
			if err := act(ctx); err != nil || proof == nil {
				return err
			}
			return proof(ctx)
		}
	}
	s.harm, s.heal = then(s.harm, bit), then(s.heal, healed)
	return s
}

func stopBridge(n *node) strike {
	return strike{harm: func(context.Context) error { return n.stop() }, heal: n.Restart}
}

func wipeBridge(n *node) strike {
	return strike{harm: func(context.Context) error { return n.wipe() }, heal: n.Restart}.proved(nil, func(ctx context.Context) error {
		return persist(ctx, func() error {
			if segments, _ := fs.Glob(os.DirFS(n.dataDir()), "journal/*.seg"); len(segments) == 0 { // the pattern is valid
				return fmt.Errorf("%s has rebuilt no segment", n.name)
			}
			return nil
		})
	})
}

func breakJournalLinks(state relay.State) func(*node) strike {
	return func(n *node) strike { return setLinks(n.name, state, n.journalLinks...) }
}

// flickerJournalLinks is too short for a failover, and leaves the leader an append in doubt.
func flickerJournalLinks(r *rig, dice *rand.Rand) strike {
	state := pick(dice, []relay.State{relay.Cut, relay.Stalled, relay.Deaf})
	return strikeRole(apiclient.RoleLeader, breakJournalLinks(state))(r, dice)
}

// fenced sends a deposed leader a put just before it is healed, and fails if that is acknowledged.
// The message is not persistent, as the history covers those that are.
func fenced(how func(*node) strike) func(*node) strike {
	return func(n *node) strike {
		s := how(n)
		var before *apiclient.Status
		return strike{
			harm: func(ctx context.Context) error {
				err := persist(ctx, func() (err error) {
					before, err = n.status(ctx)
					return err
				})
				return errors.Join(err, s.harm(ctx))
			},
			heal: func(ctx context.Context) error {
				var healErr error
				heal := sync.OnceFunc(func() { healErr = s.heal(ctx) })
				trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { heal() }}
				answer := n.probePut(httptrace.WithClientTrace(ctx, trace), message.NotPersistent, testenv.Patience)
				if heal(); answer != nil || healErr != nil {
					return healErr
				}
				return persist(ctx, func() error {
					after, err := n.status(ctx)
					if err == nil && after.Replication.Takeovers == before.Replication.Takeovers {
						return fmt.Errorf("%s acknowledged a put after it was deposed", n.name)
					}
					return err
				})
			},
		}
	}
}
