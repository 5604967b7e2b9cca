package nats

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"mqbridge/internal/support/secret"
)

// login reads the credentials afresh, so rotated ones need no restart.
func (s Settings) login() (nats.Option, error) {
	var (
		password = secret.Setting{Name: "password", Value: s.Password, File: s.PasswordFile}
		token    = secret.Setting{Name: "token", Value: s.Token, File: s.TokenFile}
		nkey     = secret.Setting{Name: "nkey", Value: s.NKey, File: s.NKeyFile}
		creds    = secret.Setting{Name: "creds", Value: s.Creds, File: s.CredsFile}
	)
	var chosen secret.Setting
	for _, way := range []secret.Setting{password, token, nkey, creds} {
		if !way.IsSet() {
			continue
		}
		if chosen.IsSet() {
			return nil, fmt.Errorf("%s and %s are both set; keep one way to log in", chosen.Name, way.Name)
		}
		chosen = way
	}
	text, err := chosen.Read()
	switch {
	case err != nil:
		return nil, err
	case s.Username != "" && chosen != password:
		return nil, errors.New("username needs password or passwordFile, and goes with no other way to log in")
	case s.Username == "" && chosen == password:
		return nil, errors.New("username is missing; a password needs one")
	}
	switch chosen {
	case token:
		return nats.Token(text), nil
	case nkey:
		return nkeyLogin(text)
	case creds:
		return credsLogin(text)
	}
	return nats.UserInfo(s.Username, text), nil
}

func nkeyLogin(seed string) (nats.Option, error) {
	pair, err := nkeys.ParseDecoratedUserNKey([]byte(seed))
	if err != nil {
		return nil, fmt.Errorf("nkey must be a user's seed, which starts with SU: %w", err)
	}
	public, err := pair.PublicKey()
	return nats.Nkey(public, pair.Sign), err
}

func credsLogin(text string) (nats.Option, error) {
	// The parser wants the last line ended, and returns text with no JWT block whole.
	contents := []byte(text + "\n")
	jwt, jwtErr := nkeys.ParseDecoratedJWT(contents)
	pair, seedErr := nkeys.ParseDecoratedUserNKey(contents)
	if jwtErr != nil || seedErr != nil || jwt == string(contents) {
		return nil, errors.New("creds must hold a user's JWT and seed, as `nsc generate creds` writes them; give a file's path in credsFile")
	}
	return nats.UserJWT(func() (string, error) { return jwt, nil }, pair.Sign), nil
}
