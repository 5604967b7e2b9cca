package replay

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
)

const (
	// remoteBatch is small, as it is all that a broken connection can leave in doubt.
	remoteBatch = 100
	// callGrace bounds a put or a commit, which an interrupt does not cut short.
	callGrace = time.Minute
)

// Resolution is the operator's word on a Doubt.
type Resolution string

// What to do with the messages of a Doubt. With a blank Resolution the run stops.
const (
	PutDoubted  Resolution = "put"
	SkipDoubted Resolution = "skip"
)

// RemoteOptions modify RunRemote. Of Options it reads To, Repeat, DryRun, Rate and Report.
type RemoteOptions struct {
	Options
	Ledger  *RemoteLedger
	InDoubt Resolution
	// Preview yields the same records as the run is given. It is read first.
	Preview iter.Seq2[*message.Record, error]
}

// Doubt is the error for an earlier run's unit of work that either never committed,
// or has been consumed whole.
type Doubt struct {
	Count                int
	LastMsgID, LastQueue string
}

func (d *Doubt) Error() string {
	return fmt.Sprintf("an earlier run ended during a commit of %d, the last with MsgId %s for %s, and none of them is on its queue: "+
		"either they were never put, or all have been consumed", d.Count, d.LastMsgID, d.LastQueue)
}

// RunRemote replays records in order to another queue manager. For each commit there it
// stores the intent, commits, and stores the outcome. After a doubt the next run asks the queue.
func RunRemote(ctx context.Context, conn *mqclient.Conn, records iter.Seq2[*message.Record, error], o RemoteOptions) (Totals, error) {
	p := newRemotePutter(conn, o)
	if err := p.resolveDoubt(ctx); err != nil {
		return p.totals, err
	}
	p.preview(ctx)
	err := p.settleAll(ctx, records)
	if conn.Err() == nil {
		err = errors.Join(err, p.commit(ctx))
	}
	if err == nil && p.late > 0 {
		err = fmt.Errorf("left out %d that reached the archive during the replay, as they may have reached their queues since those were browsed", p.late)
	}
	return p.totals, err
}

type remotePutter struct {
	RemoteOptions
	conn   *mqclient.Conn
	queues farQueues
	totals Totals
	// dryChanges is what a dry run would have stored.
	dryChanges map[string]history

	began time.Time
	twins map[twinKey]twins
	// mostTwins is the most with a digest that the preview found in one series.
	mostTwins map[message.Digest]int32
	// previewErr is why the preview ended early.
	previewErr error
	// late counts the older messages that were archived after the preview.
	late int

	unit      intent
	unitBytes int
	// notBefore is when the rate allows the next put.
	notBefore time.Time
}

func newRemotePutter(conn *mqclient.Conn, o RemoteOptions) *remotePutter {
	return &remotePutter{
		RemoteOptions: o, conn: conn, totals: Totals{Queues: map[string]int{}},
		queues: farQueues{conn, map[string]*farQueue{}, map[string]*farQueue{}},
		began:  time.Now(), twins: map[twinKey]twins{}, mostTwins: map[message.Digest]int32{},
		unit: intent{Changes: map[string]history{}}, dryChanges: map[string]history{},
	}
}

type twinKey struct {
	digest message.Digest
	series string
}

// twins counts the records of a series with one digest: those of the preview, and those that the run has come to.
type twins struct{ selected, met int32 }

func (p *remotePutter) resolveDoubt(ctx context.Context) error {
	var unit intent
	if err := p.Ledger.read(spaceIntent, intentKey, &unit); err != nil || len(unit.Members) == 0 {
		return err
	}
	landed, err := p.isAnyQueued(ctx, unit.Members)
	switch {
	case landed || p.InDoubt == SkipDoubted:
	case p.InDoubt == PutDoubted:
		unit.Changes = nil
	case err != nil:
		return err
	default:
		return &Doubt{len(unit.Members), unit.LastMsgID, unit.Members[len(unit.Members)-1].Queue}
	}
	if p.DryRun {
		maps.Copy(p.dryChanges, unit.Changes)
		return nil
	}
	return p.Ledger.storeOutcome(unit.Changes)
}

func (p *remotePutter) isAnyQueued(ctx context.Context, members []member) (bool, error) {
	for _, m := range members {
		q, err := p.queues.open(ctx, m.Queue)
		if err != nil {
			return false, err
		}
		var digest message.Digest
		decoded, _ := hex.DecodeString(m.Digest) // The ledger wrote it.
		copy(digest[:], decoded)
		if int(q.held[digest].queued) > m.Before {
			return true, nil
		}
	}
	return false, nil
}

// preview counts twins, and has each destination browsed before anything is put.
// It leaves an error for the run to meet, once that has put what comes before.
func (p *remotePutter) preview(ctx context.Context) {
	seen := newIDSet(noStoredIDs)
	for r, err := range p.Preview {
		p.previewErr = cmp.Or(err, ctx.Err())
		if p.previewErr != nil {
			return
		}
		id := identity(r)
		if p.To == "" && isMasked(r) || !seen.add(cmp.Or(p.To, r.SourceQueue), id) {
			continue
		}
		_, p.previewErr = p.queues.open(ctx, cmp.Or(p.To, r.SourceQueue))
		if p.previewErr != nil {
			return
		}
		msg, _ := restore(r, id, time.Time{})
		key := twinKey{msg.Digest(), seriesOf(id, r.Moves, msg)}
		selected := p.twins[key].selected + 1
		p.twins[key] = twins{selected: selected}
		p.mostTwins[key.digest] = max(p.mostTwins[key.digest], selected)
	}
}

func (p *remotePutter) settleAll(ctx context.Context, records iter.Seq2[*message.Record, error]) error {
	seen := newIDSet(noStoredIDs)
	for r, err := range records {
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if err := p.settle(ctx, r, seen); err != nil {
			return fmt.Errorf("stopped at record %.80q, MsgId %s: %w", r.ID, r.MsgID, err)
		}
		if p.unitIsFull() {
			if err := p.commit(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle puts a record, or counts why not. Twins cannot be told apart on a queue,
// so the first so many of each series stand for those that are settled or queued.
func (p *remotePutter) settle(ctx context.Context, r *message.Record, seen *idSet) error {
	name, id := cmp.Or(p.To, r.SourceQueue), identity(r)
	if p.To == "" && isMasked(r) {
		p.totals.Add(apiclient.ReplayCounts{Skipped: 1, Masked: 1})
		return nil
	}
	if !seen.add(name, id) {
		p.totals.Skipped++
		return nil
	}
	q, err := p.queues.open(ctx, name)
	if err != nil {
		return err
	}
	msg, alive := restore(r, id, time.Now())
	digest := msg.Digest()
	h, err := p.history(digest)
	if err != nil {
		return err
	}
	key := twinKey{digest, seriesOf(id, r.Moves, msg)}
	count := p.twins[key]
	count.met++
	if count.met > count.selected && p.previewErr != nil {
		return p.previewErr
	}
	p.twins[key] = count
	turn, held := int(count.met), q.held[digest]
	// Beyond the twins that there were, that queue manager's records are copies of what was put to it since.
	copiedSince := r.QMgr == p.conn.QMgr() && turn > h.Twins
	switch {
	case turn <= h.Settled[p.progressScope(q)], copiedSince && h.Twins > 0:
		p.totals.Skipped++
	case !alive:
		p.totals.Add(apiclient.ReplayCounts{Skipped: 1, Expired: 1})
	case copiedSince && turn > int(held.queued) && r.PutTime.Before(p.began.Truncate(10*time.Millisecond)):
		p.late++
	case copiedSince, turn <= int(held.queued):
		p.totals.Add(apiclient.ReplayCounts{Skipped: 1, Queued: 1})
		// A restart there, which cannot be seen from here, would take a non-persistent one.
		if !held.notPersistent && (held.queued > 0 || r.Persistence == message.Persistent) {
			p.markSettled(q, digest, h, turn)
		}
	default:
		if err := p.put(ctx, q, r, id, msg); err != nil {
			return err
		}
		p.addMember(name, q, digest, msg)
		p.markSettled(q, digest, h, turn)
	}
	return nil
}

func (p *remotePutter) history(digest message.Digest) (history, error) {
	key := hex.EncodeToString(digest[:])
	for _, changes := range []map[string]history{p.unit.Changes, p.dryChanges} {
		if h, changed := changes[key]; changed {
			return h, nil
		}
	}
	h := history{Twins: int(p.mostTwins[digest]), Settled: map[string]int{}}
	err := p.Ledger.read(spaceSent, key, &h)
	return h, err
}

func (p *remotePutter) progressScope(q *farQueue) string {
	if p.Repeat != "" {
		return p.Repeat + " " + q.scope
	}
	return q.scope
}

func (p *remotePutter) markSettled(q *farQueue, digest message.Digest, h history, turn int) {
	h.Twins = max(h.Twins, turn)
	h.Settled[q.scope] = max(h.Settled[q.scope], turn)
	h.Settled[p.progressScope(q)] = turn
	p.unit.Changes[hex.EncodeToString(digest[:])] = h
}

// addMember adds a put to the unit. Of twins in one unit the first has the lowest Before, which decides.
func (p *remotePutter) addMember(name string, q *farQueue, digest message.Digest, msg *message.Message) {
	held := q.held[digest]
	p.unit.Members = append(p.unit.Members, member{name, hex.EncodeToString(digest[:]), int(held.queued + held.put)})
	p.unit.LastMsgID = msg.MsgID.String()
	p.unitBytes += len(msg.Body)
	held.put++
	q.held[digest] = held
}

func (p *remotePutter) unitIsFull() bool {
	const commitsPerSecond = 10
	puts := len(p.unit.Members)
	return max(puts, len(p.unit.Changes)) >= remoteBatch || p.unitBytes >= batchBytes || p.Rate > 0 && float64(puts) >= p.Rate/commitsPerSecond
}

// put makes room under MAXUMSGS by committing, and waits for room on a full queue.
func (p *remotePutter) put(ctx context.Context, q *farQueue, r *message.Record, id string, msg *message.Message) error {
	if p.DryRun {
		return nil
	}
	for pause := time.Until(p.notBefore); ; {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		// The wait has used some of its life. If that was all, it expires on the queue.
		fresh, _ := restore(r, id, time.Now())
		msg.Expiry = cmp.Or(fresh.Expiry, 1)
		call, cancel := context.WithTimeout(context.WithoutCancel(ctx), callGrace)
		err := putLasting(msg, func() error { return q.Put(call, msg, mqclient.PutOptions{Syncpoint: true, KeepContext: true}) })
		cancel()
		full := errors.Is(err, message.ReasonQFull) || errors.Is(err, message.ReasonQSpaceNotAvailable)
		switch {
		case errors.Is(err, message.ReasonBackedOut):
			p.forgetUnit()
			return err
		case len(p.unit.Members) > 0 && (full || errors.Is(err, message.ReasonSyncpointLimitReached)):
			if err := p.commit(ctx); err != nil {
				return err
			}
			pause = time.Until(p.notBefore)
		case full:
			p.report(err)
			pause = min(max(2*pause, firstPause), longestPause)
		default:
			return err
		}
	}
}

func (p *remotePutter) commit(ctx context.Context) error {
	unit, began := p.unit, time.Now()
	if len(unit.Changes) == 0 {
		return nil
	}
	p.forgetUnit()
	if p.DryRun {
		maps.Copy(p.dryChanges, unit.Changes)
	} else if err := p.commitUnit(ctx, unit); err != nil {
		return err
	}
	if p.Rate > 0 {
		p.notBefore = began.Add(time.Duration(float64(len(unit.Members)) / p.Rate * float64(time.Second)))
	}
	for _, m := range unit.Members {
		p.totals.Put++
		p.totals.Queues[m.Queue]++
	}
	p.report(nil)
	return nil
}

func (p *remotePutter) commitUnit(ctx context.Context, unit intent) error {
	if len(unit.Members) == 0 {
		return p.Ledger.storeOutcome(unit.Changes)
	}
	call, cancel := context.WithTimeout(context.WithoutCancel(ctx), callGrace)
	defer cancel()
	if err := p.Ledger.storeIntent(unit); err != nil {
		return errors.Join(err, p.conn.Backout(call))
	}
	switch err := p.conn.Commit(call); {
	case errors.Is(err, message.ReasonBackedOut):
		return errors.Join(err, p.Ledger.storeOutcome(nil))
	case err != nil:
		return fmt.Errorf("the commit of %d more got no answer, so the next run will look for them: %w", len(unit.Members), err)
	}
	return p.Ledger.storeOutcome(unit.Changes)
}

func (p *remotePutter) forgetUnit() {
	p.unit, p.unitBytes = intent{Changes: map[string]history{}}, 0
}

func (p *remotePutter) report(waiting error) {
	if p.Report != nil {
		p.Report(p.totals, waiting)
	}
}
