package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/internal/server/budget"
)

// maxTurnedAway is how many connections past a port's limit are kept until they
// have been told so. Any more are closed unanswered.
const maxTurnedAway = 128

// portLimits bound what callers can make an HTTP port hold.
type portLimits struct{ connections, headerBytes int }

// controlLimits are for the ports that carry no messages.
var controlLimits = portLimits{connections: 256, headerBytes: 64 << 10}

// admission limits the connections of an HTTP port. It refuses with a response,
// where a listener that stopped accepting would leave callers hanging.
type admission struct {
	setting            string
	limit              int
	seated, turnedAway *budget.Seats
	// leaving holds, for each connection, the function that frees its seat.
	leaving    sync.Map
	log        *slog.Logger
	complaints rate.Sometimes
}

type turnedAwayKey struct{}

func newAdmission(setting string, limit int, log *slog.Logger) *admission {
	return &admission{
		setting: setting, limit: limit, seated: budget.NewSeats(limit), turnedAway: budget.NewSeats(maxTurnedAway),
		log: log, complaints: rate.Sometimes{Interval: time.Minute},
	}
}

// arrive is an http.Server's ConnContext.
func (a *admission) arrive(ctx context.Context, conn net.Conn) context.Context {
	leave, ok := a.seated.Take(conn.RemoteAddr())
	if !ok {
		a.complaints.Do(func() {
			a.log.Warn("an HTTP connection was refused, as there are too many", "port", a.setting,
				"address", conn.RemoteAddr().String(), "limit", a.limit, "limitForAddress", a.limit/2)
		})
		ctx = context.WithValue(ctx, turnedAwayKey{}, true)
		leave, ok = a.turnedAway.Take(conn.RemoteAddr())
	}
	if ok {
		a.leaving.Store(conn, leave)
	} else {
		_ = conn.Close()
	}
	return ctx
}

// change is an http.Server's ConnState.
func (a *admission) change(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed && state != http.StateHijacked {
		return
	}
	if leave, ok := a.leaving.LoadAndDelete(conn); ok {
		leave.(func())()
	}
}

// refuser answers a request with 503 and a cause, in the form that its API has for errors.
type refuser func(w http.ResponseWriter, r *http.Request, cause error)

func refuseInText(w http.ResponseWriter, _ *http.Request, cause error) {
	http.Error(w, cause.Error(), http.StatusServiceUnavailable)
}

func (a *admission) guard(next http.Handler, refuse refuser) http.Handler {
	cause := fmt.Errorf("this port takes %d connections, and %d from one address; close idle ones, or try again shortly", a.limit, a.limit/2)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(turnedAwayKey{}) == nil {
			next.ServeHTTP(w, r)
			return
		}
		// The server reads what is left of a short body before it closes the connection.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(headerTimeout))
		w.Header().Set("Connection", "close")
		w.Header().Set("Retry-After", "1")
		refuse(w, r, cause)
	})
}
