package rest

import (
	"errors"
	"net/http"

	"mqbridge/internal/server/auth"
	"mqbridge/mqcore/message"
)

const csrfHeader = "Ibm-Mq-Rest-Csrf-Token"

func (h *Handler) checkLocal(r *http.Request) error {
	if err := h.users.CheckLocal(r); err != nil {
		return refuse(http.StatusForbidden, "%w", err)
	}
	return nil
}

// checkOrigin refuses what a page from elsewhere could make a browser send.
func (h *Handler) checkOrigin(r *http.Request, rt route) error {
	if h.origins.Check(r) != nil {
		return refuse(http.StatusForbidden, "a web page from another origin may not call this API; call it from a program")
	}
	if _, present := r.Header[csrfHeader]; rt.csrf && !present {
		return withID("MQWB0100E", badRequest("the header ibm-mq-rest-csrf-token is missing; send it, with any value"))
	}
	return nil
}

var errUnauthenticated = &failure{
	error:  message.Errorf(message.ReasonNotAuthorized, "the user and password are missing or wrong"),
	status: http.StatusUnauthorized, id: "MQWB0104E",
}

func (h *Handler) authenticate(r *http.Request) (string, error) {
	if user, password, given := r.BasicAuth(); given || h.users.TrustsLocal() {
		return h.checkPassword(r, user, password)
	}
	if cookie, err := r.Cookie(loginCookie); err == nil {
		if found, ok := h.logins.find(cookie.Value); ok && found.stamp == h.users.Stamp(found.user) {
			return found.user, nil
		}
	}
	return "", errUnauthenticated
}

func (h *Handler) checkPassword(r *http.Request, user, password string) (string, error) {
	user, err := h.users.LoginRequest(r, user, password)
	switch {
	case errors.Is(err, auth.ErrPassword):
		return "", errUnauthenticated
	case errors.Is(err, auth.ErrTooManyLogins):
		return "", refuse(http.StatusTooManyRequests, "%w", err)
	case err != nil:
		return "", err
	}
	return user, nil
}
