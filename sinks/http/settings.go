package http

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"mqbridge/internal/payload/envelope"
	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

const (
	defaultBatchBytes    = 1 << 20
	defaultTimeout       = 30 * time.Second
	defaultMaxRetryAfter = 30 * time.Second
	defaultMaxRejections = 10

	maxBatchMessages = 5000
	// maxWait leaves room for a pause and a request in the five minutes that the loop gives a batch.
	maxWait = 2 * time.Minute
)

// Secret is text that is never printed or logged.
type Secret = secret.Value

// TLS says how to verify the receiver, and how to prove who the sink is.
type TLS = tlsconfig.Settings

// Settings is the http block of a sink. URL or URLFile is required; for the
// rest, the zero value is the default.
type Settings struct {
	// URL is where messages are posted. It is a secret because it often holds a token.
	URL     Secret `yaml:"url"`
	URLFile string `yaml:"urlFile"`

	// Value is "bytes", the default, or "text" or "record".
	Value string `yaml:"value"`
	// Headers is "all", the default, or "ids".
	Headers string `yaml:"headers"`
	// CustomHeaders go with every request.
	CustomHeaders []Header `yaml:"customHeaders"`

	// SigningSecret is a Standard Webhooks secret, or several apart by white space.
	SigningSecret     Secret `yaml:"signingSecret"`
	SigningSecretFile string `yaml:"signingSecretFile"`

	// BatchMessages, unless zero, makes each request a JSON array of up to so many messages.
	BatchMessages int `yaml:"batchMessages"`
	// BatchBytes limits such an array, though a larger message goes alone. The default is 1 MiB.
	BatchBytes int `yaml:"batchBytes"`

	// Timeout limits one attempt at a request. The default is 30 s.
	Timeout time.Duration `yaml:"timeout"`
	// MaxRetryAfter is the longest wait that a receiver can ask for. The default is 30 s.
	MaxRetryAfter time.Duration `yaml:"maxRetryAfter"`
	// MaxRejections is how many messages in a row may be rejected. One more halts
	// the sink. The default is 10.
	MaxRejections int `yaml:"maxRejections"`

	TLS TLS `yaml:"tls"`
}

// Header is a request header. Its value is treated as a secret.
type Header struct {
	Name      string `yaml:"name"`
	Value     Secret `yaml:"value"`
	ValueFile string `yaml:"valueFile"`
}

// Validate checks the settings and the files that they name, without using the network.
func (s Settings) Validate() error {
	_, layoutErr := s.layout()
	_, endpointErr := newEndpoint(s)
	return errors.Join(endpointErr, layoutErr, s.checkLimits())
}

func (s Settings) withDefaults() Settings {
	s.BatchBytes = cmp.Or(s.BatchBytes, defaultBatchBytes)
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	s.MaxRetryAfter = cmp.Or(s.MaxRetryAfter, defaultMaxRetryAfter)
	s.MaxRejections = cmp.Or(s.MaxRejections, defaultMaxRejections)
	return s
}

func (s Settings) checkLimits() error {
	switch {
	case s.BatchMessages < 0 || s.BatchMessages > maxBatchMessages:
		return fmt.Errorf("batchMessages is %d; use 1 to %d, or leave it out to post messages singly", s.BatchMessages, maxBatchMessages)
	case s.BatchBytes < 0:
		return errors.New("batchBytes cannot be negative; leave it out for 1 MiB")
	case s.BatchBytes > 0 && s.BatchMessages == 0:
		return errors.New("batchBytes applies only to batches; set batchMessages too")
	case s.MaxRejections < 0:
		return errors.New("maxRejections cannot be negative; give the number of messages that may be rejected in a row")
	}
	return errors.Join(checkWait("timeout", s.Timeout), checkWait("maxRetryAfter", s.MaxRetryAfter))
}

func checkWait(setting string, d time.Duration) error {
	if d != 0 && (d < time.Millisecond || d > maxWait) {
		return fmt.Errorf("%s is %v; use 1ms to 2m, as in 30s", setting, d)
	}
	return nil
}

// target never quotes the URL, as url.Parse's own errors do.
func (s Settings) target() (*url.URL, error) {
	text, err := secret.Setting{Name: "url", Value: s.URL, File: s.URLFile}.Require()
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	target, err := url.Parse(text)
	switch {
	case err != nil || strings.Contains(text, " ") || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https":
		return nil, errors.New("url must be like https://example.com/orders, with spaces and other special characters percent-encoded")
	case target.Scheme == "http" && s.TLS != TLS{}:
		return nil, errors.New("tls is set, but url starts with http://; use https://, or leave tls out")
	}
	return target, nil
}

var (
	headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	// ownHeader matches what the sink or its connection sets.
	ownHeader = regexp.MustCompile(`(?i)^(` + envelope.Prefix + `.*|webhook-(id|timestamp|signature)|idempotency-key|` +
		`host|content-length|transfer-encoding|connection|upgrade|te|trailer)$`)
)

func (s Settings) customHeaders() (http.Header, error) {
	headers := http.Header{}
	for i, h := range s.CustomHeaders {
		// A bad name is not quoted, because it may be a whole line with its secret.
		if !headerName.MatchString(h.Name) {
			return nil, fmt.Errorf("customHeaders: entry %d needs a name such as Authorization, with no colon or space", i+1)
		}
		if ownHeader.MatchString(h.Name) {
			return nil, fmt.Errorf("customHeaders: the sink sets %s itself; use another name", h.Name)
		}
		value, err := secret.Setting{Name: "value", Value: h.Value, File: h.ValueFile}.Require()
		if err != nil {
			return nil, fmt.Errorf("customHeaders: %s: %w", h.Name, err)
		}
		if value = strings.TrimSpace(value); strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("customHeaders: %s: the value holds a line break or another control character; make it one line", h.Name)
		}
		headers.Add(h.Name, value)
	}
	return headers, nil
}
