package conf

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"
)

const (
	fileProvider      = "org.apache.kafka.common.config.provider.FileConfigProvider"
	directoryProvider = "org.apache.kafka.common.config.provider.DirectoryConfigProvider"
	envProvider       = "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
)

// A provider is one alias of config.providers.
type provider struct {
	class   string
	allowed Allowed
	// pattern allows variables besides allowed.Env. It may be nil.
	pattern *regexp.Regexp
	// public is the operator's word that the provider holds no secret.
	public bool
}

func readProviders(s *source, allowed Allowed) map[string]*provider {
	providers := map[string]*provider{}
	unused := s.names("config.providers.")
	for _, alias := range s.list("config.providers") {
		prefix := "config.providers." + alias + "."
		classKey, pathsKey, patternKey := prefix+"class", prefix+"param.allowed.paths", prefix+"param.allowlist.pattern"
		unused = slices.DeleteFunc(unused, func(name string) bool { return name == classKey || name == pathsKey || name == patternKey })
		p := &provider{
			class:   s.get(classKey),
			allowed: Allowed{Paths: slices.Concat(allowed.Paths, s.list(pathsKey)), Env: allowed.Env},
			public:  slices.Contains(s.list(publicKey), alias),
		}
		if !slices.Contains([]string{fileProvider, directoryProvider, envProvider}, p.class) {
			s.refuse(classKey, "the provider %s is not supported; use %s, %s or %s", s.quote(classKey), fileProvider, directoryProvider, envProvider)
		}
		if s.has(patternKey) {
			p.pattern = wholeMatch(setting{s, patternKey}, s.get(patternKey))
		}
		providers[alias] = p
	}
	s.ignore("no provider that config.providers lists has this setting", unused...)
	return providers
}

// wholeMatch compiles a pattern as Java's matches applies it, or refuses its setting and returns nil.
func wholeMatch(v setting, pattern string) *regexp.Regexp {
	_, err := regexp.Compile(pattern)
	re, anchoredErr := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil || anchoredErr != nil {
		v.refuse("%s is not a regular expression that the bridge can read; use RE2 syntax, which has no look-around or back-references", v.quote())
		return nil
	}
	return re
}

func (p *provider) find(place, key string, trusted bool) (string, error) {
	switch p.class {
	case fileProvider:
		return p.property(place, key, trusted)
	case directoryProvider:
		return p.file(place, key, trusted)
	case envProvider:
		return p.variable(place, key, trusted)
	}
	return "", errors.New("the provider is not supported")
}

func (p *provider) property(file, key string, trusted bool) (string, error) {
	if file == "" {
		return "", errors.New("a file provider takes ${alias:FILE:KEY}")
	}
	data, err := readConfined(file, p.allowed.Paths, trusted)
	if err != nil {
		return "", err
	}
	// Unlike Connect's own files, a provider's are UTF-8.
	text, err := decode(data, transform.Nop)
	if err != nil {
		return "", err
	}
	f, err := parseProperties(text)
	if err != nil {
		return "", err
	}
	value, ok := f.Config[key]
	if !ok {
		return "", errors.New("the file has no such key; check its spelling")
	}
	return value, nil
}

func (p *provider) file(folder, name string, trusted bool) (string, error) {
	if folder == "" || name != filepath.Base(name) {
		return "", errors.New("a directory provider takes ${alias:FOLDER:FILE}, where FILE has no slash")
	}
	data, err := readConfined(filepath.Join(folder, name), p.allowed.Paths, trusted)
	if err != nil {
		return "", err
	}
	text, err := decode(data, transform.Nop)
	return strings.TrimRight(text, "\r\n"), err
}

func (p *provider) variable(place, name string, trusted bool) (string, error) {
	if place != "" {
		return "", errors.New("an environment provider takes ${alias:NAME}")
	}
	if !trusted && !p.allowsVariable(name) {
		return "", errors.New("the variable is not allowed; the operator can add it to BRIDGE_CONNECT_ALLOWED_ENV")
	}
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", errors.New("the variable is not set in the bridge's environment")
	}
	return value, nil
}

func (p *provider) allowsVariable(name string) bool {
	return p.pattern != nil && p.pattern.MatchString(name) || slices.ContainsFunc(p.allowed.Env, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
