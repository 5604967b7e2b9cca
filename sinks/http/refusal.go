package http

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"mqbridge/sinks"
)

// refusal is a reply other than 2xx. It keeps none of the reply's text, which
// may echo the message or a secret.
type refusal struct {
	host       string
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.host, r.status, http.StatusText(r.status)))
	switch {
	case isTemporary(r.status) || r.blamesContent():
		return text
	case r.status/100 == 3:
		return text + "; redirects are not followed, so set url to the final address"
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		return text + "; check the credentials in customHeaders and signingSecret"
	}
	return text + "; check that url names an endpoint that takes a POST"
}

// blamesContent tells a fault of the message from one of the receiver or the settings.
func (r *refusal) blamesContent() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType,
		http.StatusUnprocessableEntity, http.StatusRequestHeaderFieldsTooLarge:
		return true
	}
	return false
}

// isTemporary includes 409, which says that an earlier attempt with the same key is still running.
func isTemporary(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	}
	return status >= 500
}

// halt is an error that stops the sink until an operator resumes it.
type halt struct{ error }

func (halt) Is(target error) bool { return target == sinks.ErrUnrecognised }
