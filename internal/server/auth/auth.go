// Package auth knows who the users are, who may connect, and what each may do.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"

	"mqbridge/internal/support/reload"
)

// The built-in users.
const (
	// Admin may do everything.
	Admin = "admin"
	// App may use and display queues and topics, but few that are named SYSTEM.*,
	// until an authority record names it.
	App = "app"
	// mqm is IBM's name for the privileged user and group.
	mqm = "mqm"
)

// Why a login fails.
var (
	ErrPassword = errors.New("the user and password are missing or wrong")
	// ErrTooManyLogins says nothing of the password.
	ErrTooManyLogins = errors.New("too many logins have failed or are waiting; try again in a minute")
)

// Settings say who can log in.
type Settings struct {
	// A built-in user whose password is blank has that of the users file, if any.
	AdminPassword, AppPassword string
	// UsersFile is a path, or blank.
	UsersFile string
}

// Users checks passwords, and is the queue manager's mqcore.Authorizer.
type Users struct {
	key      []byte
	digests  atomic.Pointer[map[string]digest] // of the built-in users
	file     *reload.Value[accounts]           // nil without a users file
	hashing  *semaphore.Weighted
	failures *throttle
	policy   atomic.Pointer[policy]
	// Each has its own allowance, so that a flood of one kind hides none of the other.
	loginLog, accessLog *refusalLog
}

// A digest stands for a password in memory. It is keyed, and quick to compare.
type digest []byte

// New returns the built-in users alone. One whose password is blank cannot log in.
func New(adminPassword, appPassword string) *Users {
	return newUsers(Settings{AdminPassword: adminPassword, AppPassword: appPassword}, slog.New(slog.DiscardHandler))
}

// Load returns the built-in users and those of the users file, which it follows. Refusals go to logger.
func Load(s Settings, logger *slog.Logger) (u *Users, err error) {
	u = newUsers(s, logger)
	if s.UsersFile != "" {
		read := func() (*accounts, error) { return readAccounts(s.UsersFile) }
		if u.file, err = reload.New([]string{s.UsersFile}, read, logger); err != nil {
			return nil, err
		}
	}
	return u, nil
}

func newUsers(s Settings, logger *slog.Logger) *Users {
	u := &Users{
		key: []byte(rand.Text()),
		// Logins leave half the processors to messages.
		hashing:  semaphore.NewWeighted(int64(max(runtime.GOMAXPROCS(0)/2, 1))),
		failures: newThrottle(),
		loginLog: newRefusalLog(logger), accessLog: newRefusalLog(logger),
	}
	u.digests.Store(new(u.digestsOf(s.AdminPassword, s.AppPassword)))
	u.policy.Store(newPolicy())
	return u
}

// Stage reads the users file again. It and the given passwords take effect when apply is called.
// TrustsLocal never changes, as the addresses that are served were chosen by it.
func (u *Users) Stage(adminPassword, appPassword string) (apply func(), err error) {
	digests, applyFile := u.digestsOf(adminPassword, appPassword), func() {}
	if u.file != nil {
		if applyFile, err = u.file.Stage(); err != nil {
			return nil, err
		}
	} else if (len(digests) == 0) != u.TrustsLocal() {
		return nil, errors.New("setting the first password, or removing the last, needs a restart")
	}
	return func() {
		applyFile()
		u.digests.Store(&digests)
	}, nil
}

func (u *Users) digestsOf(adminPassword, appPassword string) map[string]digest {
	digests := map[string]digest{}
	for user, password := range map[string]string{Admin: adminPassword, App: appPassword} {
		if password != "" {
			digests[user] = u.digest(password)
		}
	}
	return digests
}

func (u *Users) builtIn() map[string]digest { return *u.digests.Load() }

func (u *Users) digest(password string) digest {
	mac := hmac.New(sha256.New, u.key)
	mac.Write([]byte(password))
	return mac.Sum(nil)
}

// TrustsLocal reports that there is no password and no users file, so that local
// callers act as Admin and all others must be refused. Emptying the file does not bring it about.
func (u *Users) TrustsLocal() bool { return len(u.builtIn()) == 0 && u.file == nil }

// Administers reports whether the user is privileged: it may do everything to
// the queue manager, and operate the server itself, such as its sinks.
func (u *Users) Administers(user string) bool {
	return user == Admin || user == mqm || slices.Contains(u.groupsOf(user), mqm)
}

// groupsOf does not touch the disk, because the manager's lock may be held.
func (u *Users) groupsOf(user string) []string {
	if u.file != nil {
		if a := u.file.Last().byName[user]; a != nil {
			return a.groups
		}
	}
	return nil
}

// Stamp returns a value that changes when the user is removed or given another
// password, so that a session can end then. It must stay in memory.
func (u *Users) Stamp(user string) string {
	if u.file != nil {
		if a := u.file.Fresh().byName[user]; a != nil && u.builtIn()[user] == nil {
			return a.hash
		}
	}
	return string(u.builtIn()[user])
}

func (u *Users) hasPassword(user string) bool { return u.Stamp(user) != "" }

// Login checks a password that came over HTTP, and logs a refusal. It returns
// ErrPassword or ErrTooManyLogins, or the error of ctx.
func (u *Users) Login(ctx context.Context, from netip.Addr, user, password string) error {
	err := u.login(ctx, from, user, password)
	if err != nil && ctx.Err() == nil {
		u.loginLog.warn("refused a login", "user", clip(user), "address", from, "cause", err)
	}
	return err
}

// login holds back right and wrong answers alike after repeated failures. Were
// only wrong ones slow, a guesser would not wait for them.
func (u *Users) login(ctx context.Context, from netip.Addr, user, password string) error {
	attempt := u.failures.attempt(user, from)
	right, err := u.check(ctx, attempt, user, password)
	if err != nil {
		return err
	}
	if err := attempt.settle(ctx, right); err != nil || right {
		return err
	}
	return ErrPassword
}

func (u *Users) check(ctx context.Context, attempt attempt, user, password string) (bool, error) {
	given := u.digest(password)
	if u.file == nil {
		return hmac.Equal(given, u.builtIn()[user]), nil
	}
	all := u.file.Fresh()
	if want := u.builtIn()[user]; want != nil {
		return hmac.Equal(given, want), nil
	}
	a := all.byName[user]
	switch {
	case attempt.hopeless(): // Or only a wrong password would queue for its refusal.
		return false, ErrTooManyLogins
	case password == "" || len(password) > maxPasswordBytes:
		return false, nil
	case a.remembers(given):
		return true, nil
	}

	waiting, cancel := context.WithTimeoutCause(ctx, longestWait, ErrTooManyLogins)
	defer cancel()
	if u.hashing.Acquire(waiting, 1) != nil {
		return false, context.Cause(waiting)
	}
	defer u.hashing.Release(1)
	switch {
	case a.remembers(given): // Of many who log in at once, only the first pays.
		return true, nil
	case attempt.hopeless():
		return false, ErrTooManyLogins
	case a == nil:
		_ = bcrypt.CompareHashAndPassword([]byte(all.decoy), []byte(password))
		return false, nil
	}
	right := bcrypt.CompareHashAndPassword([]byte(a.hash), []byte(password)) == nil
	if right {
		a.verified.Store(&given)
	}
	return right, nil
}
