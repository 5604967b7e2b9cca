package message

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
)

// AllProperties returns the properties in the body's RFH2 headers, even behind an
// MQDLH or MQXQH, and then m.Properties, which win on equal names. Those of the usr
// folder have their bare names, and others are named like "jms.Dst". Malformed
// headers yield none. The caller must not change the result.
func (m *Message) AllProperties() []Property {
	return overlay(m.headerProperties(), m.Properties)
}

// Property returns the value that AllProperties has under the name.
func (m *Message) Property(name string) (any, bool) {
	if p, ok := findProperty(m.Properties, name); ok {
		return p.Value, true
	}
	p, ok := findProperty(m.headerProperties(), name)
	return p.Value, ok
}

// Length returns the size that counts against MAXMSGL: the body, and the names
// and values of m.Properties.
func (m *Message) Length() int {
	return len(m.Body) + propertyBytes(m.Properties)
}

// Text returns the value as the record spells it: numbers in decimal, with the
// fewest digits that restore them, bytes in base64, and nil as "".
func (p Property) Text() string {
	switch v := p.Value.(type) {
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case int8:
		return strconv.Itoa(int(v))
	case int16:
		return strconv.Itoa(int(v))
	case int32:
		return strconv.Itoa(int(v))
	case int64:
		return strconv.FormatInt(v, 10)
	case float32:
		return formatFloat(float64(v), 32)
	case float64:
		return formatFloat(v, 64)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	}
	return ""
}

// formatFloat spells the infinities as Java, JavaScript and SQL all read them.
func formatFloat(v float64, bits int) string {
	switch {
	case math.IsInf(v, 1):
		return "Infinity"
	case math.IsInf(v, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(v, 'g', -1, bits)
}

// valueType is the record's name for the type of a property's value.
type valueType string

const (
	typeNull    valueType = "null"
	typeBoolean valueType = "boolean"
	typeInt8    valueType = "int8"
	typeInt16   valueType = "int16"
	typeInt32   valueType = "int32"
	typeInt64   valueType = "int64"
	typeFloat32 valueType = "float32"
	typeFloat64 valueType = "float64"
	typeString  valueType = "string"
	typeBytes   valueType = "bytes"
)

var valueTypes = []valueType{
	typeString, typeBoolean, typeInt8, typeInt16, typeInt32, typeInt64, typeFloat32, typeFloat64, typeBytes, typeNull,
}

// describe returns a value's type and size in bytes. The type is "" for a value
// that no property may have.
func describe(value any) (valueType, int) {
	switch v := value.(type) {
	case nil:
		return typeNull, 0
	case bool:
		return typeBoolean, 4
	case int8:
		return typeInt8, 1
	case int16:
		return typeInt16, 2
	case int32:
		return typeInt32, 4
	case int64:
		return typeInt64, 8
	case float32:
		return typeFloat32, 4
	case float64:
		return typeFloat64, 8
	case string:
		return typeString, len(v)
	case []byte:
		return typeBytes, len(v)
	}
	return "", 0
}

// parse is the inverse of Property.Text.
func (t valueType) parse(text string) (value any, ok bool) {
	switch t {
	case typeNull:
		return nil, text == ""
	case typeString:
		return text, true
	case typeBoolean:
		v, err := strconv.ParseBool(text)
		return v, err == nil
	case typeInt8:
		v, err := strconv.ParseInt(text, 10, 8)
		return int8(v), err == nil
	case typeInt16:
		v, err := strconv.ParseInt(text, 10, 16)
		return int16(v), err == nil
	case typeInt32:
		v, err := strconv.ParseInt(text, 10, 32)
		return int32(v), err == nil
	case typeInt64:
		v, err := strconv.ParseInt(text, 10, 64)
		return v, err == nil
	case typeFloat32:
		v, err := strconv.ParseFloat(text, 32)
		return float32(v), err == nil
	case typeFloat64:
		v, err := strconv.ParseFloat(text, 64)
		return v, err == nil
	case typeBytes:
		v, err := base64.StdEncoding.DecodeString(text)
		return v, err == nil
	}
	return nil, false
}

func propertyBytes(properties []Property) int {
	total := 0
	for _, p := range properties {
		_, size := describe(p.Value)
		total += len(p.Name) + size
	}
	return total
}

func findProperty(properties []Property, name string) (Property, bool) {
	for _, p := range properties {
		if p.Name == name {
			return p, true
		}
	}
	return Property{}, false
}

func hasProperty(properties []Property, name string) bool {
	_, found := findProperty(properties, name)
	return found
}

// repeats reports whether properties holds p's name with p's type and value.
// Comparing text makes NaN equal to itself, and 0 different from -0.
func repeats(properties []Property, p Property) bool {
	other, ok := findProperty(properties, p.Name)
	if !ok {
		return false
	}
	otherType, _ := describe(other.Value)
	ownType, _ := describe(p.Value)
	return otherType == ownType && other.Text() == p.Text()
}

// overlay returns the properties of under whose names are not in over, then over.
func overlay(under, over []Property) []Property {
	switch {
	case len(under) == 0:
		return slices.Clip(over)
	case len(over) == 0:
		return under
	}
	all := make([]Property, 0, len(under)+len(over))
	for _, p := range under {
		if _, hidden := findProperty(over, p.Name); !hidden {
			all = append(all, p)
		}
	}
	return append(all, over...)
}
