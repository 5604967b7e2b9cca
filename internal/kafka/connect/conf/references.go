package conf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const maxReferences = 100

// reference matches ${alias:key} and ${alias:path:key}. As in Kafka, the first
// two colons divide it, and what it resolves to is not searched again.
var reference = regexp.MustCompile(`\$\{([^}]*?):(?:([^}]*?):)?([^}]*?)\}`)

// expand replaces each reference in text with what find returns for it.
func expand(text string, find func(whole, alias, path, key string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		at := reference.FindStringIndex(text)
		if at == nil {
			return out.String() + text, nil
		}
		parts := reference.FindStringSubmatch(text[at[0]:at[1]])
		value, err := find(parts[0], parts[1], parts[2], parts[3])
		if err != nil {
			return "", err
		}
		if out.Len()+len(value) > maxFileBytes {
			return "", errors.New("its references come to more than 1 MiB; refer to less")
		}
		out.WriteString(text[:at[0]])
		out.WriteString(value)
		text = text[at[1]:]
	}
}

// resolve returns a key's value with its references replaced.
func (s *source) resolve(name string, isSecret bool) (string, error) {
	return expand(s.raw[name], func(whole, alias, path, key string) (string, error) {
		if s.references++; s.references > maxReferences {
			return "", fmt.Errorf("the config has more than %d references; use fewer", maxReferences)
		}
		p := s.worker.providers[alias]
		switch {
		case p == nil:
			// Kafka does the same, and a password may happen to look like a reference.
			s.warn("%.200q refers to a provider that the worker's config.providers does not list, so the reference is used as it is written", name)
			return whole, nil
		case !s.trusted && !isSecret && !p.public:
			return "", fmt.Errorf("over the REST API only credentials may hold a reference, because other values show in replies and records; "+
				"write the value itself, or list %q in the worker's %s if it holds no secret", alias, publicKey)
		}
		value, err := p.find(path, key, s.trusted)
		if err != nil {
			return "", fmt.Errorf("cannot resolve %.200q: %w", whole, err)
		}
		return value, nil
	})
}

// refers reports whether a key's value draws on a provider that may hold secrets.
func (s *source) refers(name string) bool {
	for _, parts := range reference.FindAllStringSubmatch(s.raw[name], maxReferences) {
		if p := s.worker.providers[parts[1]]; p != nil && !p.public {
			return true
		}
	}
	return false
}
