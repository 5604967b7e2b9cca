package mca

import (
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/storage/journal"
)

// term is a node's time as the leader. Once armed, it ends in a pause just after one of its proofs.
type term struct {
	step          int32
	proofs        atomic.Int32
	armed         atomic.Bool
	paused, woken chan struct{}
	wake          func()
}

// lead restarts a node as a leader.
func (n *node) lead(step int32) *term {
	m := &term{step: step, paused: make(chan struct{}), woken: make(chan struct{})}
	m.wake = sync.OnceFunc(func() { close(m.woken) })
	n.prove = func() error {
		if !m.armed.Load() {
			return nil
		}
		switch proof := m.proofs.Add(1) - 1; {
		case proof > step:
			return journal.ErrFailed
		case proof == step:
			close(m.paused)
			<-m.woken
		}
		return nil
	}
	n.restart()
	n.t.Cleanup(m.wake)
	return m
}

// successor starts a node on a copy of the journal, which must be at rest.
func (n *node) successor() *node {
	return newNode(n.t, n.name, func(next *node) { must(n.t, os.CopyFS(next.dir, os.DirFS(n.dir))) })
}

// The sender has a reset to carry out, and then a batch. It is woken when its successor has done both.
func TestADeposedSenderPausedAtAnyStepChangesNothingAtTheReceiver(t *testing.T) {
	for step := range int32(5) {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			p := newPair(t, "BATCHSZ=2", "")
			old := p.a
			term := old.lead(step)
			old.start()
			old.await(Running, "")
			must(t, old.Stop(t.Context(), channelName, false))
			must(t, old.Reset(t.Context(), channelName, 50))
			old.send(1, 5)

			// The count begins with the first session after the channel has been started.
			p.inject(func([]byte, net.Conn) bool { return true })
			old.start()
			old.await(Retrying, "")
			p.inject(func([]byte, net.Conn) bool {
				term.armed.Store(true)
				p.heal()
				return true
			})
			<-term.paused

			p.a = old.successor()
			p.b.expect(1, 5)
			p.settled()
			term.wake()
			old.until(func() bool { return old.Manager.Err() != nil })
			p.a.send(6, 8)
			p.b.expect(6, 8)
			p.settled()
			if last := p.a.Statuses()[0].LastSeq; last != 57 {
				t.Errorf("the last sequence number is %d", last)
			}
		})
	}
}

// The receiver is paused once it has committed the resync, or a part of the batch.
func TestADeposedReceiverPausedAtAnyStepLosesAndDoublesNothing(t *testing.T) {
	for step := range int32(4) {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			p := newPair(t, "BATCHSZ=2", "")
			old := p.b
			term := old.lead(step)
			senders := make(chan net.Conn, 1)
			p.inject(func(_ []byte, sender net.Conn) bool {
				p.heal()
				senders <- sender
				return false
			})
			p.a.send(1, 7)
			term.armed.Store(true)
			p.a.start()
			<-term.paused

			p.b = old.successor()
			old.address.Store(p.b.address.Load())
			if step%2 == 0 {
				must(t, (<-senders).Close())
				p.b.until(func() bool { return p.b.depth("IN") == 7 })
			}
			term.wake()
			p.b.expect(1, 7)
			p.settled()
		})
	}
}

func TestADeposedReceiverDoesNotHaltASenderThatOnlyItsSuccessorKnows(t *testing.T) {
	p := newPair(t, "", "")
	old := p.b
	term := old.lead(-1)
	p.b = old.successor()
	stale := old.address.Swap(p.b.address.Load())
	p.a.start()
	p.a.await(Running, "")
	must(t, p.a.Stop(t.Context(), channelName, false))

	term.armed.Store(true)
	old.address.Store(stale)
	p.inject(func(segment []byte, _ net.Conn) bool {
		if is(segment, mqwire.TypeResync) {
			old.address.Store(p.b.address.Load())
		}
		return false
	})
	p.a.send(1, 2)
	p.a.start()
	p.b.expect(1, 2)
	p.settled()
}

func TestASenderThatWasNeverStartedIsListedAsInactiveWithItsBacklog(t *testing.T) {
	p := newPair(t, "", "")
	p.a.send(1, 3)
	if got := p.a.InactiveSenders(); len(got) != 1 || got[0].Name != channelName || got[0].State != Inactive || got[0].Backlog != 3 || got[0].XmitQ != "B" {
		t.Errorf("the inactive senders are %+v", got)
	}
	p.a.start()
	if got := append(p.a.InactiveSenders(), p.b.InactiveSenders()...); len(got) != 0 {
		t.Errorf("after a start they are %+v", got)
	}
}
