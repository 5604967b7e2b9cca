package logs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
	"mqbridge/testenv/relay"
)

// A member has the short lease only to replace a leader that has not resigned, and no leader
// steps down unless deposed. So a slow machine changes no outcome.
const (
	heartbeat  = 10 * time.Millisecond
	shortLease = 60 * time.Millisecond
	never      = time.Hour
)

// successor is a kind of member that takes over. They take turns.
type successor uint64

const (
	// follower has been a standby all along.
	follower successor = iota
	// newcomer has an empty disk.
	newcomer
	// veteran has the disk of the leader before last, and has missed all since.
	veteran
	successorKinds
)

// cluster is a site with the replicated log. Its first step is the append, which a
// rival gets ahead of. The later ones are the operations of the leader's disk.
type cluster struct {
	options  Options
	qmgr     string
	replicas int
	// wires lead to NATS. Leader and heir have one each.
	wires [2]*relay.Relay

	// leader's log is the one last opened. heir, if set, follows it or has deposed it.
	leader, heir *machine
	deposed      bool
	// spare is the disk that the previous leader left.
	spare *simdisk.Disk
	// starts counts the calls of Open, and joins the machines.
	starts, joins uint64
	// haltErr is what HaltAt could not return.
	haltErr error
}

func (c *cluster) successor() successor {
	return successor(c.options.Seed+c.starts) % successorKinds
}

func (c *cluster) successorsDisk() *simdisk.Disk {
	if c.spare == nil || c.successor() == newcomer {
		return simdisk.New()
	}
	return c.spare
}

func (c *cluster) Open() (_ journal.Log, err error) {
	if c.heir == nil {
		if c.heir, err = c.join(c.successorsDisk(), never); err != nil {
			return nil, err
		}
	}
	if err := c.heir.awaitLead(); err != nil {
		return nil, err
	}
	if c.leader != nil {
		c.spare = c.leader.stop()
	}
	c.leader, c.heir, c.deposed = c.heir, nil, false
	if c.starts++; c.successor() == follower {
		c.heir, err = c.join(c.successorsDisk(), never)
	}
	return c.leader.log, err
}

func (c *cluster) HaltAt(n int) {
	if n == 1 {
		c.haltErr = c.depose()
	} else {
		c.leader.disk.HaltAt(n - 1)
	}
}

func (c *cluster) Halted() bool { return c.deposed || c.leader.disk.Halted() }

func (c *cluster) PowerCut(luck uint64) error {
	err := errors.Join(c.haltErr, c.depose())
	c.leader.afterCut = c.leader.disk.PowerCut(luck)
	return err
}

// depose has the heir take over while the leader's wire is stalled. Whatever the
// leader sent meanwhile then arrives late, and meets the fence.
func (c *cluster) depose() (err error) {
	if c.deposed {
		return nil
	}
	c.deposed = true
	c.leader.wire.Set(relay.Stalled)
	defer c.leader.wire.Set(relay.Up)
	// The heir joins, or joins again, with a lease that runs out.
	disk := c.successorsDisk()
	if c.heir != nil {
		disk = c.heir.stop()
	}
	if c.heir, err = c.join(disk, shortLease); err != nil {
		return err
	}
	return c.heir.awaitLead()
}

func (c *cluster) Close() {
	for _, m := range []*machine{c.heir, c.leader} {
		if m != nil {
			m.stop()
		}
	}
}

// machine is a member with a disk and a wire of its own.
type machine struct {
	// afterCut is what a power cut left of disk.
	disk, afterCut *simdisk.Disk
	wire           *relay.Relay
	member         *jetstream.Member
	cancel         context.CancelFunc
	// log and err are the results of Lead, and are set before led is closed.
	led chan struct{}
	log journal.Log
	err error
}

func (c *cluster) join(disk *simdisk.Disk, lease time.Duration) (_ *machine, err error) {
	c.joins++
	ctx, cancel := context.WithCancel(context.Background())
	m := &machine{disk: disk, wire: c.wires[c.starts%2], cancel: cancel, led: make(chan struct{})}
	options := jetstream.Options{
		URL: "nats://" + m.wire.Front, QMgr: c.qmgr, Dir: "/data", Instance: fmt.Sprint("member", c.joins), Replicas: c.replicas,
		SegmentBytes: c.options.SegmentBytes, FS: disk, Logger: c.options.Logger,
		Timing: jetstream.Timing{Heartbeat: heartbeat, Lease: lease, StepDown: never, HandOver: testenv.Patience},
	}
	if c.joins == 1 {
		err = initStream(options)
	}
	if err == nil {
		m.member, err = jetstream.Join(ctx, options)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	go func() {
		defer close(m.led)
		m.log, m.err = m.member.Lead(ctx)
	}()
	return m, nil
}

func initStream(o jetstream.Options) error {
	o.Timing.StepDown = testenv.Patience
	_, err := jetstream.Init(context.Background(), o)
	return err
}

func (m *machine) awaitLead() error {
	select {
	case <-m.led:
		return m.err
	case <-time.After(testenv.Patience):
		return fmt.Errorf("no member has taken over: %+v", m.member.Status())
	}
}

// stop returns the disk as the machine's next process finds it.
func (m *machine) stop() *simdisk.Disk {
	m.cancel()
	<-m.led
	// These fail if the machine was deposed or lost its power.
	if m.err == nil {
		_ = m.log.Close()
	}
	_ = m.member.Close()
	if m.afterCut != nil {
		return m.afterCut
	}
	return m.disk.Kill()
}
