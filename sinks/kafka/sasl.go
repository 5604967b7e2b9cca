package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mqbridge/internal/support/secret"
)

// SASL says how the sink logs in. The zero value means that it does not.
// Files are read at each login, so a rotated secret needs no restart.
type SASL struct {
	// Mechanism is PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
	Mechanism string `yaml:"mechanism"`

	// Username and Password are for PLAIN and SCRAM.
	Username     string `yaml:"username"`
	Password     Secret `yaml:"password"`
	PasswordFile string `yaml:"passwordFile"`

	// Token is a ready-made token for OAUTHBEARER.
	Token     Secret `yaml:"token"`
	TokenFile string `yaml:"tokenFile"`

	// TokenURL, in place of Token, is where OAuth client credentials are exchanged for tokens.
	TokenURL         string   `yaml:"tokenUrl"`
	ClientID         string   `yaml:"clientId"`
	ClientSecret     Secret   `yaml:"clientSecret"`
	ClientSecretFile string   `yaml:"clientSecretFile"`
	Scopes           []string `yaml:"scopes"`

	// Extensions are sent to the broker with an OAUTHBEARER token.
	Extensions map[string]string `yaml:"extensions"`
}

func (s SASL) password() secret.Setting {
	return secret.Setting{Name: "sasl.password", Value: s.Password, File: s.PasswordFile}
}

func (s SASL) token() secret.Setting {
	return secret.Setting{Name: "sasl.token", Value: s.Token, File: s.TokenFile}
}

func (s SASL) clientSecret() secret.Setting {
	return secret.Setting{Name: "sasl.clientSecret", Value: s.ClientSecret, File: s.ClientSecretFile}
}

// mechanism checks the settings and returns the mechanism, or nil for none.
func (s SASL) mechanism() (sasl.Mechanism, error) {
	switch strings.ToUpper(s.Mechanism) {
	case "PLAIN":
		return plain.Plain(s.plainLogin), s.checkPassword()
	case "SCRAM-SHA-256":
		return scram.Sha256(s.scramLogin), s.checkPassword()
	case "SCRAM-SHA-512":
		return scram.Sha512(s.scramLogin), s.checkPassword()
	case "OAUTHBEARER":
		return s.oauthMechanism()
	}
	if reflect.ValueOf(s).IsZero() {
		return nil, nil
	}
	return nil, fmt.Errorf("sasl.mechanism is %q; use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER", s.Mechanism)
}

func (s SASL) checkPassword() error {
	switch {
	case s.token().IsSet() || s.hasClientCredentials() || len(s.Extensions) > 0:
		return fmt.Errorf("sasl: %s takes only a username and a password; remove the OAUTHBEARER settings", s.Mechanism)
	case s.Username == "":
		return fmt.Errorf("sasl.username is missing; %s needs it", s.Mechanism)
	}
	_, err := s.password().Require()
	return err
}

func (s SASL) hasClientCredentials() bool {
	return s.TokenURL != "" || s.ClientID != "" || s.clientSecret().IsSet() || len(s.Scopes) > 0
}

func (s SASL) plainLogin(context.Context) (plain.Auth, error) {
	password, err := s.password().Read()
	return plain.Auth{User: s.Username, Pass: password}, err
}

func (s SASL) scramLogin(context.Context) (scram.Auth, error) {
	password, err := s.password().Read()
	return scram.Auth{User: s.Username, Pass: password}, err
}

func (s SASL) oauthMechanism() (sasl.Mechanism, error) {
	if s.Username != "" || s.password().IsSet() || s.token().IsSet() == s.hasClientCredentials() {
		return nil, errors.New("sasl: OAUTHBEARER takes either token or tokenFile, or else tokenUrl with clientId and clientSecret")
	}
	if s.token().IsSet() {
		_, err := s.token().Read()
		return oauth.Oauth(s.tokenLogin), err
	}
	if u, err := url.Parse(s.TokenURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("sasl.tokenUrl must be the https:// address of the identity provider's token endpoint")
	}
	if s.ClientID == "" {
		return nil, errors.New("sasl.clientId is missing; tokenUrl needs it")
	}
	_, err := s.clientSecret().Require()
	return oauth.Oauth((&tokenCache{settings: s}).login), err
}

func (s SASL) tokenLogin(context.Context) (oauth.Auth, error) {
	token, err := s.token().Read()
	return oauth.Auth{Token: token, Extensions: s.Extensions}, err
}

// tokenCache shares one token among a client's sockets until it expires. An
// oauth2.TokenSource would not do: it keeps one context and one client secret for life.
type tokenCache struct {
	settings SASL
	mu       sync.Mutex
	token    *oauth2.Token
}

func (c *tokenCache) login(ctx context.Context) (oauth.Auth, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.token.Valid() || c.token.Expiry.IsZero() {
		token, err := c.settings.fetchToken(ctx)
		if err != nil {
			return oauth.Auth{}, err
		}
		c.token = token
	}
	return oauth.Auth{Token: c.token.AccessToken, Extensions: c.settings.Extensions}, nil
}

func (s SASL) fetchToken(ctx context.Context) (*oauth2.Token, error) {
	clientSecret, err := s.clientSecret().Read()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	config := clientcredentials.Config{TokenURL: s.TokenURL, ClientID: s.ClientID, ClientSecret: clientSecret, Scopes: s.Scopes}
	token, err := config.Token(ctx)
	// The refusal's own text quotes the reply, which may echo the secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, fmt.Errorf("sasl.tokenUrl answered %d %q; check clientId, clientSecret and scopes", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if err != nil {
		return nil, fmt.Errorf("get a token from sasl.tokenUrl: %w", err)
	}
	return token, nil
}
