package connect

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"mqbridge/internal/kafka/connect/conf"
)

// malformed is the error for a body that cannot be read. Connect answers those with 500.
func malformed(format string, args ...any) error {
	return refuse(http.StatusInternalServerError, "the request's body is at fault: "+format, args...)
}

func readJSON(r *http.Request, into any) error {
	given := r.Header.Get("Content-Type")
	if mediaType, _, _ := mime.ParseMediaType(given); given != "" && mediaType != "application/json" {
		return refuse(http.StatusUnsupportedMediaType, "HTTP 415 Unsupported Media Type; send Content-Type: application/json")
	}
	body, err := io.ReadAll(r.Body)
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return tooLarge()
	} else if err != nil {
		return malformed("%s", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); errors.Is(err, io.EOF) {
		return malformed("it is empty; send a JSON object")
	} else if err != nil {
		return malformed("%s", err)
	}
	return nil
}

// setting is a config's value, which JSON may give as a number or a boolean too.
type setting string

func (s *setting) UnmarshalJSON(value []byte) error {
	switch value[0] {
	case '"':
		return json.Unmarshal(value, (*string)(s))
	case '{', '[':
		return errors.New("a config's value is an object or an array; give a string")
	}
	*s = setting(value)
	return nil
}

// settings is a config as it is sent. A nil value unsets its key.
type settings map[string]*setting

// over returns base with the settings applied.
func (s settings) over(base conf.Config) conf.Config {
	config := conf.Config{}
	for key, value := range base {
		if _, given := s[key]; !given {
			config[key] = value
		}
	}
	for key, value := range s {
		if value != nil {
			config[key] = string(*value)
		}
	}
	return config
}

func readSettings(r *http.Request) (s settings, err error) {
	err = readJSON(r, &s)
	return s, err
}

func flag(r *http.Request, name string) bool {
	return strings.EqualFold(r.URL.Query().Get(name), "true")
}

// locationOf is absolute, as Connect's is.
func locationOf(r *http.Request, name string) string {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	return scheme + "://" + r.Host + "/connectors/" + url.PathEscape(name)
}
