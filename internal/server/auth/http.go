package auth

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// CheckLocal keeps a server without passwords to this machine. A web page can
// point its own host name at 127.0.0.1, so the name that was used counts too.
func (u *Users) CheckLocal(r *http.Request) error {
	if !u.TrustsLocal() {
		return nil
	}
	if !isLoopback(r.RemoteAddr) || !isLoopback(r.Host) {
		return errors.New("without passwords this server answers only local callers who name it localhost or 127.0.0.1; " +
			"use such an address, or set BRIDGE_ADMIN_PASSWORD on the server")
	}
	if check, _ := u.policy.Load().forHTTP(); check == "REQUIRED" || check == "REQDADM" {
		return fmt.Errorf("CHCKLOCL(%s) asks for a password, and no user has one; restart the server with BRIDGE_ADMIN_PASSWORD set", check)
	}
	return nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// LoginRequest returns as whom a request that has passed CheckLocal acts. Its errors are Login's.
// Without passwords that is Admin, or once there are authority records the user that it names, if any.
func (u *Users) LoginRequest(r *http.Request, user, password string) (string, error) {
	if u.TrustsLocal() {
		if _, hasRecords := u.policy.Load().forHTTP(); hasRecords && user != "" {
			return user, nil
		}
		return Admin, nil
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // Callers without an address are slowed as one.
	return user, u.Login(r.Context(), from.Addr(), user, password)
}
