package config

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 1 << 20
	// maxNodes bounds what aliases can multiply a file into.
	maxNodes    = 100_000
	maxProblems = 20
)

// decoder fills structs from YAML nodes. Unlike the library's, it refuses unknown
// keys after variables are filled in, keeps each key's line for later checks,
// and never quotes a value, which might be a secret.
type decoder struct {
	file string
	env  environment
	refs references
	// lines is keyed by paths such as sinks[0].kafka.topic.
	lines    map[string]int
	nodes    int
	problems []error
}

func decodeFile(path string, e environment, into any) (*decoder, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("BRIDGE_CONFIG: %w; name a YAML file of sinks", err)
	}
	d := &decoder{file: path, env: e, lines: map[string]int{}}
	d.decodeText(text, into)
	return d, errors.Join(d.problems...)
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	return string(data), err
}

func (d *decoder) decodeText(text string, into any) {
	parser := yaml.NewDecoder(strings.NewReader(d.refs.hide(text)))
	for seen := false; ; {
		var doc yaml.Node
		if err := parser.Decode(&doc); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			problem := strings.TrimPrefix(err.Error(), "yaml:")
			d.problems = append(d.problems, fmt.Errorf("%s:%s; it must be YAML in UTF-8, indented with spaces", d.file, strings.TrimPrefix(problem, " line ")))
			return
		}
		switch root := doc.Content[0]; {
		case isNull(root):
		case seen:
			d.fail(root.Line, "a second YAML document starts here; list every sink in the first")
		default:
			seen = true
			d.decode(root, reflect.ValueOf(into).Elem(), "")
		}
	}
}

func (d *decoder) fail(line int, format string, args ...any) {
	if len(d.problems) < maxProblems {
		d.problems = append(d.problems, fmt.Errorf("%s:%d: %s", d.file, line, fmt.Sprintf(format, args...)))
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// subject names a path's last key in a message.
func subject(path string) string {
	return cmp.Or(path[strings.LastIndexByte(path, '.')+1:], "the file")
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, path string) {
	if d.nodes++; d.nodes > maxNodes {
		if d.nodes == maxNodes+1 {
			d.fail(n.Line, "the file has over %d values once its aliases are followed; use fewer", maxNodes)
		}
		return
	}
	switch kind := v.Kind(); {
	case n.Kind == yaml.AliasNode:
		d.decode(n.Alias, v, path)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), path)
	case isNull(n):
		v.SetZero()
	case kind == reflect.Struct || kind == reflect.Map:
		d.decodeMapping(n, v, path)
	case kind == reflect.Slice:
		d.decodeList(n, v, path)
	case n.Kind != yaml.ScalarNode:
		d.fail(n.Line, "%s takes a single value; quote it if it has brackets or a colon", subject(path))
	default:
		d.decodeScalar(n, v, path)
	}
}

func (d *decoder) decodeMapping(n *yaml.Node, v reflect.Value, path string) {
	if n.Kind != yaml.MappingNode {
		d.fail(n.Line, "%s takes keys with values, each written as key: value", subject(path))
		return
	}
	if v.Kind() == reflect.Map && v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	// What <<: merges in comes first, so that the mapping's own keys win.
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag == "!!merge" {
			d.decode(pair[1], v, path)
		}
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, line := d.refs.fill(pair[0].Value, func(ref string) string { return ref }), pair[0].Line
		if pair[0].Tag == "!!merge" {
			continue
		}
		var target reflect.Value
		if v.Kind() == reflect.Map {
			target = reflect.New(v.Type().Elem()).Elem()
		} else if target, key = d.field(v, key, line); !target.IsValid() {
			continue
		}
		if seen[key] {
			d.fail(line, "%s is given twice; keep one", key)
		}
		seen[key] = true
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		d.lines[keyPath] = line
		d.decode(pair[1], target, keyPath)
		if v.Kind() == reflect.Map {
			v.SetMapIndex(reflect.ValueOf(key), target)
		}
	}
}

// field finds a struct's field by its key, in any letter case, and returns the key's proper spelling.
func (d *decoder) field(v reflect.Value, key string, line int) (reflect.Value, string) {
	var known []string
	for _, field := range reflect.VisibleFields(v.Type()) { // which inlines embedded structs
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == "" || name == "-" {
			continue
		}
		if strings.EqualFold(name, key) {
			return v.FieldByIndex(field.Index), name
		}
		known = append(known, name)
	}
	// In {password:secret} the missing space makes the secret part of the key.
	if before, _, found := strings.Cut(key, ":"); found {
		d.fail(line, "put a space after the colon of %.40q", before)
	} else {
		d.fail(line, "unknown key %.40q; the keys here are %s", key, strings.Join(known, ", "))
	}
	return reflect.Value{}, ""
}

func (d *decoder) decodeList(n *yaml.Node, v reflect.Value, path string) {
	switch {
	case n.Kind == yaml.ScalarNode && v.Type() == reflect.TypeFor[[]string]():
		v.Set(reflect.ValueOf(splitList(d.expand(n)))) // so that one variable can hold a list
	case n.Kind != yaml.SequenceNode:
		d.fail(n.Line, "%s takes a list; start each entry with a hyphen", subject(path))
	default:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, entry := range n.Content {
			entryPath := fmt.Sprintf("%s[%d]", path, i)
			d.lines[entryPath] = entry.Line
			d.decode(entry, v.Index(i), entryPath)
		}
	}
}

func (d *decoder) decodeScalar(n *yaml.Node, v reflect.Value, path string) {
	text := d.expand(n)
	if v.Kind() == reflect.String {
		v.SetString(text)
		return
	}
	target := v.Addr().Interface()
	plain := yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(text)}
	err := plain.Decode(target)
	switch target.(type) {
	case encoding.TextUnmarshaler:
	case *time.Duration:
		if err != nil {
			err = errors.New("give a time with its unit, such as 30s, 5m or 24h")
		}
	case *float64:
		if err != nil {
			err = errors.New("give a number with a decimal point, such as 0.01")
		}
	case *bool:
		if err != nil {
			err = errors.New("give true or false")
		}
	default:
		if err != nil || plain.ShortTag() == "!!float" && v.CanInt() {
			err = errors.New("give a whole number within its range")
		}
	}
	if err != nil {
		d.fail(n.Line, "%s: %v", subject(path), err)
	}
}

func (d *decoder) expand(n *yaml.Node) string {
	return d.refs.fill(n.Value, func(ref string) string {
		value, err := d.env.resolve(ref)
		if err != nil {
			d.fail(n.Line, "%v", err)
		}
		return value
	})
}
