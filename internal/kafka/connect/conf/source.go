package conf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/kafka/connect/record"
	"mqbridge/internal/support/spelling"
)

// findings collects what is wrong with a connector's config and the worker's beneath it.
type findings struct {
	problems []record.Problem
	warnings []string
}

// refuse keeps only the first problem of a key, as later ones follow from it.
func (f *findings) refuse(name, format string, args ...any) {
	if f.problem(name) == "" {
		f.problems = append(f.problems, record.Problem{Key: name, Text: fmt.Sprintf(format, args...)})
	}
}

func (f *findings) problem(name string) string {
	for _, p := range f.problems {
		if p.Key == name {
			return p.Text
		}
	}
	return ""
}

func (f *findings) warn(format string, args ...any) {
	f.warnings = append(f.warnings, fmt.Sprintf(format, args...))
}

// A source is one config while it is read. A reference is resolved when its
// value is first wanted, so a key without effect needs no file or variable.
//
// Messages quote raw, never what get returns.
type source struct {
	*findings
	raw Config
	// in is where the config's keys stand, but for those after producer.
	in       place
	producer string
	trusted  bool
	worker   *Worker

	values     map[string]string
	notes      map[string]Treatment
	references int
}

func (w *Worker) source(f *findings) *source {
	return &source{findings: f, raw: w.config, in: inWorker, producer: producerPrefix, trusted: true, worker: w,
		values: map[string]string{}, notes: map[string]Treatment{}}
}

func (w *Worker) connectorSource(f *findings, c Config, trusted bool) *source {
	s := w.source(f)
	s.raw, s.in, s.producer, s.trusted = c, inFramework|inConnector, overridePrefix, trusted
	return s
}

func (s *source) row(name string) *key {
	if rest, ok := strings.CutPrefix(name, s.producer); ok {
		return lookup(inProducer, rest)
	}
	return lookup(s.in, name)
}

// has reports whether the key has a value. A blank one counts as none.
func (s *source) has(name string) bool { return strings.TrimSpace(s.raw[name]) != "" }

// get returns a known key's value or default. If the value is wrong it notes the problem and returns "".
func (s *source) get(name string) string {
	k := s.row(name)
	if !s.has(name) {
		return k.fallback
	}
	if value, done := s.values[name]; done {
		return value
	}
	value, err := s.resolve(name, k.secret())
	if err != nil {
		s.refuse(name, "%v", err)
	}
	value, wanted := k.canonical(strings.TrimSpace(value))
	if wanted != "" {
		s.refuse(name, "%s is not valid; use %s", s.quote(name), wanted)
	}
	s.values[name] = value
	return value
}

func (s *source) flag(name string) bool { return s.get(name) == "true" }

// number is get for a key that the table gives a numeric type.
func (s *source) number(name string) int {
	n, _ := strconv.Atoi(s.get(name))
	return n
}

func (s *source) list(name string) []string { return splitList(s.get(name)) }

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// quote returns the value as it was written.
func (s *source) quote(name string) string {
	return fmt.Sprintf("%.200q", strings.TrimSpace(s.raw[name]))
}

// names returns, in order, the config's keys that start with prefix.
func (s *source) names(prefix string) []string {
	var names []string
	for name := range s.raw {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// under returns the values of the keys that start with prefix, by the rest of their names.
func (s *source) under(prefix string) map[string]string {
	values := map[string]string{}
	for _, name := range s.names(prefix) {
		values[name[len(prefix):]] = s.get(name)
	}
	return values
}

// ignore notes that keys which the table applies have no effect in this config.
func (s *source) ignore(reason string, names ...string) {
	for _, name := range names {
		s.notes[name] = Treatment{name, Ignored, reason}
	}
}

// check holds the config against the table.
func (s *source) check() {
	for _, k := range table {
		if k.required && k.in&s.in != 0 && s.get(k.name) == "" {
			s.refuse(k.name, "%s is required; give it a value", k.name)
		}
	}
	for _, name := range s.names("") {
		k := s.row(name)
		switch {
		case k == nil:
			note := "no such key is known, so it has no effect" + s.suggest(name)
			s.notes[name] = Treatment{name, Unknown, note}
			s.warn("%.200q: %s", name, note)
		case k.refused != "" && s.has(name) && !slices.Contains(k.harmless, s.get(name)):
			s.refuse(name, "%s", s.refusal(name, k))
		case k.refused != "":
			s.ignore("this value changes nothing", name)
		case k.ignored != "":
			s.ignore(k.ignored, name)
		}
		if k != nil && k.constrained() {
			s.get(name)
		}
	}
}

func (s *source) refusal(name string, k *key) string {
	// A URL may hold a password.
	if strings.HasSuffix(name, ".url") {
		return k.refused
	}
	return s.quote(name) + " is refused: " + k.refused
}

func (s *source) suggest(name string) string {
	known := namesIn(s.in)
	for _, producerKey := range namesIn(inProducer) {
		if name == producerKey || name == producerPrefix+producerKey {
			return "; did you mean " + s.producer + producerKey + "?"
		}
		known = append(known, s.producer+producerKey)
	}
	return spelling.Suggest(strings.ToLower(name), known, 3)
}

func (s *source) treatments() []Treatment {
	var all []Treatment
	for _, name := range slices.Sorted(maps.Keys(s.raw)) {
		t := cmp.Or(s.notes[name], Treatment{Key: name})
		if text := s.problem(name); text != "" {
			t = Treatment{name, Refused, text}
		}
		all = append(all, t)
	}
	return all
}

// conceal puts references back where another package's message quotes what they resolved to.
// It leaves secret keys alone: no other package quotes them, and a caller who
// saw a guess replaced would learn that it was right.
func (s *source) conceal(text string) string {
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		raw := strings.TrimSpace(s.raw[name])
		if value := s.values[name]; value != "" && !s.row(name).secret() && s.refers(name) {
			text = strings.NewReplacer(strconv.Quote(value), strconv.Quote(raw), value, raw).Replace(text)
		}
	}
	return text
}

// A setting is one key of one source.
type setting struct {
	from *source
	name string
}

func (v setting) isSet() bool                       { return v.from.has(v.name) }
func (v setting) get() string                       { return v.from.get(v.name) }
func (v setting) quote() string                     { return v.from.quote(v.name) }
func (v setting) refuse(format string, args ...any) { v.from.refuse(v.name, format, args...) }
