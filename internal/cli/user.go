package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"mqbridge/internal/server/auth"
)

type userCmd struct {
	Add    userAddCmd    `cmd:"" help:"Add a user or change a password, which is asked for or read from standard input."`
	Remove userRemoveCmd `cmd:"" help:"Remove a user."`
	List   userListCmd   `cmd:"" help:"List the users and their groups."`
}

type usersFileFlag struct {
	File string `env:"BRIDGE_USERS" required:"" placeholder:"PATH" help:"The users file."`
}

type userAddCmd struct {
	usersFileFlag
	Name   string  `arg:"" help:"The user's name."`
	Groups *string `placeholder:"A,B" help:"The user's groups, in place of any it had. Members of mqm are administrators."`
}

func (c *userAddCmd) Run(ctx context.Context, g *globals) error {
	password, err := readPassword(ctx, g)
	if err != nil {
		return err
	}
	var groups []string
	if c.Groups != nil {
		groups = append([]string{}, strings.Fields(strings.ReplaceAll(*c.Groups, ",", " "))...)
	}
	var replaced bool
	if err := c.edit(func(file *auth.UsersFile) (err error) {
		replaced, err = file.Set(c.Name, password, groups)
		return err
	}); err != nil {
		return err
	}
	if replaced {
		fmt.Fprintf(g.stderr, "changed user %s in %s\n", c.Name, c.File)
	} else {
		fmt.Fprintf(g.stderr, "added user %s to %s; give it rights with SET AUTHREC\n", c.Name, c.File)
	}
	return nil
}

// readPassword takes no argument of the command, which other users could see.
func readPassword(ctx context.Context, g *globals) (string, error) {
	in, isFile := g.stdin.(*os.File)
	if !isFile || !term.IsTerminal(int(in.Fd())) {
		line, err := bufio.NewReader(io.LimitReader(g.stdin, 1024)).ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		return strings.TrimRight(strings.TrimPrefix(line, "\uFEFF"), "\r\n"), ctx.Err()
	}
	// In raw mode Ctrl-C ends the read, so the terminal is always put back.
	state, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(in.Fd()), state) }()
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, g.stderr}, "")
	var typed [2]string
	for i, prompt := range []string{"Password: ", "Again: "} {
		if typed[i], err = terminal.ReadPassword(prompt); err != nil {
			return "", fmt.Errorf("no password was given: %w", err)
		}
	}
	if typed[0] != typed[1] {
		return "", errors.New("the passwords differ; try again")
	}
	return typed[0], nil
}

type userRemoveCmd struct {
	usersFileFlag
	Name string `arg:"" help:"The user's name."`
}

func (c *userRemoveCmd) Run(g *globals) error {
	if err := c.edit(func(file *auth.UsersFile) error {
		if !file.Remove(c.Name) {
			return fmt.Errorf("%s has no user %q; see `bridge user list`", c.File, c.Name)
		}
		return nil
	}); err != nil {
		return err
	}
	fmt.Fprintf(g.stderr, "removed user %s from %s; end its MQ connections with STOP CONN\n", c.Name, c.File)
	return nil
}

type userListCmd struct{ usersFileFlag }

func (c *userListCmd) Run(g *globals) error {
	file, err := c.read()
	if err != nil {
		return err
	}
	groups := file.Groups()
	table := newTable(g.stdout)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(table, "%s\t%s\n", name, cmp.Or(strings.Join(groups[name], ","), "-"))
	}
	return table.Flush()
}

func (f usersFileFlag) read() (*auth.UsersFile, error) {
	text, err := os.ReadFile(f.File)
	if err != nil {
		return nil, err
	}
	return auth.ParseUsersFile(f.File, string(text))
}

// edit replaces the file in one step, so that a server never reads half of it.
// The draft doubles as a lock against another edit.
func (f usersFileFlag) edit(change func(*auth.UsersFile) error) (err error) {
	path := f.File
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("another command is editing %s; try again, or delete %s.new if none is", path, path)
	} else if err != nil {
		return err
	}
	defer func() {
		if _ = draft.Close(); err != nil {
			_ = os.Remove(draft.Name())
		}
	}()
	file, err := f.read()
	if errors.Is(err, os.ErrNotExist) {
		file, err = &auth.UsersFile{}, nil
	}
	if err != nil {
		return err
	}
	if err := change(file); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		if err := errors.Join(draft.Chmod(old.Mode().Perm()), keepOwner(draft, old)); err != nil {
			return fmt.Errorf("%w; run the command as the owner of %s", err, path)
		}
	}
	if _, err := draft.WriteString(file.Text()); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// keepOwner lets the server go on reading a file that root has edited.
func keepOwner(draft *os.File, old os.FileInfo) error {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		return draft.Chown(int(stat.Uid), int(stat.Gid))
	}
	return nil
}
