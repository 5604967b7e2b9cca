package record

import (
	"errors"
	"fmt"
	"strconv"
)

// The types of a schema, as JsonConverter spells them.
const (
	kindBoolean = "boolean"
	kindInt8    = "int8"
	kindInt16   = "int16"
	kindInt32   = "int32"
	kindInt64   = "int64"
	kindFloat   = "float"
	kindDouble  = "double"
	kindString  = "string"
	kindBytes   = "bytes"
	kindArray   = "array"
	kindMap     = "map"
	kindStruct  = "struct"
)

// The schema names that give a type a meaning of its own.
const (
	logicalDecimal   = "org.apache.kafka.connect.data.Decimal"
	logicalDate      = "org.apache.kafka.connect.data.Date"
	logicalTime      = "org.apache.kafka.connect.data.Time"
	logicalTimestamp = "org.apache.kafka.connect.data.Timestamp"
)

// schema is a Kafka Connect schema.
type schema struct {
	kind     string
	optional bool
	name     string
	// notes are its name, version, doc and parameters, which are only passed on.
	notes []entry
	// fallback is its default value, which takes fallbackBytes as JSON.
	fallback      any
	fallbackBytes int
	scale         int

	keys, values *schema // An array has values alone.
	fields       []field
}

type field struct {
	name   string
	schema *schema
}

var (
	optionalString = &schema{kind: kindString, optional: true}
	optionalBytes  = &schema{kind: kindBytes, optional: true}

	required = func() map[string]*schema {
		schemas := map[string]*schema{}
		for _, kind := range []string{kindBoolean, kindInt8, kindInt16, kindInt32, kindInt64, kindFloat, kindDouble, kindString, kindBytes} {
			schemas[kind] = &schema{kind: kind}
		}
		return schemas
	}()
)

func (s *schema) ofKeys() *schema {
	if s == nil {
		return nil
	}
	return s.keys
}

func (s *schema) ofValues() *schema {
	if s == nil {
		return nil
	}
	return s.values
}

// readSchema reads a schema from its JSON. Its errors quote nothing, as it may come from a body.
func readSchema(node any, g *growth) (s *schema, err error) {
	o, _ := node.(object)
	s = &schema{}
	s.kind, _ = o.get("type").(string)
	s.optional, _ = o.get("optional").(bool)
	switch s.kind {
	case kindArray:
		s.values, err = readSchema(o.get("items"), g)
	case kindMap:
		if s.keys, err = readSchema(o.get("keys"), g); err == nil {
			s.values, err = readSchema(o.get("values"), g)
		}
	case kindStruct:
		s.fields, err = readFields(o.get("fields"), g)
	default:
		if required[s.kind] == nil {
			err = errors.New(`a schema is missing, or its "type" is none of boolean, int8, int16, int32, int64, float, double, string, bytes, array, map and struct`)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := s.readNotes(o); err != nil {
		return nil, err
	}
	if fallback := o.get("default"); fallback != nil {
		if s.fallback, err = s.read(fallback, g); err != nil {
			return nil, fmt.Errorf("a default does not fit its schema: %w", err)
		}
		written, err := jsonFormat{numericDecimals: true}.appendValue(nil, s, s.fallback)
		if err != nil {
			return nil, err
		}
		s.fallbackBytes = len(written)
	}
	return s, nil
}

func readFields(node any, g *growth) ([]field, error) {
	list, ok := node.([]any)
	if !ok {
		return nil, errors.New(`a struct schema has no array "fields"`)
	}
	fields, seen := make([]field, len(list)), map[string]bool{}
	for i, item := range list {
		o, _ := item.(object)
		name, _ := o.get("field").(string)
		if name == "" || seen[name] {
			return nil, fmt.Errorf(`field %d of a struct schema has no "field" name of its own`, i+1)
		}
		s, err := readSchema(o, g)
		if err != nil {
			return nil, err
		}
		fields[i], seen[name] = field{name, s}, true
	}
	return fields, nil
}

func (s *schema) readNotes(o object) (err error) {
	if name, ok := o.get("name").(string); ok {
		s.name, s.notes = name, append(s.notes, entry{"name", name})
	}
	if number, ok := o.get("version").(exactNumber); ok {
		if version, err := strconv.ParseInt(string(number), 10, 32); err == nil {
			s.notes = append(s.notes, entry{"version", version})
		}
	}
	if doc, ok := o.get("doc").(string); ok {
		s.notes = append(s.notes, entry{"doc", doc})
	}
	parameters, _ := o.get("parameters").(object)
	for _, p := range parameters {
		if _, ok := p.value.(string); !ok {
			return errors.New("a schema's parameters must be strings")
		}
	}
	if len(parameters) > 0 {
		s.notes = append(s.notes, entry{"parameters", hashMap(parameters)})
	}
	if s.name == logicalDecimal {
		scale, _ := parameters.get("scale").(string)
		if s.scale, err = strconv.Atoi(scale); err != nil || s.scale > maxNumberLength || s.scale < -maxNumberLength {
			return fmt.Errorf(`a Decimal schema needs a parameter "scale" of at most %d`, maxNumberLength)
		}
	}
	return nil
}
