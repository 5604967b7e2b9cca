package record

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

const (
	valueToKey        = "org.apache.kafka.connect.transforms.ValueToKey"
	extractKeyField   = "org.apache.kafka.connect.transforms.ExtractField$Key"
	extractValueField = "org.apache.kafka.connect.transforms.ExtractField$Value"
	regexRouter       = "org.apache.kafka.connect.transforms.RegexRouter"
)

// pair is a record's key and value before they are converted.
type pair struct{ key, value datum }

// step is a transform of the key or the value.
type step struct {
	alias string
	apply func(pair) (pair, error)
}

func (e *Encoder) addTransform(t Transform, problems *problemList) {
	s := settings{prefix: "transforms." + t.Alias + ".", props: t.Props, problems: problems}
	if strings.TrimSpace(t.Props["predicate"]) != "" {
		s.refuse("predicate", "predicates are not supported; remove it, or filter in the consumer")
	}
	switch name := strings.TrimSpace(t.Class); {
	case isClass(name, valueToKey, ""):
		e.steps = append(e.steps, step{t.Alias, newValueToKey(s)})
	case isClass(name, extractKeyField, ""):
		x := newExtractor(s)
		e.steps = append(e.steps, step{t.Alias, func(p pair) (_ pair, err error) {
			p.key, err = x.extract(p.key)
			return p, err
		}})
	case isClass(name, extractValueField, ""):
		x := newExtractor(s)
		e.steps = append(e.steps, step{t.Alias, func(p pair) (_ pair, err error) {
			p.value, err = x.extract(p.value)
			return p, err
		}})
	case isClass(name, regexRouter, ""):
		if r, ok := newRouter(s); ok {
			e.routers = append(e.routers, r)
		}
	default:
		s.refuse("type", "%q is not supported; the transforms are ValueToKey, ExtractField$Key, ExtractField$Value and RegexRouter", name)
	}
}

func newValueToKey(s settings) func(pair) (pair, error) {
	var names []string
	for name := range strings.SplitSeq(s.required("fields"), ",") {
		if name = strings.TrimSpace(name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	useDefaults := s.enabled("replace.null.with.default")
	// Java sizes the key's map for its fields, which decides their order.
	capacity := uint32(1) << bits.Len(uint(len(names)-1))
	return func(p pair) (pair, error) {
		if p.value.value == nil {
			return p, errNoFields
		}
		var entries []entry
		var values structure
		keySchema := &schema{kind: kindStruct}
		for _, name := range names {
			member, err := p.value.member(name, useDefaults)
			if err != nil {
				return p, err
			}
			entries, values = append(entries, entry{name, member.value}), append(values, member.value)
			keySchema.fields = append(keySchema.fields, field{name, member.schema})
		}
		if p.key = (datum{keySchema, values}); p.value.schema == nil {
			p.key = datum{value: inHashOrder(entries, capacity)}
		}
		return p, nil
	}
}

// extractor is ExtractField.
type extractor struct {
	path        []string
	useDefaults bool
}

func newExtractor(s settings) extractor {
	name := s.required("field")
	x := extractor{[]string{name}, s.enabled("replace.null.with.default")}
	if s.oneOf("field.syntax.version", "V1", "V2") == "V2" {
		if x.path = strings.Split(name, "."); strings.Contains(name, "`") {
			s.refuse("field", "backticks are not supported; use one ExtractField of syntax V1 for each level")
		}
	}
	return x
}

func (x extractor) extract(d datum) (_ datum, err error) {
	for _, name := range x.path {
		if d, err = d.member(name, x.useDefaults); err != nil {
			break
		}
	}
	return d, err
}

var errNoFields = errors.New("it needs a JSON object or a struct, which only JsonRecordBuilder makes")

// member returns a field of a struct or of a schemaless map. That of a null is null.
func (d datum) member(name string, useDefaults bool) (datum, error) {
	if d.schema == nil {
		m, isMap := d.value.(hashMap)
		if !isMap && d.value != nil {
			return datum{}, errNoFields
		}
		return datum{value: m.get(name)}, nil
	}
	if d.schema.kind != kindStruct {
		return datum{}, errNoFields
	}
	i := slices.IndexFunc(d.schema.fields, func(f field) bool { return f.name == name })
	if i < 0 {
		return datum{}, fmt.Errorf("the schema has no field %q", name)
	}
	member := datum{schema: d.schema.fields[i].schema}
	if values, ok := d.value.(structure); ok {
		if member.value = values[i]; member.value == nil && useDefaults {
			member.value = member.schema.fallback
		}
	}
	return member, nil
}
