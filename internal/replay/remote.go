package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"mqbridge/internal/mqclient"
	"mqbridge/mqcore/message"
)

const (
	// remoteBatch is small, as it is all that a broken connection can leave in doubt.
	remoteBatch = 100
	// callGrace bounds a put or a commit, which an interrupt does not cut short.
	callGrace = time.Minute
)

// RemoteOptions modify RunRemote. Of Options it reads To, DryRun, Rate and Report.
type RemoteOptions struct {
	Options
	// Resume is how far an earlier run got.
	Resume Mark
	// Committed, if set, hears of each commit.
	Committed func(Mark)
}

// RemoteResult says how far a replay to another queue manager got.
type RemoteResult struct {
	Totals
	// Done covers all that is certainly put, by this run and those that it resumed.
	Done Mark
	// Doubt is set if a commit got no answer.
	Doubt *Doubt
}

// Doubt is a unit of work that was either put whole or not at all.
type Doubt struct {
	Count     int
	LastMsgID message.ID
	LastQueue string
	// IfPut takes the place of Done if it was put.
	IfPut Mark
}

// RunRemote replays records in order to another queue manager. No ledger is kept
// there, so it never retries what may have been put: it stops, and says how far it got.
func RunRemote(ctx context.Context, conn *mqclient.Conn, records iter.Seq2[*message.Record, error], o RemoteOptions) (RemoteResult, error) {
	p := remotePutter{RemoteOptions: o, conn: conn, queues: map[string]*mqclient.Queue{}, staged: map[string]int{}}
	p.result = RemoteResult{Totals: Totals{Queues: map[string]int{}}, Done: o.Resume}
	err := p.putAll(ctx, records)
	if conn.Err() == nil {
		err = errors.Join(err, p.commit(ctx))
	}
	return p.result, err
}

type remotePutter struct {
	RemoteOptions
	conn   *mqclient.Conn
	queues map[string]*mqclient.Queue
	result RemoteResult

	// unit is the open unit of work, and staged divides it by queue.
	unit        Doubt
	staged      map[string]int
	stagedBytes int
	// notBefore is when the rate allows the next put.
	notBefore time.Time
}

func (p *remotePutter) putAll(ctx context.Context, records iter.Seq2[*message.Record, error]) error {
	var at Mark
	seen := newIDSet(func(string) []byte { return nil })
	for r, err := range records {
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		name := cmp.Or(p.To, r.SourceQueue)
		twin := seen.find(name, r.ID) // An archive may hold a record twice.
		if twin.isSet() {
			p.result.Skipped++
			continue
		}
		twin.set()
		switch at = at.after(name, r.ID); {
		case at.Count == p.Resume.Count && at != p.Resume:
			return ErrOtherSelection
		case at.Count <= p.Resume.Count:
			p.result.Skipped++
			continue
		}
		if err := p.put(ctx, name, r); err != nil {
			return fmt.Errorf("stopped at record %.80q, MsgId %s: %w", r.ID, r.MsgID, err)
		}
		p.unit = Doubt{Count: p.unit.Count + 1, LastMsgID: r.MsgID, LastQueue: name, IfPut: at}
		p.staged[name]++
		p.stagedBytes += len(r.Body)
		if p.unitIsFull() {
			if err := p.commit(ctx); err != nil {
				return err
			}
		}
	}
	if at.Count < p.Resume.Count {
		return ErrOtherSelection
	}
	return nil
}

func (p *remotePutter) unitIsFull() bool {
	const commitsPerSecond = 10
	return p.unit.Count >= remoteBatch || p.stagedBytes >= batchBytes || p.Rate > 0 && float64(p.unit.Count) >= p.Rate/commitsPerSecond
}

// put makes room under MAXUMSGS by committing, and waits for room on a full queue.
func (p *remotePutter) put(ctx context.Context, name string, r *message.Record) error {
	queue, err := p.open(ctx, name)
	if err != nil || p.DryRun {
		return err
	}
	for pause := time.Until(p.notBefore); ; {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		call, cancel := context.WithTimeout(context.WithoutCancel(ctx), callGrace)
		err := queue.Put(call, &r.Message, mqclient.PutOptions{Syncpoint: true, KeepContext: true})
		cancel()
		full := errors.Is(err, message.ReasonQFull) || errors.Is(err, message.ReasonQSpaceNotAvailable)
		switch {
		case errors.Is(err, message.ReasonBackedOut):
			p.forgetUnit()
			return err
		case p.unit.Count > 0 && (full || errors.Is(err, message.ReasonSyncpointLimitReached)):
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

func (p *remotePutter) open(ctx context.Context, name string) (*mqclient.Queue, error) {
	if name == "" {
		return nil, errors.New("the record has no SourceQueue; name a queue to replay it to")
	}
	if queue := p.queues[name]; queue != nil {
		return queue, nil
	}
	queue, err := p.conn.Open(ctx, name, mqclient.OpenOptions{Output: true, SetAllContext: true})
	if errors.Is(err, message.ReasonNotAuthorized) {
		err = fmt.Errorf("%w; to keep each message's context the user needs +put and +setall on the queue, and +setall on the queue manager", err)
	}
	p.queues[name] = queue
	return queue, err
}

func (p *remotePutter) commit(ctx context.Context) error {
	unit, began := p.unit, time.Now()
	if unit.Count == 0 {
		return nil
	}
	defer p.forgetUnit()
	if !p.DryRun {
		call, cancel := context.WithTimeout(context.WithoutCancel(ctx), callGrace)
		defer cancel()
		if err := p.conn.Commit(call); err != nil {
			if !errors.Is(err, message.ReasonBackedOut) {
				p.result.Doubt = &unit
			}
			return err
		}
		if p.Committed != nil {
			p.Committed(unit.IfPut)
		}
	}
	if p.Rate > 0 {
		p.notBefore = began.Add(time.Duration(float64(unit.Count) / p.Rate * float64(time.Second)))
	}
	p.result.Done = unit.IfPut
	p.result.Put += unit.Count
	for name, n := range p.staged {
		p.result.Queues[name] += n
	}
	p.report(nil)
	return nil
}

func (p *remotePutter) forgetUnit() {
	p.unit, p.stagedBytes = Doubt{}, 0
	clear(p.staged)
}

func (p *remotePutter) report(waiting error) {
	if p.Report != nil {
		p.Report(p.result.Totals, waiting)
	}
}
