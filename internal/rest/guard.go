package rest

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"mqbridge/internal/auth"
	"mqbridge/mqcore/message"
)

const csrfHeader = "Ibm-Mq-Rest-Csrf-Token"

// checkLocal keeps a server without passwords to this machine. A web page can
// point its own host name at 127.0.0.1, so the name that was used counts too.
func (h *Handler) checkLocal(r *http.Request) error {
	if !h.users.TrustsLocal() || isLoopback(r.RemoteAddr) && isLoopback(r.Host) {
		return nil
	}
	return refuse(http.StatusForbidden,
		"without passwords this server answers only local callers who name it localhost or 127.0.0.1; "+
			"use such an address, or set BRIDGE_ADMIN_PASSWORD on the server")
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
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
	if h.users.TrustsLocal() {
		return auth.Admin, nil
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // Callers without an address are slowed as one.
	switch err := h.users.Login(r.Context(), from.Addr(), user, password); {
	case errors.Is(err, auth.ErrPassword):
		return "", errUnauthenticated
	case errors.Is(err, auth.ErrTooManyLogins):
		return "", refuse(http.StatusTooManyRequests, "%w", err)
	case err != nil:
		return "", err
	}
	return user, nil
}
