//go:build linux && amd64

package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mqbridge/internal/api/apiclient"
)

// closeBehind is the lag, in bytes, of a standby that has caught up with a busy leader.
const closeBehind = 1 << 20

// seat is a bridge, and what it said of itself.
type seat struct {
	*node
	*apiclient.Status
}

func (s seat) epoch() uint64 {
	if s.Replication == nil {
		return 0
	}
	return s.Replication.Epoch
}

// role is blank for a bridge that has taken over but does not serve yet. A lone bridge leads.
func (s seat) role() string {
	switch {
	case s.Replication != nil && s.Replication.Role == apiclient.RoleStandby:
		return apiclient.RoleStandby
	case len(s.Sinks) > 0:
		return apiclient.RoleLeader
	}
	return ""
}

// holders returns the bridges that have a role. A leader that does not know of a later epoch is left out.
func (r *rig) holders(ctx context.Context, role string) (seats []seat, err error) {
	var latest uint64
	others := []error{fmt.Errorf("no bridge is a %s", role)}
	for _, n := range r.bridges {
		status, err := n.status(ctx)
		if err != nil {
			others = append(others, err)
			continue
		}
		s := seat{n, status}
		if latest = max(latest, s.epoch()); s.role() == role {
			seats = append(seats, s)
		}
		others = append(others, fmt.Errorf("%s says %+v", n.name, status.Replication))
	}
	seats = slices.DeleteFunc(seats, func(s seat) bool { return role == apiclient.RoleLeader && s.epoch() < latest })
	if len(seats) == 0 {
		return nil, errors.Join(others...)
	}
	return seats, nil
}

func (r *rig) find(ctx context.Context, role string) (seat, error) {
	seats, err := r.holders(ctx, role)
	if err != nil {
		return seat{}, err
	}
	return seats[0], nil
}

func (r *rig) awaitLeader(ctx context.Context) (leader seat, err error) {
	err = persist(ctx, func() error {
		leader, err = r.find(ctx, apiclient.RoleLeader)
		return err
	})
	return leader, err
}

// seize takes the turn of a bridge that has a role. The caller ends it.
func (r *rig) seize(ctx context.Context, role string) (seized seat, err error) {
	err = persist(ctx, func() error {
		seats, err := r.holders(ctx, role)
		if err != nil {
			return err
		}
		for _, seized = range seats {
			select {
			case r.turns.of(seized.name) <- struct{}{}:
				// Another fault may have come and gone since it was asked.
				if seized.Status, err = seized.status(ctx); err == nil && seized.role() == role {
					return nil
				}
				r.turns.end(seized.name)
			default:
			}
		}
		return fmt.Errorf("each %s is suffering another fault", role)
	})
	return seized, err
}

// awaitSuccessor waits until another bridge leads, and each of its sinks has delivered.
func (r *rig) awaitSuccessor(ctx context.Context, old seat) error {
	var seen seat
	waiting := map[string]bool{}
	for _, sink := range old.Sinks {
		waiting[sink.Name] = true
	}
	look := func() error {
		leader, err := r.find(ctx, apiclient.RoleLeader)
		if err != nil {
			return err
		}
		if leader.node == old.node || leader.epoch() <= old.epoch() {
			return fmt.Errorf("%s still leads, in epoch %d", leader.name, leader.epoch())
		}
		if seen.node != nil && seen.epoch() == leader.epoch() && len(seen.Sinks) == len(leader.Sinks) {
			for i, sink := range leader.Sinks {
				if sink.Delivered > seen.Sinks[i].Delivered {
					delete(waiting, sink.Name)
				}
			}
		}
		seen = leader
		return nil
	}
	if err := persist(ctx, look); err != nil {
		return err
	}
	// Kafka is so slow to return that a run of its deaths could use up the patience.
	if err := r.turns.take(ctx, theBroker); err != nil {
		return err
	}
	defer r.turns.end(theBroker)
	return persist(ctx, func() error {
		if err := look(); err != nil || len(waiting) == 0 {
			return err
		}
		return fmt.Errorf("%s has taken over, but %v have delivered nothing: %+v", seen.name, slices.Sorted(maps.Keys(waiting)), seen.Sinks)
	})
}

// awaitReturn waits until a bridge follows closely in an epoch or a later one, or leads.
func (n *node) awaitReturn(ctx context.Context, epoch uint64) error {
	return persist(ctx, func() error {
		status, err := n.status(ctx)
		if err != nil {
			return err
		}
		if s := status.Replication; s.Epoch < epoch || !s.Connected || s.Leader == "" || s.Trouble != "" || s.LagBytes > closeBehind {
			return fmt.Errorf("%s has not caught up with epoch %d: %+v", n.name, epoch, s)
		}
		return nil
	})
}
