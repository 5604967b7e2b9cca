package replay

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
)

// The audit logs at most two lines for each of maxAudited+1 requesters in an auditInterval.
const (
	auditInterval = 10 * time.Second
	maxAudited    = 32
	// maxAuditedQueues bounds the destinations that a line names.
	maxAuditedQueues = 20
)

// Requester says who is replaying what.
type Requester struct {
	User, Address string
	// Selection is the client's own account of what it has selected.
	Selection string
	Again     bool
}

// Audit logs replays. A requester's first batch is logged at once, and the counts
// of later ones are added up for a line every auditInterval.
type Audit struct {
	logger *slog.Logger
	now    func() time.Time

	mu      sync.Mutex
	tallies map[Requester]*tally
}

type tally struct {
	logged time.Time
	counts apiclient.ReplayCounts
	queues map[string]bool
}

// NewAudit returns an Audit, which needs a call of Sweep every second or so.
func NewAudit(logger *slog.Logger, now func() time.Time) *Audit {
	return &Audit{logger: logger, now: now, tallies: map[Requester]*tally{}}
}

// Note adds a batch that was committed, and the queues that its records were for.
func (a *Audit) Note(who Requester, queues []string, counts apiclient.ReplayCounts) {
	if counts.Put+counts.Skipped == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tallies[who] == nil && len(a.tallies) >= maxAudited {
		who = Requester{User: "(several)", Address: "(several)", Selection: "(several)"}
	}
	t := a.tallies[who]
	if t == nil {
		t = &tally{queues: map[string]bool{}}
		a.tallies[who] = t
	}
	t.counts.Add(counts)
	for _, name := range queues {
		if len(t.queues) < maxAuditedQueues {
			t.queues[name] = true
		}
	}
	if t.logged.IsZero() {
		a.log(who, t)
	}
}

// Sweep logs the counts that are due.
func (a *Audit) Sweep() { a.logOlderThan(auditInterval) }

// Flush logs all the counts that are left.
func (a *Audit) Flush() { a.logOlderThan(0) }

func (a *Audit) logOlderThan(age time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for who, t := range a.tallies {
		switch {
		case a.now().Sub(t.logged).Abs() < age:
		case t.counts == apiclient.ReplayCounts{}:
			delete(a.tallies, who)
		default:
			a.log(who, t)
		}
	}
}

func (a *Audit) log(who Requester, t *tally) {
	c := t.counts
	a.logger.Info("replayed messages", "user", who.User, "address", who.Address,
		"to", strings.Join(slices.Sorted(maps.Keys(t.queues)), ","), "selection", who.Selection, "again", who.Again,
		"put", c.Put, "alreadyReplayed", c.AlreadyReplayed(), "stillQueued", c.Queued, "expired", c.Expired, "masked", c.Masked)
	*t = tally{logged: a.now(), queues: map[string]bool{}}
}
