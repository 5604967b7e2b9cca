package record

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Fitting JSON to a schema, or to none. Where Java would put 0, false or null in
// place of a value of another type, or cut a number down, the value is refused.

// schemaless turns what readJSON returns into a datum's value, in place.
func schemaless(node any) any {
	switch v := node.(type) {
	case exactNumber:
		return v.narrowed()
	case []any:
		for i := range v {
			v[i] = schemaless(v[i])
		}
	case object:
		for i := range v {
			v[i].value = schemaless(v[i].value)
		}
		return inHashOrder(v, defaultHashMapCapacity)
	}
	return node
}

// maxGrowth bounds what a schema adds to one value. A small body that brings its
// own schema could otherwise ask for gigabytes of defaults.
const maxGrowth = 32 << 20

// growth counts the bytes that defaults and absent fields have added.
type growth int

func (g *growth) add(bytes int) error {
	if *g += growth(bytes); *g > maxGrowth {
		return fmt.Errorf("defaults and absent fields add more than %d MiB", maxGrowth>>20)
	}
	return nil
}

var integerBits = map[string]int{kindInt8: 8, kindInt16: 16, kindInt32: 32, kindInt64: 64}

// read turns what readJSON returns into a value of the schema.
func (s *schema) read(node any, g *growth) (any, error) {
	switch v := node.(type) {
	case nil:
		if s.fallback == nil && !s.optional {
			return nil, fmt.Errorf("a required %s is null or missing", s.kind)
		}
		return s.fallback, g.add(s.fallbackBytes)
	case bool:
		if s.kind == kindBoolean {
			return v, nil
		}
	case exactNumber:
		return s.readNumber(v)
	case string:
		if s.kind == kindString {
			return v, nil
		}
		if s.kind == kindBytes {
			return s.readBase64(v)
		}
	case []any:
		if s.kind == kindArray {
			return s.readArray(v, g)
		}
		if s.kind == kindMap && s.keys.kind != kindString {
			return s.readPairs(v, g)
		}
	case object:
		if s.kind == kindStruct {
			return s.readStruct(v, g)
		}
		if s.kind == kindMap && s.keys.kind == kindString {
			return s.readMap(v, g)
		}
	}
	return nil, s.mismatch()
}

func (s *schema) mismatch() error { return fmt.Errorf("a value does not fit the type %s", s.kind) }

func (s *schema) readNumber(n exactNumber) (any, error) {
	switch bits, isInteger := integerBits[s.kind]; {
	case s.name == logicalDecimal:
		if d, ok := n.decimal(); ok {
			return d, nil
		}
	case isInteger:
		if whole, ok := n.integer(bits); ok {
			return whole, nil
		}
	case s.kind == kindFloat:
		if f, err := strconv.ParseFloat(string(n), 32); err == nil {
			return float32(unsignedZero(f)), nil
		}
	case s.kind == kindDouble:
		if f, err := strconv.ParseFloat(string(n), 64); err == nil {
			return unsignedZero(f), nil
		}
	}
	return nil, s.mismatch()
}

func (s *schema) readBase64(text string) (any, error) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	switch {
	case err != nil:
		return nil, errors.New("a value of the type bytes is not base64")
	case s.name != logicalDecimal:
		return data, nil
	case len(data) == 0 || len(data) > maxNumberLength:
		return nil, s.mismatch()
	}
	return decimalOfBytes(data, s.scale), nil
}

func (s *schema) readArray(nodes []any, g *growth) (_ any, err error) {
	items := make([]any, len(nodes))
	for i, node := range nodes {
		if items[i], err = s.values.read(node, g); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// readStruct leaves out members that the schema does not name.
func (s *schema) readStruct(o object, g *growth) (_ any, err error) {
	members := make(map[any]any, len(o))
	for _, e := range o {
		members[e.key] = e.value
	}
	values := make(structure, len(s.fields))
	for i, f := range s.fields {
		if _, given := members[f.name]; !given {
			if err := g.add(len(f.name) + len(`"":null,`)); err != nil {
				return nil, err
			}
		}
		if values[i], err = f.schema.read(members[f.name], g); err != nil {
			return nil, fmt.Errorf("field %d: %w", i+1, err)
		}
	}
	return values, nil
}

func (s *schema) readPairs(nodes []any, g *growth) (any, error) {
	var pairs []entry
	places := map[string]int{}
	for _, node := range nodes {
		pair, _ := node.([]any)
		if len(pair) != 2 {
			return nil, errors.New("a map whose keys are not strings must be an array of pairs")
		}
		key, err := s.keys.read(pair[0], g)
		if err != nil {
			return nil, err
		}
		identity, err := jsonFormat{numericDecimals: true}.appendValue(nil, s.keys, key)
		if err != nil {
			return nil, err
		}
		if place, repeated := places[string(identity)]; repeated {
			pairs[place].value = pair[1]
		} else {
			places[string(identity)], pairs = len(pairs), append(pairs, entry{key, pair[1]})
		}
	}
	return s.readMap(pairs, g)
}

func (s *schema) readMap(members []entry, g *growth) (_ any, err error) {
	entries := make([]entry, len(members))
	for i, e := range members {
		entries[i].key = e.key
		if entries[i].value, err = s.values.read(e.value, g); err != nil {
			return nil, err
		}
	}
	return inHashOrder(entries, defaultHashMapCapacity), nil
}
