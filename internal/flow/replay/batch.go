package replay

import (
	"cmp"
	"errors"
	"slices"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// batch is one unit of work of a replay.
type batch struct {
	apiclient.ReplayOptions
	ledger       *Ledger
	open         Opener
	conn         *mqcore.Conn
	run          *run
	destinations map[string]destination
	result       apiclient.ReplayResult

	replayed, repeated, matched *idSet
	// puts are those of this batch, which no census sees before the commit.
	puts puts
}

type destination struct {
	*mqcore.Queue
	// scope is where the name leads, so that a queue and its aliases share a set.
	scope string
}

func (b *batch) stage(records []*message.Record) {
	for i, r := range records {
		err := b.settle(r)
		if errors.Is(err, errEnough) || errors.Is(err, message.ReasonSyncpointLimitReached) && b.result.Put > 0 {
			return
		}
		if err != nil {
			reason := message.ReasonOf(err)
			b.result.Refusal = &apiclient.Error{
				Message: err.Error(), Reason: int32(reason), ReasonName: reason.Name(), Outcome: apiclient.OutcomeFailed, Record: i + 1,
			}
			return
		}
	}
}

var errEnough = errors.New("the batch has put as many as were asked for")

// settle puts a record, or counts why not.
func (b *batch) settle(r *message.Record) error {
	if b.To == "" && isMasked(r) {
		b.result.Add(apiclient.ReplayCounts{Skipped: 1, Masked: 1})
		return nil
	}
	name, id := cmp.Or(b.To, r.SourceQueue), identity(r)
	to, err := b.destination(name)
	if err != nil {
		return err
	}
	if b.isSettled(to, r, id) {
		b.result.Skipped++
		return nil
	}
	msg, alive := restore(r, id, b.ledger.now())
	if !alive {
		b.result.Add(apiclient.ReplayCounts{Skipped: 1, Expired: 1})
		return nil
	}
	key := putKey{to.scope, msg.Digest()}
	queued, err := b.findQueued(to, r, id, msg, slices.Concat(b.run.recent.find(key), b.puts[key]))
	if err != nil {
		return err
	}
	if queued != nil {
		b.markSettled(to, id, queued.Persistent)
		b.result.Add(apiclient.ReplayCounts{Skipped: 1, Queued: 1})
		return nil
	}
	if b.Count > 0 && b.result.Put == b.Count {
		return errEnough
	}
	if !b.DryRun {
		o := mqcore.PutOptions{
			Syncpoint: true, KeepContext: true, NoStream: !b.Stream, SourceQueue: r.SourceQueue, ReplayOf: id, Moves: r.Moves, Masked: r.Masked,
		}
		if err := putLasting(msg, func() error { return to.Put(msg, o) }); err != nil {
			return err
		}
	}
	b.markSettled(to, id, true)
	b.puts[key] = append(b.puts[key], mqcore.Sighting{ReplayOf: id, Moves: r.Moves, Persistent: true})
	b.result.Put++
	b.result.Queues[name]++
	return nil
}

// progress returns the set in which this replay notes what it has settled, and the scope there.
func (b *batch) progress(to destination) (*idSet, string) {
	if b.Repeat != "" {
		return b.repeated, b.Repeat + " " + to.scope
	}
	return b.replayed, to.scope
}

// untilRestart returns a scope that no later start of the queue manager will look in.
func (b *batch) untilRestart(scope string) string { return scope + "/" + b.ledger.manager.RunID() }

func (b *batch) isSettled(to destination, r *message.Record, id string) bool {
	set, scope := b.progress(to)
	if set.find(scope, id).isSet() || set.find(b.untilRestart(scope), id).isSet() {
		return true
	}
	// A masked record without a mark may have been replayed under the id that it shows.
	return r.ReplayOf == "" && id != r.ID && set.find(scope, r.ID).isSet()
}

// markSettled notes that a queue has had a message. One that a restart would take
// from the queue is noted only until then.
func (b *batch) markSettled(to destination, id string, persistent bool) {
	set, scope := b.progress(to)
	if !persistent {
		set.find(b.untilRestart(scope), id).set()
		return
	}
	set.find(scope, id).set()
	b.replayed.find(to.scope, id).set()
}

// findQueued returns the queued message that a record stands for, or nil. justPut are
// the equal messages that this run has put, which count as queued.
//
// Two records of one series are two messages, even if they are alike in every way.
// So a queued message answers for only one record of each series.
func (b *batch) findQueued(to destination, r *message.Record, id string, msg *message.Message, justPut []mqcore.Sighting) (*mqcore.Sighting, error) {
	if queue, _ := to.Resolved(); queue == r.SourceQueue && b.run.census.Precedes(id) {
		return &mqcore.Sighting{Persistent: r.Persistence == message.Persistent}, nil
	}
	alike, err := b.run.census.Find(to.Queue, msg)
	if err != nil {
		return nil, err
	}
	alike = append(alike, justPut...)
	if i := slices.IndexFunc(alike, func(s mqcore.Sighting) bool { return s.ReplayOf == id }); i >= 0 {
		return &alike[i], nil
	}
	series := seriesOf(id, r.Moves, msg)
	for i, s := range alike {
		if s.ReplayOf != "" && seriesOf(s.ReplayOf, s.Moves, msg) == series {
			continue
		}
		_, scope := b.progress(to)
		if taken := b.matched.find(scope+"+"+series, cmp.Or(s.ReplayOf, s.ID)); !taken.isSet() {
			taken.set()
			return &alike[i], nil
		}
	}
	return nil, nil
}

func (b *batch) destination(name string) (destination, error) {
	if to, opened := b.destinations[name]; opened {
		return to, nil
	}
	if name == "" {
		return destination{}, errNoSourceQueue
	}
	q, err := b.open(b.conn, name)
	if err != nil {
		return destination{}, err
	}
	queue, qmgr := q.Resolved()
	b.destinations[name] = destination{q, cmp.Or(queue, name) + "@" + qmgr}
	return b.destinations[name], nil
}

var errNoSourceQueue = message.Errorf(message.ReasonUnknownObjectName, "the record has no SourceQueue; name a queue to replay it to")

// commit runs even if nothing was put: it waits until what made records be skipped is durable.
func (b *batch) commit() error {
	if b.DryRun {
		return nil
	}
	sets := map[string]*idSet{spaceReplayed: b.replayed, spaceRepeated: b.repeated}
	if b.Repeat == "" {
		sets[spaceMatched] = b.matched
	}
	for space, set := range sets {
		if err := set.save(func(key string, bits []byte) error { return b.conn.SetKey(space, key, bits) }); err != nil {
			return err
		}
	}
	return b.conn.Commit()
}
