package connect

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"mqbridge/internal/server/auth"
)

// requestTimeout is Connect's.
const requestTimeout = 90 * time.Second

// reply is a route's answer. A nil body is none.
type reply struct {
	code     int
	body     any
	location string
}

func ok(body any) (reply, error) { return reply{code: http.StatusOK, body: body}, nil }

type route func(*http.Request) (reply, error)

// Handler returns Connect's REST API. It answers 503 until Attach. It sets its own
// deadlines, so its server needs only a ReadHeaderTimeout and an IdleTimeout.
func (c *Connectors) Handler() http.Handler {
	mux := http.NewServeMux()
	for path, methods := range c.routes() {
		serve := func(w http.ResponseWriter, r *http.Request) { c.serve(w, r, byMethod(methods)) }
		mux.HandleFunc(path+"/{$}", serve)
		if path != "" {
			mux.HandleFunc(path, serve)
		}
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		c.serve(w, r, func(*http.Request) (reply, error) { return reply{}, notFound("HTTP 404 Not Found") })
	})
	return mux
}

func byMethod(methods map[string]route) route {
	return func(r *http.Request) (reply, error) {
		if found := methods[strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1)]; found != nil {
			return found(r)
		}
		return reply{}, refuse(http.StatusMethodNotAllowed, "HTTP 405 Method Not Allowed")
	}
}

func (c *Connectors) serve(w http.ResponseWriter, r *http.Request, answer route) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	// A writer that has no deadlines, as in a test, has no slow peer either.
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetReadDeadline(time.Now().Add(requestTimeout))
	r = r.WithContext(ctx)
	r.Body = http.MaxBytesReader(w, r.Body, maxStoredBytes)

	result, err := reply{}, c.admit(r)
	if err == nil {
		err = checkRepeats(r)
	}
	if err == nil {
		result, err = answer(r)
	}
	if err != nil {
		refused, isRefusal := errors.AsType[*refusal](err)
		if !isRefusal {
			refused = &refusal{http.StatusInternalServerError, err.Error()}
		}
		result = reply{code: refused.Code, body: refused}
	}
	_ = deadlines.SetWriteDeadline(time.Now().Add(requestTimeout))
	result.send(w)
}

// checkRepeats refuses a parameter of which only one value would be read.
func checkRepeats(r *http.Request) error {
	for name, values := range r.URL.Query() {
		if len(values) > 1 && name != "expand" {
			return refuse(http.StatusBadRequest, "parameter %.80q is given more than once; keep one", name)
		}
	}
	return nil
}

func (p reply) send(w http.ResponseWriter) {
	header := w.Header()
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	if p.code == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", `Basic realm="mqbridge"`)
	}
	if p.location != "" {
		header.Set("Location", p.location)
	}
	if p.body == nil {
		w.WriteHeader(p.code)
		return
	}
	header.Set("Content-Type", "application/json")
	w.WriteHeader(p.code)
	_ = json.NewEncoder(w).Encode(p.body) // The caller has gone.
}

// admit lets in administrators, and no web page of another origin.
func (c *Connectors) admit(r *http.Request) error {
	users := c.o.Users
	if err := users.CheckLocal(r); err != nil {
		return refuse(http.StatusForbidden, "%s", err)
	}
	if new(http.CrossOriginProtection).Check(r) != nil {
		return refuse(http.StatusForbidden, "a web page from another origin may not call this API; call it from a program")
	}
	user, password, given := r.BasicAuth()
	if !given && !users.TrustsLocal() {
		return refuse(http.StatusUnauthorized, "%s", auth.ErrPassword)
	}
	switch user, err := users.LoginRequest(r, user, password); {
	case errors.Is(err, auth.ErrPassword):
		return refuse(http.StatusUnauthorized, "%s", err)
	case errors.Is(err, auth.ErrTooManyLogins):
		return refuse(http.StatusTooManyRequests, "%s", err)
	case err != nil:
		return err
	case !users.Administers(user):
		return refuse(http.StatusForbidden, "only an administrator may use this API; log in as one")
	case c.sinks() == nil:
		return refuse(http.StatusServiceUnavailable, "the server is starting; try again shortly")
	}
	return nil
}

// inTurn runs a change after those before it. Once begun it is finished, even if the caller hangs up.
func (c *Connectors) inTurn(r *http.Request, change func(context.Context) (reply, error)) (reply, error) {
	if err := c.turn.Acquire(r.Context(), 1); err != nil {
		return reply{}, refuse(http.StatusConflict, "other changes are still under way; try again")
	}
	defer c.turn.Release(1)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), requestTimeout)
	defer cancel()
	return change(ctx)
}
