package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// A claim keeps applications from getting, so a managed sink gives it up while it
// stands still. That is safe when nothing is in doubt and no other sink drains the
// queue: all that the sink has settled has then left, so a new claim, which starts
// with what is queued, repeats nothing.

func claimOf(m *mqcore.Manager, name string) *mqcore.Claim {
	claims := m.Claims()
	if i := slices.IndexFunc(claims, func(c *mqcore.Claim) bool { return c.Name() == name }); i >= 0 {
		return claims[i]
	}
	return nil
}

// drainsAlone reports whether no other sink has a claim on the queue.
func (r *runner) drainsAlone() bool {
	return r.ledger.remote() != nil ||
		!slices.ContainsFunc(r.manager.Claims(), func(c *mqcore.Claim) bool { return c.Queue() == r.spec.Queue && c.Name() != r.spec.Name })
}

// hasPeer reports whether another sink is set to drain the queue, though it may have yet to claim it.
func (r *runner) hasPeer() bool {
	return slices.ContainsFunc(r.peers(), func(s Spec) bool { return s.Name != r.spec.Name && s.place() == r.spec.place() })
}

// claimIfShared takes back a claim that was given up, if another sink would
// otherwise take the messages away. The loop must be stopped.
func (r *runner) claimIfShared() error {
	if r.spec.Sink == nil || !r.ledger.current().Unclaimed || r.drainsAlone() {
		return nil
	}
	return r.ledger.claim(r.spec)
}

// shareQueue gives a claim to every sink that stands aside from the queue of next,
// which has yet to start. While an application is getting, neither can claim.
func (s *Set) shareQueue(ctx context.Context, next *runner) {
	for _, peer := range s.all() {
		if peer.spec.Name == next.spec.Name || peer.spec.place() != next.spec.place() || !peer.ledger.current().Unclaimed {
			continue
		}
		err := s.control(peer.spec.Name, func(r *runner) error {
			r.stopWithinGrace(ctx)
			return r.ledger.claim(r.spec)
		})
		if err != nil {
			peer.log.Warn("sink could not take back its place in a queue that it now shares", "error", err)
		}
	}
}

// shareQueueOf is shareQueue before a command that may set the named sink running.
func (s *Set) shareQueueOf(ctx context.Context, name string) {
	if r := s.find(name); r != nil {
		s.shareQueue(ctx, r)
	}
}

// claim makes sure of the sink's place in its queue.
func (l *ledger) claim(spec Spec) error {
	take := l.claimLocal
	if spec.From != nil || spec.Sink == nil && l.remote() != nil {
		take = l.claimRemote
	}
	if err := take(spec); err != nil || !l.current().Unclaimed {
		return err
	}
	return l.update(func(p *progress) { p.Unclaimed = false })
}

func (l *ledger) claimLocal(spec Spec) error {
	if err := l.dropRemote(); err != nil {
		return err
	}
	claim, err := l.manager.Claim(spec.Name, spec.Queue)
	if err != nil {
		return err
	}
	// A sink that has left the configuration keeps the limit that it had.
	if spec.Sink != nil {
		if err := claim.SetMaxBacklog(spec.MaxBacklog); err != nil {
			return err
		}
	}
	l.setSource(claim)
	return nil
}

// giveUpClaim keeps the sink's progress, but not its place.
func (l *ledger) giveUpClaim() error {
	if l.current().Token != "" {
		return ErrInDoubt
	}
	if l.remote() != nil {
		// The account stays. The queue is free whenever the loop is stopped.
		return l.settle(0, func(p *progress) { p.Unclaimed = true })
	}
	l.source().Remove(l.conn)
	if err := l.update(func(p *progress) { p.Unclaimed = true }); err != nil {
		return err
	}
	l.setSource(unclaimed{})
	return nil
}

// unclaimed is the source of a sink that has given up its claim.
type unclaimed struct{}

func (unclaimed) Take(context.Context, int, int) ([]*message.Record, error) {
	return nil, errors.New("the sink has no place in its queue")
}
func (unclaimed) Held() ([]*message.Record, error) { return nil, nil }
func (unclaimed) Hold(*mqcore.Conn)                {}
func (unclaimed) Settle(*mqcore.Conn, int)         {}
func (unclaimed) Remove(*mqcore.Conn)              {}
func (unclaimed) Status() mqcore.ClaimStatus       { return mqcore.ClaimStatus{} }

// queued is the claim's status or, without a claim, what a new one would start with.
func (r *runner) queued() mqcore.ClaimStatus {
	source := r.ledger.source()
	if source != (unclaimed{}) {
		return source.Status()
	}
	conn, err := connect(r.manager)
	if err != nil {
		return mqcore.ClaimStatus{}
	}
	defer func() { _ = conn.Close() }()        // it only reads
	queue, _ := conn.QueueStatus(r.spec.Queue) // A queue that has been deleted holds nothing.
	return mqcore.ClaimStatus{Backlog: queue.Depth, OldestPut: queue.OldestPut}
}

// standAside ends the loop at a rejected message, and leaves the queue to applications.
func (l *loop) standAside() error {
	if err := l.ledger.giveUpClaim(); err != nil {
		return err
	}
	skip := l.noteBlocker()
	l.complain(Blocked, fmt.Sprintf("%s is rejected: %s", describe(l.blockedAt), l.cut.cause),
		fmt.Sprintf("applications can get from %s meanwhile; mend the cause and run %s, or pass over the message with %s, whose --to QUEUE keeps it",
			l.spec.Queue, l.command("resume"), skip))
	l.ask()
	return nil
}
