package replay

import (
	"time"

	"mqbridge/mqcore"
)

const (
	// maxRuns and runIdle bound what is kept for runs whose clients were killed.
	maxRuns = 16
	runIdle = time.Hour
)

// run is what the server keeps in memory from the start of a replay to its end.
type run struct {
	census *mqcore.Census
	used   time.Time
	// dryMatched takes the place of the stored set in a dry run.
	dryMatched *idSet
	recent     recentPuts
}

// BeginRun starts a run, if it has not begun. Whatever is on a queue now counts as
// still queued for all of the run's batches, even if a consumer then takes it.
func (l *Ledger) BeginRun(id string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.run(id)
	return err
}

// EndRun forgets a run, if it exists.
func (l *Ledger) EndRun(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endRun(id)
}

// Sweep ends the runs that have been idle for long. It does nothing during a batch.
func (l *Ledger) Sweep() {
	if !l.mu.TryLock() {
		return
	}
	defer l.mu.Unlock()
	for id, r := range l.runs {
		if l.now().Sub(r.used) > runIdle {
			l.endRun(id)
		}
	}
}

// run begins one that it does not know, as after a restart.
func (l *Ledger) run(id string) (*run, error) {
	if l.runs[id] == nil {
		census, err := l.manager.BeginCensus()
		if err != nil {
			return nil, err
		}
		if len(l.runs) >= maxRuns {
			l.endRun(l.idlestRun())
		}
		l.runs[id] = &run{census: census, dryMatched: l.stored(spaceMatched)}
	}
	l.runs[id].used = l.now()
	return l.runs[id], nil
}

func (l *Ledger) idlestRun() (idlest string) {
	for id, r := range l.runs {
		if idlest == "" || r.used.Before(l.runs[idlest].used) {
			idlest = id
		}
	}
	return idlest
}

func (l *Ledger) endRun(id string) {
	if r := l.runs[id]; r != nil {
		r.census.Close()
		delete(l.runs, id)
	}
}
