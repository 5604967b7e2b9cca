// Package rest serves IBM's messaging and MQSC APIs, and /api/v1. It translates
// between HTTP and the queue manager, and holds no queue rule.
package rest

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/flow/replay"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/server/budget"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// MaxHeaderBytes is for the server of a Handler. It has room for the most properties that MQ-Properties can carry.
const MaxHeaderBytes = 1 << 20

// Options configure a Handler. Manager and Users are required.
type Options struct {
	Manager *mqcore.Manager
	// Users should be the manager's Authorizer too.
	Users *auth.Users
	// Sinks is nil where none run.
	Sinks *drain.Set
	// Channels is nil where no senders and receivers run.
	Channels Channels
	// MQAddr is where MQ clients are served, or nil.
	MQAddr *net.TCPAddr
	// Archives returns those that a search reads. It is called for each search, and may be nil.
	Archives func() []Archive
	// Budget is shared with the other ways in. It may be nil.
	Budget *budget.Budget
	// Replication is for the status. It is nil, or returns nil, on one machine.
	Replication func() *apiclient.Replication
	// InTouch, if set, is asked before a put or a commit. It may wait, and fails if the journal is out of reach.
	InTouch func(context.Context) error
	// Version is the program's, for the status.
	Version string
	Logger  *slog.Logger
	// Now is the clock for idle units of work, idempotency keys and logins.
	Now func() time.Time
}

// Handler is the http.Handler for /ibmmq/rest/ and /api/v1/. It sets its own
// read and write deadlines, so its server needs only a ReadHeaderTimeout and
// an IdleTimeout; a ReadTimeout or a WriteTimeout would cut waits short.
type Handler struct {
	// manager is nil on a standby.
	manager  *mqcore.Manager
	users    *auth.Users
	sinks    *drain.Set
	channels Channels
	mqAddr   *net.TCPAddr
	archives func() []Archive
	version  string
	log      *slog.Logger

	replication func() *apiclient.Replication
	inTouch     func(context.Context) error

	mux     *http.ServeMux
	origins *http.CrossOriginProtection
	budget  *budget.Budget
	units   *units
	keys    *keys
	logins  *logins

	replays     *replay.Ledger
	replayAudit *replay.Audit

	searches   *semaphore.Weighted
	searchTime time.Duration

	// closing ends when Close begins. mu orders that with additions to running.
	mu      sync.RWMutex
	closing context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// New returns a Handler, which must be closed before the manager is.
func New(o Options) *Handler {
	if o.Now == nil {
		o.Now = time.Now
	}
	h := &Handler{
		manager: o.Manager, users: o.Users, sinks: o.Sinks, channels: o.Channels, mqAddr: o.MQAddr, version: o.Version,
		log:     cmp.Or(o.Logger, slog.Default()),
		mux:     http.NewServeMux(),
		origins: http.NewCrossOriginProtection(),
		budget:  o.Budget,
		units:   newUnits(o.Now),
		keys:    loadKeys(o.Manager, o.Now),
		logins:  newLogins(o.Now),
		replays: replay.NewLedger(o.Manager, o.Now),

		replication: o.Replication, inTouch: o.InTouch,
		archives: o.Archives, searches: semaphore.NewWeighted(maxSearches), searchTime: searchTime,
	}
	h.replayAudit = replay.NewAudit(h.log, o.Now)
	h.closing, h.cancel = context.WithCancel(context.Background())
	h.register()
	h.running.Go(h.keepHouse)
	return h
}

// Close refuses new requests, ends waits, lets the other requests finish and
// backs out the open units of work. Call it before http.Server.Shutdown.
func (h *Handler) Close() error {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.running.Wait()
	h.units.closeAll()
	h.replayAudit.Flush()
	return nil
}

var errStopping = message.Errorf(message.ReasonQMgrStopping, "the server is stopping; try again when it has restarted")

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Any response may hold a user's text, which no browser is to run or keep.
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	if !h.enter() {
		writeError(w, r, errStopping)
		return
	}
	defer h.running.Done()
	if err := h.checkLocal(r); err != nil {
		writeError(w, r, err)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	// A writer that has no deadlines, as in a test, has no slow peer either.
	deadlines := http.NewResponseController(w)
	if r.ContentLength != 0 {
		_ = deadlines.SetReadDeadline(time.Now().Add(transferTime))
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(h.closing, func() {
		defer close(interrupted)
		cancel()
		_ = deadlines.SetReadDeadline(time.Now())
		_ = deadlines.SetWriteDeadline(time.Now().Add(closingTime))
	})
	defer func() {
		if !stop() {
			<-interrupted
		}
	}()
	r = r.WithContext(ctx)
	r.URL = withTopicAsSegment(r.URL)
	h.mux.ServeHTTP(w, r)
}

func (h *Handler) enter() bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.closing.Err() != nil {
		return false
	}
	h.running.Add(1)
	return true
}

func (h *Handler) keepHouse() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-h.closing.Done():
			return
		case <-ticker.C:
			h.sweep()
		}
	}
}

func (h *Handler) sweep() {
	h.replays.Sweep()
	h.replayAudit.Sweep()
	for _, u := range h.units.closeIdle() {
		h.log.Warn("backed out an idle unit of work", "user", u.user, "idle", unitIdle)
	}
	if err := h.keys.sweep(); err != nil {
		h.log.Debug("idempotency keys were not swept, and will be later", "error", err)
	}
}
