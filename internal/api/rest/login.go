package rest

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	loginCookie      = "LtpaToken2"
	loginLifetime    = 2 * time.Hour
	maxLoginsPerUser = 1000
)

// tokenDigest stands for a token in memory, so that the time of a look-up says nothing about it.
type tokenDigest = [sha256.Size]byte

type login struct {
	user string
	// stamp is the user's at the login, which a new password or a removal ends.
	stamp   string
	expires time.Time
}

// logins holds the tokens of login cookies. A user's oldest makes way for a new one.
type logins struct {
	now func() time.Time

	mu      sync.Mutex
	byToken map[tokenDigest]login
	byUser  map[string][]tokenDigest
}

func newLogins(now func() time.Time) *logins {
	return &logins{now: now, byToken: map[tokenDigest]login{}, byUser: map[string][]tokenDigest{}}
}

func (l *logins) add(user, stamp string) (token string) {
	token = rand.Text()
	digest := sha256.Sum256([]byte(token))
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.byUser[user]
	if len(own) == maxLoginsPerUser {
		delete(l.byToken, own[0])
		own = own[1:]
	}
	l.byToken[digest], l.byUser[user] = login{user, stamp, l.now().Add(loginLifetime)}, append(own, digest)
	return token
}

func (l *logins) find(token string) (login, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, ok := l.byToken[sha256.Sum256([]byte(token))]
	return found, ok && l.now().Before(found.expires)
}

func (l *logins) remove(token string) {
	digest := sha256.Sum256([]byte(token))
	l.mu.Lock()
	defer l.mu.Unlock()
	if found, ok := l.byToken[digest]; ok {
		delete(l.byToken, digest)
		l.byUser[found.user] = slices.DeleteFunc(l.byUser[found.user], func(d tokenDigest) bool { return d == digest })
	}
}

func logIn(c *call) error {
	var given struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}
	if err := c.readJSON(&given); err != nil {
		return err
	}
	stamp := c.h.users.Stamp(given.Username) // First, so that a change during the check counts.
	user, err := c.h.checkPassword(c.r, given.Username, given.Password)
	if err != nil {
		return err
	}
	c.setLoginCookie(c.h.logins.add(user, stamp), int(loginLifetime.Seconds()))
	return c.sendNothing()
}

func logOut(c *call) error {
	if cookie, err := c.r.Cookie(loginCookie); err == nil {
		c.h.logins.remove(cookie.Value)
	}
	c.setLoginCookie("", -1)
	return c.sendNothing()
}

func showLogin(c *call) error {
	roles := []string{"MQWebUser"}
	if c.h.users.Administers(c.user) {
		roles = append(roles, "MQWebAdmin")
	}
	return c.sendJSON(http.StatusOK, map[string][]map[string]any{"user": {{"name": c.user, "role": roles}}})
}

func (c *call) setLoginCookie(token string, maxAge int) {
	http.SetCookie(c.w, &http.Cookie{
		Name: loginCookie, Value: token, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: c.r.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
}
