package nats

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

// maxReplicas is JetStream's own limit.
const maxReplicas = 5

// Secret is text that is never printed or logged.
type Secret = secret.Value

// TLS says how to verify the servers, and how to prove who the sink is.
type TLS = tlsconfig.Settings

// Settings is the nats block of a sink. URL and Subject are required; for the
// rest, the zero value is the default.
type Settings struct {
	// URL is a nats:// or tls:// address, or several with commas between them.
	URL     string `yaml:"url"`
	Subject string `yaml:"subject"`
	// Stream must store Subject. The default is whichever stream does.
	Stream         string         `yaml:"stream"`
	StreamCreation StreamCreation `yaml:"streamCreation"`

	// Value is "bytes", the default, or "text" or "record".
	Value string `yaml:"value"`
	// Headers is "all", the default, or "ids".
	Headers string `yaml:"headers"`

	// At most one way to log in may be set: Username with Password, Token, NKey or Creds.
	Username     string `yaml:"username"`
	Password     Secret `yaml:"password"`
	PasswordFile string `yaml:"passwordFile"`
	Token        Secret `yaml:"token"`
	TokenFile    string `yaml:"tokenFile"`
	// NKey is a user's seed, which starts with SU.
	NKey     Secret `yaml:"nkey"`
	NKeyFile string `yaml:"nkeyFile"`
	// Creds is a user's JWT and seed, as in a .creds file.
	Creds     Secret `yaml:"creds"`
	CredsFile string `yaml:"credsFile"`

	TLS TLS `yaml:"tls"`
}

// StreamCreation says how the sink creates a stream when none stores its subject.
type StreamCreation struct {
	Disabled bool `yaml:"disabled"`
	// Replicas is at most 5. The default is 3 in a cluster, and 1 on a lone server.
	Replicas int `yaml:"replicas"`
}

// Validate checks the settings and the files that they name, without using the network.
func (s Settings) Validate() error {
	_, layoutErr := s.layout()
	_, loginErr := s.login()
	_, tlsErr := tlsconfig.Load(s.TLS)
	return errors.Join(s.checkURL(), s.checkSubject(), s.checkStream(), layoutErr, loginErr, tlsErr)
}

// checkURL quotes no address, because one may hold a password.
func (s Settings) checkURL() error {
	if s.URL == "" {
		return errors.New("url is missing; give a server's address, as in url: nats://localhost:4222")
	}
	for i, address := range strings.Split(s.URL, ",") {
		u, err := url.Parse(strings.TrimSpace(address))
		switch {
		case strings.Contains(address, "@"):
			return fmt.Errorf("url: address %d holds credentials; move them to username and password, or to token", i+1)
		case err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "":
			return fmt.Errorf("url: address %d must look like nats://host:4222 or tls://host:4222", i+1)
		}
	}
	return nil
}

var (
	literalSubject = regexp.MustCompile(`^[^\pC\pZ.*>]+(\.[^\pC\pZ.*>]+)*$`)
	streamName     = regexp.MustCompile(`^[^\pC\pZ.*>/\\]+$`)
	notInOwnName   = regexp.MustCompile(`[^A-Z0-9-]`)
)

// maxNameBytes is JetStream's limit on a stream's name, which may be made from the subject.
const maxNameBytes = 255

func (s Settings) checkSubject() error {
	switch {
	case s.Subject == "":
		return errors.New("subject is missing; name the subject to publish to")
	case !literalSubject.MatchString(s.Subject) || len(s.Subject) > maxNameBytes:
		return fmt.Errorf("subject %.300q cannot be published to; use up to %d bytes of words joined by dots, with no space or wildcard", s.Subject, maxNameBytes)
	case strings.HasPrefix(s.Subject, "$") || strings.HasPrefix(s.Subject, "_INBOX."):
		return fmt.Errorf("subject %q belongs to NATS itself; choose one that does not start with $ or _INBOX", s.Subject)
	}
	return nil
}

func (s Settings) checkStream() error {
	switch {
	case s.Stream != "" && (!streamName.MatchString(s.Stream) || len(s.Stream) > maxNameBytes):
		return fmt.Errorf("stream %.300q is not a stream's name; use up to %d bytes with no space, dot, slash or wildcard", s.Stream, maxNameBytes)
	case s.StreamCreation.Replicas < 0 || s.StreamCreation.Replicas > maxReplicas:
		return fmt.Errorf("streamCreation.replicas must be from 1 to %d", maxReplicas)
	}
	return nil
}

// newStreamName is what the sink calls a stream that it creates.
func (s Settings) newStreamName() string {
	if s.Stream != "" {
		return s.Stream
	}
	return notInOwnName.ReplaceAllString(strings.ToUpper(s.Subject), "_")
}
