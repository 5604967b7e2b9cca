package auth

import (
	"bytes"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/mqcore"
)

var here, afar = netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.0.2.7")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hashOf(password string) string {
	return string(must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)))
}

// world is a queue manager with the users admin, app, ann (of staff) and root (of mqm). Each one's password is "pw".
type world struct {
	t         *testing.T
	dir, file string
	log       bytes.Buffer
	users     *Users
	manager   *mqcore.Manager
	admin     *mqcore.Conn
	gate      *Gate
}

func newWorld(t *testing.T, script string) *world {
	w := &world{t: t, dir: t.TempDir(), file: filepath.Join(t.TempDir(), "users")}
	w.write("ann:" + hashOf("pw") + ":staff\nroot:" + hashOf("pw") + ":mqm\n")
	w.users = must(Load(Settings{"pw", "pw", w.file}, w.logger()))
	w.open()
	t.Cleanup(func() { _ = w.manager.Close() })
	w.run("DEFINE CHANNEL(C) CHLTYPE(SVRCONN)\nDEFINE CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN)\n" +
		"ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(0)\n" + script)
	return w
}

func (w *world) logger() *slog.Logger { return slog.New(slog.NewTextHandler(&w.log, nil)) }

func (w *world) write(users string) {
	check(w.t, os.WriteFile(w.file+".new", []byte(users), 0o600))
	check(w.t, os.Rename(w.file+".new", w.file))
}

func (w *world) open() {
	w.manager = must(mqcore.Open(w.dir, mqcore.Options{Authorizer: w.users, Logger: slog.New(slog.DiscardHandler)}))
	w.gate = NewGate(w.manager, w.users, w.logger())
	w.admin = must(w.manager.Connect(mqcore.Identity{User: Admin}))
}

func (w *world) restart() {
	check(w.t, w.manager.Close())
	w.open()
}

func (w *world) run(script string) {
	w.t.Helper()
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" {
			if result := mqsc.Run(w.admin, line); result.Reason != 0 {
				w.t.Fatalf("%s: %v", line, result.Text)
			}
		}
	}
}

func (w *world) wantLog(text string) {
	w.t.Helper()
	if !strings.Contains(w.log.String(), text) {
		w.t.Errorf("the log lacks %q:\n%s", text, &w.log)
	}
}
