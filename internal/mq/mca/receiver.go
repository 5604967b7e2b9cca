package mca

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// batchPatience bounds a silence in the middle of a batch, whose messages take up room on their queues.
const batchPatience = 5 * time.Minute

// memoryPause is how long a sender waits when other large bodies have the memory.
const memoryPause = time.Second

// copyPause is how long a sender waits when a copy finds its sink's queue full.
const copyPause = 200 * time.Millisecond

// receiver is one sender's connection to a RCVR channel.
type receiver struct {
	*Channels
	// key is the sender's queue manager and identity.
	name, key string
	end       context.CancelCauseFunc
	done      chan struct{}
	meter     meter
	// busy is set during a batch, and quiescing once no other is to start.
	busy, quiescing atomic.Bool

	channel mqcore.Object
	terms   mqwire.ChannelTerms
	link    *link
	conn    *mqcore.Conn
	known   bool
	// position counts the uncommitted messages too.
	position    position
	uncommitted int
	// obstacle, once a message could not be put, is the answer to its batch. The rest of the batch is dropped, and comes again.
	obstacle *report
	// retries counts the failed puts of the next message.
	retries       int32
	deadLetterLog rate.Sometimes
}

// serve answers the sender's frames, from its RESYNC on.
func (r *receiver) serve(resync frame) error {
	r.deadLetterLog.First, r.deadLetterLog.Interval = 10, time.Minute
	r.link.messageBytes = mshBytes + int(r.terms.MessageSize) + maxTrailerBytes
	r.link.budget = r.Budget
	defer r.link.share.Release()
	err := r.resync(resync.Int(8) != 0)
	for err == nil {
		if r.quiescing.Load() && !r.busy.Load() {
			r.link.closeChannel(report{status: mqwire.StatusChannelUnavailable})
			return nil
		}
		var f frame
		if f, err = r.link.read(); err != nil {
			return fmt.Errorf("the connection to the sender broke: %w", err)
		}
		switch {
		case f.kind == mqwire.TypeStatus && f.flags&mqwire.FlagError == 0:
			return nil
		case f.kind == mqwire.TypeStatus:
			return &refusal{parseReport(f)}
		case f.kind == mqwire.TypeMessage && r.known:
			err = r.receive(f)
		case f.kind == mqwire.TypeHeartbeat:
			err = r.link.send(mqwire.TypeHeartbeat, 0, 0, nil)
		case f.kind == mqwire.TypeReset && !r.busy.Load() && f.Int(4) > 0:
			err = r.reset(f.Int(4))
		default:
			err = fmt.Errorf("%w: a frame of type %d is out of place", mqwire.ErrMalformed, f.kind)
		}
	}
	return err
}

// resync tells the sender its position. One that has never met a receiver is given a
// position now, so that later the lack of one always means that it was lost.
func (r *receiver) resync(met bool) error {
	stored, known := r.Manager.Key(partnerSpace+r.name, r.key)
	p, err := decode[partner](stored)
	if err != nil {
		return err
	}
	if r.position, r.known = p.position, known; known || !met {
		err = r.commit() // Committing again also makes sure that what was read is durable.
	} else {
		err = r.Manager.Confirm() // A deposed leader would halt a sender that only its successor has met.
	}
	if err != nil {
		return err
	}
	return r.answer(report{})
}

func (r *receiver) reset(next int32) error {
	r.position.Seq = next - 1
	if err := r.commit(); err != nil {
		return err
	}
	r.Logger.Warn("a sender reset its channel", "channel", r.name, "qmgr", r.status().RQMName, "seqnum", next)
	return r.answer(report{})
}

// commit stores the position together with the messages that lead up to it.
func (r *receiver) commit() error {
	if !r.known {
		r.newcomers.Lock()
		defer r.newcomers.Unlock()
		if err := r.forgetOldestPartner(r.conn, r.name); err != nil {
			return err
		}
	}
	if err := r.conn.SetKey(partnerSpace+r.name, r.key, encode(partner{r.position, time.Now().UTC()})); err != nil {
		return err
	}
	if err := r.conn.Commit(); err != nil {
		return fmt.Errorf("commit a batch: %w", err)
	}
	r.meter.committed(r.uncommitted, r.position.Seq)
	r.known, r.uncommitted = true, 0
	return nil
}

func (r *receiver) answer(with report) error {
	with.known, with.position = r.known, r.position
	if r.link.patience = patienceFor(r.terms.Heartbeat); r.link.patience > 0 {
		r.link.patience += with.pause
	}
	return r.link.send(mqwire.TypeStatus, 0, with.LUWID, with.body())
}

func (r *receiver) receive(f frame) error {
	if !r.busy.Swap(true) {
		r.meter.pause("")
		if r.link.patience == 0 || r.link.patience > batchPatience {
			r.link.patience = batchPatience
		}
	}
	if r.obstacle == nil {
		if err := r.take(f); err != nil {
			return err
		}
	}
	if f.flags&mqwire.FlagConfirm == 0 {
		return nil
	}
	if r.uncommitted > 0 {
		if err := r.commit(); err != nil {
			return err
		}
	}
	defer r.busy.Store(false)
	var outcome report
	if r.obstacle != nil {
		outcome, r.obstacle = *r.obstacle, nil
	}
	if outcome.status != 0 {
		r.link.closeChannel(outcome)
		return fmt.Errorf("a message can be neither put nor dead-lettered, and stays with its sender: %s", outcome.text)
	}
	if outcome.pause > 0 {
		r.meter.pause("waiting to put a message again: " + outcome.text)
	}
	return r.answer(outcome)
}

// take puts one message in the unit of work, or sets the obstacle.
func (r *receiver) take(f frame) error {
	if f.refused != nil {
		r.obstacle = &report{reason: message.ReasonOf(f.refused), text: f.refused.Error(), pause: memoryPause}
		if r.obstacle.reason != message.ReasonStorageNotAvailable {
			r.obstacle.status = mqwire.StatusCannotStore
		}
		return nil
	}
	a, err := parseMessage(f.Fields)
	if err != nil {
		return err
	}
	if due := advance(r.position.Seq, 1, r.terms.SequenceWrap); a.seq != due || f.luwid == 0 {
		return fmt.Errorf("%w: message %d came where %d was due", mqwire.ErrMalformed, a.seq, due)
	}
	if r.obstacle = r.put(a); r.obstacle != nil {
		return nil
	}
	if r.position.LUWID != f.luwid {
		r.position = position{LUWID: f.luwid}
	}
	r.position.Seq = a.seq
	r.position.Taken++
	r.position.Durable += number(a.durable)
	r.uncommitted++
	r.retries = 0
	r.meter.seq.Store(a.seq)
	return nil
}

// put returns nil once the message is on its queue, dead-lettered, or discarded at its own wish.
func (r *receiver) put(a arrival) *report {
	o := mqcore.PutOptions{
		Syncpoint: true, KeepContext: true, QMgr: a.to.RemoteQMgr, SourceQueue: a.SourceQueue, Masked: a.Masked, Original: a.Original,
		ReplayOf: a.ReplayOf, Moves: a.Moves,
	}
	err := r.conn.Put(a.to.RemoteQ, &a.Message, o)
	if err == nil {
		return nil
	}
	reason, attributes := message.ReasonOf(err), r.channel.Attributes
	obstacle := &report{reason: reason, text: err.Error()}
	passing := reason == message.ReasonQFull || reason == message.ReasonPutInhibited || reason == message.ReasonQSpaceNotAvailable
	switch {
	case r.uncommitted > 0 && (passing || reason == message.ReasonSyncpointLimitReached):
		return obstacle // The batch itself may be what is in the way, so it is committed first.
	case reason == message.ReasonQFull && a.SourceQueue != "" && r.Manager.CopiesWaitFor(a.to.RemoteQ, a.to.RemoteQMgr):
		obstacle.pause = copyPause
		return obstacle
	case passing && r.retries < integer(attributes, "MRRTY"):
		r.retries++
		obstacle.pause = time.Duration(integer(attributes, "MRTMR")) * time.Millisecond
		return obstacle
	case attributes["USEDLQ"] == "YES" || a.Report&message.ReportDiscardMsg != 0:
		o.DeadLetter = true
		second := r.conn.Put(a.to.RemoteQ, &a.Message, o)
		if second == nil {
			r.deadLetterLog.Do(func() {
				r.Logger.Warn("a channel dead-lettered a message, or discarded it as it asked", "channel", r.name, "msgId", a.MsgID.String(), "cause", err)
			})
			return nil
		}
		if obstacle.text += "; no dead-letter queue takes it"; errors.Is(second, message.ReasonNotAuthorized) {
			obstacle.text += ": " + second.Error()
		}
	}
	obstacle.status, r.retries = mqwire.StatusCannotStore, 0
	return obstacle
}

// stop ends the connection, after the batch under way unless ctx ends first.
func (r *receiver) stop(ctx context.Context) {
	if r.quiescing.Store(true); r.busy.Load() {
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
	r.end(errStopped)
	<-r.done
}

func (r *receiver) status() Status { return r.meter.status(r.name, receiverType) }
