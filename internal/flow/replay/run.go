package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

const (
	batchRecords = 1000
	batchBytes   = 4 << 20

	// Waits for room, or for a server, grow from firstPause to longestPause.
	firstPause   = 10 * time.Millisecond
	longestPause = time.Second
	// patience is how long a server may be silent, which covers a restart.
	patience = time.Minute
)

// Server takes the batches of a replay. An *apiclient.Client is one.
type Server interface {
	Replay(ctx context.Context, records []byte, o apiclient.ReplayOptions) (apiclient.ReplayResult, error)
}

// Options modify Run. Count is Run's to set.
type Options struct {
	apiclient.ReplayOptions
	// Rate is the most messages to put in a second, unless it is zero. Skipping is not limited.
	Rate float64
	// Report, if set, is called after each request, with what Run is waiting out or else nil.
	Report func(totals Totals, waiting error)
}

// Totals count the records that a replay has settled.
type Totals struct {
	// Skipped includes what this run put in a batch whose answer was lost.
	apiclient.ReplayCounts
	// Queues divides Put by destination.
	Queues map[string]int
}

// Run replays records in order. It reads ahead of the server by two batches, on
// another goroutine. After an error, all that precedes its cause is settled.
func Run(ctx context.Context, server Server, records iter.Seq2[*message.Record, error], o Options) (Totals, error) {
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	full, free := make(chan *lines, 1), make(chan *lines, 3)
	for range cap(free) {
		free <- &lines{}
	}
	var readErr error
	reading.Go(func() {
		defer close(full)
		readErr = encode(ctx, records, o.ReplayOptions, free, full)
	})
	s := sender{Options: o, server: server, window: batchRecords, totals: Totals{Queues: map[string]int{}}}
	for batch := range full {
		if err := s.send(ctx, batch); err != nil {
			return s.totals, err
		}
		s.totals.Skipped += batch.duplicates
		free <- batch
	}
	return s.totals, readErr
}

// lines is a batch as it is sent. Record i is text[starts[i]:starts[i+1]].
type lines struct {
	text   []byte
	starts []int
	// duplicates counts the records that a dry run left out.
	duplicates int
}

func (l *lines) reset() *lines {
	if cap(l.text) > 2*batchBytes {
		l.text = nil // One huge message must not keep its memory.
	}
	*l = lines{text: l.text[:0], starts: append(l.starts[:0], 0)}
	return l
}

func (l *lines) count() int { return len(l.starts) - 1 }

func (l *lines) slice(from, to int) []byte { return l.text[l.starts[from]:l.starts[to]] }

func encode(ctx context.Context, records iter.Seq2[*message.Record, error], o apiclient.ReplayOptions, free <-chan *lines, full chan<- *lines) error {
	batch := (<-free).reset()
	flush := func() error {
		select {
		case full <- batch:
			// The sender holds one batch and full another, so a third is free.
			batch = (<-free).reset()
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	// A server remembers nothing of a dry run, so it cannot know a record from an earlier batch.
	seen := newIDSet(noStoredIDs)
	for r, err := range records {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return cmp.Or(flush(), err)
		}
		if o.DryRun && !seen.add(cmp.Or(o.To, r.SourceQueue), identity(r)) {
			batch.duplicates++
			continue
		}
		batch.text = append(r.AppendJSON(batch.text), '\n')
		batch.starts = append(batch.starts, len(batch.text))
		if batch.count() == batchRecords || len(batch.text) >= batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

type sender struct {
	Options
	server Server
	totals Totals
	// window is how many records to offer. It follows how many the server takes,
	// so that a nearly full queue does not have a whole batch sent for each gap.
	window int
	pause  time.Duration
	// notBefore is when the rate allows the next put.
	notBefore time.Time
	// store is from the server's last answer.
	store string
	// silentSince is the time of the first failure since that answer.
	silentSince time.Time
}

func (s *sender) send(ctx context.Context, batch *lines) error {
	for done := 0; done < batch.count(); {
		if err := sleep(ctx, max(s.pause, time.Until(s.notBefore))); err != nil {
			return err
		}
		offered := min(s.window, batch.count()-done)
		settled, err := s.offer(ctx, batch.slice(done, done+offered))
		done += settled
		if settled < offered {
			s.window = max(2*settled, 1)
		} else {
			s.window = min(2*s.window, batchRecords)
		}
		switch {
		case err == nil:
			s.pause = 0
		case ctx.Err() != nil:
			return ctx.Err()
		case !s.passes(err):
			return stoppedAt(batch.slice(done, min(done+1, batch.count())), err)
		case settled > 0:
			s.pause = firstPause
		default:
			s.pause = min(max(2*s.pause, firstPause), longestPause)
		}
		if s.Report != nil {
			s.Report(s.totals, err)
		}
	}
	return nil
}

// offer makes one request, and returns how many records it settled and why not more.
func (s *sender) offer(ctx context.Context, records []byte) (settled int, _ error) {
	const requestsPerSecond = 10
	o, began := s.ReplayOptions, time.Now()
	limited := s.Rate > 0 && !o.DryRun
	if limited {
		o.Count = int(min(max(s.Rate/requestsPerSecond, 1), batchRecords))
	}
	result, err := s.server.Replay(ctx, records, o)
	if err != nil {
		return 0, err
	}
	if s.store != "" && s.store != result.Store {
		return 0, errors.New("the server now has another data folder, which lacks what was replayed before")
	}
	s.store, s.silentSince = result.Store, time.Time{}
	if limited {
		s.notBefore = began.Add(time.Duration(float64(result.Put) / s.Rate * float64(time.Second)))
	}
	s.totals.Add(result.ReplayCounts)
	for queue, n := range result.Queues {
		s.totals.Queues[queue] += n
	}
	if result.Refusal != nil {
		err = result.Refusal
	}
	return result.Put + result.Skipped, err
}

// passes reports whether waiting may mend an error.
func (s *sender) passes(err error) bool {
	e, ok := errors.AsType[*apiclient.Error](err)
	switch {
	case !ok:
		return false
	case errors.Is(e, message.ReasonQFull), errors.Is(e, message.ReasonQSpaceNotAvailable),
		errors.Is(e, message.ReasonStorageNotAvailable), e.Status == http.StatusTooManyRequests:
		return true
	case e.Outcome == apiclient.OutcomeUnknown, e.Status == http.StatusServiceUnavailable, e.Status == 0 && e.Reason == 0:
		s.silentSince = cmp.Or(s.silentSince, time.Now())
		return time.Since(s.silentSince) < patience
	}
	return false
}

// stoppedAt names the record, if it is what the server objected to.
func stoppedAt(line []byte, cause error) error {
	if e, ok := errors.AsType[*apiclient.Error](cause); ok && e.Status == 0 && e.Record > 0 {
		if r, err := message.ParseRecord(line); err == nil {
			return fmt.Errorf("stopped at record %.80q, MsgId %s: %w", r.ID, r.MsgID, cause)
		}
	}
	return cause
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
