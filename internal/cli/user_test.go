package cli

import (
	"errors"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/internal/server/auth"
	"mqbridge/testenv"
)

func TestUsersAreAddedChangedAndRemoved(t *testing.T) {
	file := usersFileFlag{filepath.Join(t.TempDir(), "users")}
	add := func(name, input string, groups *string) error {
		return (&userAddCmd{file, name, groups}).Run(t.Context(), &globals{stdin: strings.NewReader(input), stderr: io.Discard})
	}
	remove := func(name string) error { return (&userRemoveCmd{file, name}).Run(&globals{stderr: io.Discard}) }
	testenv.Require(t, add("ann", "first\n", new("staff, mqm")))
	users, err := auth.Load(auth.Settings{UsersFile: file.File}, slog.New(slog.DiscardHandler))
	testenv.Require(t, err)
	testenv.Require(t, add("joe", "pw", nil))
	testenv.Require(t, add("kim", "pw", new("staff")))
	testenv.Require(t, add("kim", "pw", new("")))
	testenv.Require(t, add("ann", " second\r\n", nil))
	testenv.Require(t, remove("joe"))
	for i, err := range []error{remove("joe"), add("a:b", "pw", nil), add("lee", "\n", nil), add("lee", strings.Repeat("x", 73), nil)} {
		if err == nil {
			t.Errorf("bad command %d succeeded", i)
		}
	}

	testenv.Require(t, users.Login(t.Context(), netip.Addr{}, "ann", " second"))
	if err := users.Login(t.Context(), netip.Addr{}, "joe", "pw"); !errors.Is(err, auth.ErrPassword) {
		t.Errorf("a removed user got %v", err)
	}
	var listed strings.Builder
	testenv.Require(t, (&userListCmd{file}).Run(&globals{stdout: &listed}))
	info, err := os.Stat(file.File)
	testenv.Require(t, err)
	left, _ := filepath.Glob(file.File + "?*")
	if listed.String() != "ann  staff,mqm\nkim  -\n" || info.Mode().Perm() != 0o600 || left != nil {
		t.Errorf("listed %q with mode %v, and left %v", &listed, info.Mode(), left)
	}
}
