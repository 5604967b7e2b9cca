package auth

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func wantLogins(t *testing.T, users *Users, cases string) {
	t.Helper()
	for c := range strings.FieldsSeq(cases) {
		c, negated := strings.CutPrefix(c, "!")
		user, password, _ := strings.Cut(c, ":")
		if err := users.Login(t.Context(), afar, user, password); errors.Is(err, ErrPassword) != negated || (err == nil) == negated {
			t.Errorf("%s: %v", c, err)
		}
	}
}

func TestOnlyAUsersOwnPasswordIsAccepted(t *testing.T) {
	users := New("secret", "")
	if users.TrustsLocal() || !New("", "").TrustsLocal() {
		t.Error("local callers must be trusted exactly when no password is set")
	}
	wantLogins(t, users, "admin:secret !admin:secre !admin: !app: !app:secret !:")
}

func TestTheUsersFileIsFollowed(t *testing.T) {
	w := newWorld(t, "")
	wantLogins(t, w.users, "ann:pw ann:pw !ann:no !Ann:pw !joe:pw admin:pw")
	stamp, long := w.users.Stamp("ann"), strings.Repeat("x", maxPasswordBytes)
	w.write("ann:" + hashOf("new") + ":mqm\nadmin:" + hashOf("other") + "\njoe:" + hashOf(long))
	wantLogins(t, w.users, "!ann:pw ann:new !root:pw admin:pw !admin:other joe:"+long+" !joe:"+long+"x")
	if !w.users.Administers("ann") || w.users.Administers("root") || w.users.Stamp("ann") == stamp {
		t.Error("the old groups or the old stamp still hold")
	}
	w.write("ann:hunter2")
	wantLogins(t, w.users, "ann:new")
	if w.wantLog("users:1: expected name:hash"); strings.Contains(w.log.String(), "hunter2") {
		t.Error("the log holds a password")
	}
	w.write("")
	if wantLogins(t, w.users, "!ann:new"); must(Load(Settings{UsersFile: w.file}, w.logger())).TrustsLocal() {
		t.Error("an empty users file makes the server trust its callers")
	}
}

func TestAStoredUsersFileStillWorks(t *testing.T) {
	users := must(Load(Settings{UsersFile: "testdata/users"}, slog.New(slog.DiscardHandler)))
	if wantLogins(t, users, "ann:first joe:second"); !users.Administers("ann") || users.Administers("joe") {
		t.Error("only ann is in mqm")
	}
}

func TestAUsersFileIsReadAsPeopleSaveIt(t *testing.T) {
	hash := hashOf("pw")
	file := must(ParseUsersFile("f", "\uFEFF# staff\r\n\r\n ann : "+hash+" : a, b \r\njoe:"+hash+":"))
	if got := file.Groups(); !reflect.DeepEqual(got, map[string][]string{"ann": {"a", "b"}, "joe": nil}) {
		t.Errorf("got %v", got)
	}
	for text, want := range map[string]string{
		"\nann:$apr1$salt$hash":          "f:2: expected name:hash",
		"ann:" + hash + "x":              "f:1: expected name:hash",
		"ann:" + hash + "\nann:" + hash:  "f:2: user \"ann\" is there twice",
		"ann:" + hash + ":staff # sales": "f:1: the name of a user or group",
		"\xff\xfea\x00":                  "not UTF-8",
	} {
		if _, err := ParseUsersFile("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzUsersFile(f *testing.F) {
	f.Add("# c\r\nann:" + hashOf("pw") + ":a,b\n")
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := ParseUsersFile("f", text); err == nil {
			if again, err := ParseUsersFile("f", file.Text()); err != nil || !reflect.DeepEqual(again.Groups(), file.Groups()) {
				t.Errorf("the file changes when it is saved: %v", err)
			}
		}
	})
}

func TestAThousandLoginsNeedNoSecondHash(t *testing.T) {
	w := newWorld(t, "")
	wantLogins(t, w.users, "ann:pw")
	for w.users.hashing.TryAcquire(1) { //nolint:revive // Nobody can hash from here on.
	}
	var logins sync.WaitGroup
	for range 1000 {
		logins.Go(func() { wantLogins(t, w.users, "ann:pw") })
	}
	logins.Wait()
}

func TestRepeatedFailuresSlowRightAndWrongAlike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		users := New("pw", "pw")
		takes := func(want time.Duration, from netip.Addr, user, password string) {
			t.Helper()
			start := time.Now()
			if _ = users.Login(t.Context(), from, user, password); time.Since(start) != want {
				t.Errorf("%s:%s from %s took %v, want %v", user, password, from, time.Since(start), want)
			}
		}
		for range 5 {
			takes(0, afar, App, "no")
		}
		if users.failures.attempt(App, afar).slots[0] == users.failures.attempt(Admin, afar).slots[0] ||
			users.failures.attempt(App, afar).slots[0] == users.failures.attempt(App, here).slots[0] {
			t.Skip("two of the keys share a slot under this seed")
		}
		takes(0, afar, Admin, "pw")
		takes(0, here, App, "pw")
		takes(time.Second, afar, App, "no")
		takes(time.Second, afar, App, "pw")
		time.Sleep(time.Minute)
		takes(0, afar, App, "no")
	})
}

func TestAHopelessLoginIsRefusedAsSoonForAWrongPasswordAsForARememberedOne(t *testing.T) {
	w := newWorld(t, "")
	wantLogins(t, w.users, "ann:pw")
	for w.users.hashing.TryAcquire(1) { //nolint:revive // Whoever needs a hash must wait.
	}
	synctest.Test(t, func(t *testing.T) {
		w.users.failures = newThrottle()
		for attempt := w.users.failures.attempt("ann", afar); !attempt.hopeless(); {
			attempt.wait(true)
		}
		for _, password := range []string{"pw", "no"} {
			start := time.Now()
			if err := w.users.Login(t.Context(), afar, "ann", password); !errors.Is(err, ErrTooManyLogins) || time.Since(start) != 0 {
				t.Errorf("%s: %v after %v", password, err, time.Since(start))
			}
		}
	})
}

func TestManyFailuresAtOnceGetFewAnswersAndFewLines(t *testing.T) {
	for limit, who := range map[int64]func(int) (string, netip.Addr){
		15:  func(i int) (string, netip.Addr) { return App, netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", i)) },
		150: func(i int) (string, netip.Addr) { return fmt.Sprint("user", i), afar },
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			users := must(Load(Settings{AppPassword: "pw"}, slog.New(slog.NewTextHandler(&log, nil))))
			var logins sync.WaitGroup
			var answered atomic.Int64
			for i := range 1000 {
				logins.Go(func() {
					if user, from := who(i); errors.Is(users.Login(t.Context(), from, user, "no"), ErrPassword) {
						answered.Add(1)
					}
				})
			}
			synctest.Wait()
			if _, from := who(0); !errors.Is(users.Login(t.Context(), from, App, "pw"), ErrTooManyLogins) {
				t.Error("the right password could be told from the wrong ones")
			}
			logins.Wait()
			lines := strings.Count(log.String(), "\n")
			if answered.Load() != limit || lines > refusalBurst+10 || !strings.Contains(log.String(), "unlogged=") {
				t.Errorf("%d answers, want %d; %d lines", answered.Load(), limit, lines)
			}
		})
	}
}
