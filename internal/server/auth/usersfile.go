package auth

import (
	"crypto/hmac"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
)

// A users file is htpasswd's, with an optional third field. A hash names its own version.
//
//	# a comment
//	name:bcrypt-hash[:group,group]
const (
	// maxPasswordBytes is all that bcrypt reads.
	maxPasswordBytes = 72
	maxNameBytes     = 64
	hashBytes        = 60
	// maxCost is htpasswd's. One login then takes several seconds.
	maxCost = 17
)

type account struct {
	name, hash string
	groups     []string
	// verified is the password that last matched the hash: a cache of one entry a user.
	verified atomic.Pointer[digest]
}

func (a *account) remembers(given digest) bool {
	if a == nil {
		return false
	}
	verified := a.verified.Load()
	return verified != nil && hmac.Equal(given, *verified)
}

type accounts struct {
	byName map[string]*account
	// decoy is hashed against for an unknown user, who then takes as long to refuse as a known one.
	decoy string
}

func readAccounts(path string) (*accounts, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the users file %s does not exist; create it with `bridge user add NAME`", path)
	} else if err != nil {
		return nil, err
	}
	file, err := ParseUsersFile(path, string(text))
	if err != nil {
		return nil, err
	}
	all := &accounts{byName: map[string]*account{}}
	for _, line := range file.lines {
		if line.account != nil {
			all.byName[line.name], all.decoy = line.account, line.hash
		}
	}
	return all, nil
}

// UsersFile is the text of a users file, for editing. Comments and order are kept.
type UsersFile struct{ lines []userLine }

type userLine struct {
	text     string
	*account // nil for a comment or a blank line
}

// ParseUsersFile reads text. Errors give path and a line number, and never quote
// the line, which may hold a password.
func ParseUsersFile(path, text string) (*UsersFile, error) {
	file, seen := &UsersFile{}, map[string]bool{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSpace(line)
		a, err := parseAccount(line)
		if err == nil && a != nil {
			if seen[a.name] {
				err = fmt.Errorf("user %q is there twice; delete one of the lines", a.name)
			}
			seen[a.name] = true
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(file.lines)+1, err)
		}
		file.lines = append(file.lines, userLine{line, a})
	}
	return file, nil
}

func parseAccount(line string) (*account, error) {
	switch {
	case line == "" || line[0] == '#':
		return nil, nil
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return nil, errors.New("the line is not UTF-8 text; save the file in that encoding")
	}
	name, rest, _ := strings.Cut(line, ":")
	hash, groups, _ := strings.Cut(rest, ":")
	a := &account{name: strings.TrimSpace(name), hash: strings.TrimSpace(hash)}
	for group := range strings.SplitSeq(groups, ",") {
		if group = strings.TrimSpace(group); group != "" {
			a.groups = append(a.groups, group)
		}
	}
	if cost, err := bcrypt.Cost([]byte(a.hash)); err != nil || cost > maxCost || len(a.hash) != hashBytes {
		return nil, fmt.Errorf("expected name:hash or name:hash:groups, with a bcrypt hash of cost %d at most; "+
			"make the line with `bridge user add` or `htpasswd -B`", maxCost)
	}
	return a, a.checkNames()
}

func (a *account) checkNames() error {
	unfit := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(" :,#*", r)
	}
	for _, name := range append([]string{a.name}, a.groups...) {
		if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unfit) {
			return fmt.Errorf("the name of a user or group is 1 to %d bytes of text, without spaces or any of : , # *", maxNameBytes)
		}
	}
	return nil
}

func (f *UsersFile) index(name string) int {
	return slices.IndexFunc(f.lines, func(line userLine) bool { return line.account != nil && line.name == name })
}

// Set adds a user, or reports that it replaced one. With nil groups that one keeps its own.
func (f *UsersFile) Set(name, password string, groups []string) (replaced bool, err error) {
	i := f.index(name)
	if i >= 0 && groups == nil {
		groups = f.lines[i].groups
	}
	a := &account{name: name, groups: groups}
	if err := a.checkNames(); err != nil {
		return false, err
	}
	if password == "" || len(password) > maxPasswordBytes {
		return false, fmt.Errorf("a password is 1 to %d bytes long", maxPasswordBytes)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return false, err
	}
	a.hash = string(hash)
	line := userLine{strings.TrimSuffix(name+":"+a.hash+":"+strings.Join(groups, ","), ":"), a}
	if i < 0 {
		f.lines = append(f.lines, line)
	} else {
		f.lines[i] = line
	}
	return i >= 0, nil
}

// Remove reports whether the user was there.
func (f *UsersFile) Remove(name string) bool {
	i := f.index(name)
	if i >= 0 {
		f.lines = slices.Delete(f.lines, i, i+1)
	}
	return i >= 0
}

// Groups returns every user's groups, by user.
func (f *UsersFile) Groups() map[string][]string {
	groups := map[string][]string{}
	for _, line := range f.lines {
		if line.account != nil {
			groups[line.name] = line.groups
		}
	}
	return groups
}

// Text returns the file as it is to be saved.
func (f *UsersFile) Text() string {
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line.text + "\n")
	}
	return text.String()
}
