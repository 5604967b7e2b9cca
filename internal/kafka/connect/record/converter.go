package record

import (
	"errors"
	"fmt"
	"strings"
)

const (
	byteArrayConverter    = "org.apache.kafka.connect.converters.ByteArrayConverter"
	stringConverter       = "org.apache.kafka.connect.storage.StringConverter"
	jsonConverter         = "org.apache.kafka.connect.json.JsonConverter"
	simpleHeaderConverter = "org.apache.kafka.connect.storage.SimpleHeaderConverter"
)

// converter turns a datum into the bytes of a key, value or header.
type converter struct {
	class string
	json  jsonFormat
}

// isClass reports whether name is the class or one of the aliases that Kafka
// Connect gives it: its simple name, with or without the suffix.
func isClass(name, class, suffix string) bool {
	simple := class[strings.LastIndexByte(class, '.')+1:]
	return name == class || name == simple || name == strings.TrimSuffix(simple, suffix)
}

// newConverter reads the converter that the config key names.
func newConverter(key string, c Converter, problems *problemList) converter {
	name := strings.TrimSpace(c.Class)
	s := settings{prefix: key + ".", props: c.Props, problems: problems}
	switch {
	case isClass(name, byteArrayConverter, "Converter"):
		return converter{class: byteArrayConverter}
	case isClass(name, stringConverter, "Converter"):
		for _, setting := range [...]string{"converter.encoding", "serializer.encoding"} {
			s.oneOf(setting, "UTF-8", "UTF8")
		}
		return converter{class: stringConverter}
	case isClass(name, jsonConverter, "Converter"):
		return converter{class: jsonConverter, json: jsonFormat{
			withSchemas:     s.enabled("schemas.enable"),
			numericDecimals: s.oneOf("decimal.format", "BASE64", "NUMERIC") == "NUMERIC",
			useDefaults:     s.enabled("replace.null.with.default"),
		}}
	case key == "header.converter" && (name == "" || name == "Simple" || isClass(name, simpleHeaderConverter, "Converter")):
	case name == "":
		problems.add(key, "is not set; name ByteArrayConverter, StringConverter or JsonConverter here or in the worker file")
	default:
		problems.add(key, "%q is not supported; use ByteArrayConverter, StringConverter or JsonConverter", name)
	}
	return converter{class: simpleHeaderConverter}
}

// convert returns nil for a null. The result may share the datum's memory.
func (c converter) convert(d datum) ([]byte, error) {
	if c.class == jsonConverter {
		return c.json.convert(d)
	}
	data, isBytes := d.value.([]byte)
	switch {
	case isBytes:
		if c.class != simpleHeaderConverter {
			return data, nil
		}
	case c.class == byteArrayConverter && d.schema != nil && d.schema.kind != kindBytes:
		return nil, fmt.Errorf("ByteArrayConverter takes only bytes, not the type %s; use StringConverter or JsonConverter", d.schema.kind)
	case d.value == nil:
		return nil, nil
	case c.class == byteArrayConverter:
		return nil, errors.New("ByteArrayConverter takes only bytes, not text or parsed JSON; use StringConverter or JsonConverter")
	}
	return appendToString([]byte{}, d.schema, d.value), nil
}
