//go:build linux && amd64

package campaign

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/nats"
)

// theCluster is one victim, so it loses its quorum only when that is the fault.
const theCluster = "the NATS cluster"

// refusalTime is the most that a put may take with NATS down: thrice the leader's own limit, for a slow machine.
const refusalTime = 45 * time.Second

// serverChoice draws what it needs from the dice, and finds its server when the time comes.
type serverChoice func(*rig, *rand.Rand) func(context.Context) (*nats.Process, error)

func anyServer(r *rig, dice *rand.Rand) func(context.Context) (*nats.Process, error) {
	server := pick(dice, r.cluster.Servers)
	return func(context.Context) (*nats.Process, error) { return server, nil }
}

func streamLeader(r *rig, _ *rand.Rand) func(context.Context) (*nats.Process, error) {
	return func(ctx context.Context) (server *nats.Process, err error) {
		err = persist(ctx, func() error {
			server, err = r.cluster.Leader(ctx, jetstream.StreamName(qmgr))
			return err
		})
		return server, err
	}
}

// loseServer lasts until the other two servers have stored a put.
func loseServer(choose serverChoice, how func(string, process) strike) func(*rig, *rand.Rand) strike {
	return func(r *rig, dice *rand.Rand) strike {
		find := choose(r, dice)
		var lost strike
		return strike{
			victims: []string{theCluster},
			harm: func(ctx context.Context) error {
				server, err := find(ctx)
				if err != nil {
					return err
				}
				lost = how(server.Name, server)
				return lost.harm(ctx)
			},
			heal: func(ctx context.Context) error { return lost.heal(ctx) },
		}.proved(r.awaitStoredPut, r.awaitWholeCluster)
	}
}

// loseCluster lasts until the leader has refused a put, and ends when one is stored again.
func loseCluster(r *rig, _ *rand.Rand) strike {
	each := func(act func(*nats.Process) error) (err error) {
		for _, server := range r.cluster.Servers {
			err = errors.Join(err, act(server))
		}
		return err
	}
	s := r.onHolder(apiclient.RoleLeader, func(leader seat) strike {
		return strike{
			harm: func(context.Context) error { return each((*nats.Process).Kill) },
			heal: func(ctx context.Context) error {
				return each(func(server *nats.Process) error { return server.Restart(ctx) })
			},
		}.proved(leader.awaitRefusal, r.awaitStoredPut)
	})
	s.victims = append(s.victims, theCluster)
	return s.proved(nil, r.awaitWholeCluster)
}

func (r *rig) awaitWholeCluster(ctx context.Context) error {
	return persist(ctx, func() error { return r.cluster.Healthy(ctx) })
}

func (r *rig) awaitStoredPut(ctx context.Context) error {
	return persist(ctx, func() error {
		leader, err := r.find(ctx, apiclient.RoleLeader)
		if err != nil {
			return err
		}
		return leader.probePut(ctx, message.Persistent, putTime)
	})
}

// awaitRefusal demands that each put is answered with a reason, and in the end with a plain "failed".
// Until the leader has given up, the outcome is rightly unknown.
func (n *node) awaitRefusal(ctx context.Context) error {
	for deadline := time.Now().Add(refusalTime); time.Now().Before(deadline); {
		err := n.probePut(ctx, message.Persistent, refusalTime)
		refusal, answered := errors.AsType[*apiclient.Error](err)
		switch {
		case err == nil:
			return fmt.Errorf("%s acknowledged a put with all of NATS down", n.name)
		case !answered || refusal.Reason == 0 || refusal.Message == "":
			return fmt.Errorf("with all of NATS down, a put to %s got no reason: %w", n.name, err)
		case refusal.Outcome == apiclient.OutcomeFailed:
			_, err := probe(ctx, n.healthURL)
			return err
		}
	}
	return fmt.Errorf("%s left every put in doubt for %v", n.name, refusalTime)
}

// probePut sends one put, once, on a new connection. A refusal is an *apiclient.Error.
func (n *node) probePut(ctx context.Context, persistence int32, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	record := fmt.Appendf(nil, `{"headers":{"Persistence":%d},"body":"probe"}`, persistence)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.api.URL()+"/api/v1/queues/"+probeQueue+"/records", bytes.NewReader(record))
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	var body apiclient.ErrorBody
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil || body.Error == nil {
		return fmt.Errorf("%s answered %s, and gave no error", n.name, response.Status)
	}
	return body.Error
}
