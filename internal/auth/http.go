package auth

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// CheckLocal keeps a server without passwords to this machine. A web page can
// point its own host name at 127.0.0.1, so the name that was used counts too.
func (u *Users) CheckLocal(r *http.Request) error {
	if !u.TrustsLocal() || isLoopback(r.RemoteAddr) && isLoopback(r.Host) {
		return nil
	}
	return errors.New("without passwords this server answers only local callers who name it localhost or 127.0.0.1; " +
		"use such an address, or set BRIDGE_ADMIN_PASSWORD on the server")
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// LoginRequest returns as whom a request that has passed CheckLocal acts. Its errors are Login's.
func (u *Users) LoginRequest(r *http.Request, user, password string) (string, error) {
	if u.TrustsLocal() {
		return Admin, nil
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // Callers without an address are slowed as one.
	return user, u.Login(r.Context(), from.Addr(), user, password)
}
