package rest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

// The header ibm-mq-usr lists properties as name;value;type, with commas between:
//
//	count;5;integer,note;"a, \"b\"";string

// systemFolders begin the names of the properties that JMS and IBM MQ keep for themselves.
var systemFolders = []string{"jms.", "mcd.", "mqext.", "mqps.", "mq.", "psc.", "pscr."}

func parseProperties(list string) ([]message.Property, error) {
	var properties []message.Property
	for list = strings.TrimLeft(list, ", \t"); list != ""; list = strings.TrimLeft(list, ", \t") {
		name, rest, found := strings.Cut(list, ";")
		if !found || strings.Contains(name, ",") {
			return nil, errors.New(`write each property as name;value;type, such as count;5;integer`)
		}
		p := message.Property{Name: strings.TrimSpace(name)}
		text, rest, err := cutValue(strings.TrimLeft(rest, " \t"))
		if err == nil {
			var kind string
			kind, list, _ = strings.Cut(rest, ",")
			p.Value, err = propertyValue(strings.TrimSpace(kind), text)
		}
		if err != nil {
			return nil, fmt.Errorf("property %.80q: %w", p.Name, err)
		}
		properties = append(properties, p)
	}
	return properties, nil
}

func cutValue(list string) (value, rest string, err error) {
	if !strings.HasPrefix(list, `"`) {
		end := strings.IndexAny(list+",", ";,")
		return strings.TrimSpace(list[:end]), list[end:], nil
	}
	quoted, err := strconv.QuotedPrefix(list)
	if err != nil {
		return "", "", errors.New(`end the string with a quote, and write a quote or a backslash in it as \" or \\`)
	}
	if strings.Contains(quoted, ";") {
		return "", "", fmt.Errorf("a value may not hold a semicolon; %s allows one", apiRoot)
	}
	value, err = strconv.Unquote(quoted)
	return value, list[len(quoted):], err
}

// propertyValue converts text by its suffix, which is ";" and a type, or blank for a string.
func propertyValue(suffix, text string) (value any, err error) {
	kind, separated := strings.CutPrefix(suffix, ";")
	if suffix != "" && !separated {
		return nil, errors.New("put a semicolon between the value and the type")
	}
	var whole int64
	var fraction float64
	switch kind = strings.ToLower(strings.TrimSpace(kind)); kind {
	case "", "string":
		value = text
	case "boolean":
		value, err = strconv.ParseBool(text)
	case "byte":
		whole, err = strconv.ParseInt(text, 10, 8)
		value = int8(whole)
	case "short":
		whole, err = strconv.ParseInt(text, 10, 16)
		value = int16(whole)
	case "integer":
		whole, err = strconv.ParseInt(text, 10, 32)
		value = int32(whole)
	case "long":
		value, err = strconv.ParseInt(text, 10, 64)
	case "float":
		fraction, err = strconv.ParseFloat(text, 32)
		value = float32(fraction)
	case "double":
		value, err = strconv.ParseFloat(text, 64)
	default:
		return nil, errors.New("use one of the types boolean, byte, short, integer, long, float, double and string")
	}
	if err != nil {
		return nil, fmt.Errorf("the value does not fit the type %s; change one of them", kind)
	}
	return value, nil
}

// formatProperties lists the application's properties by name. The header has
// no type for null or bytes, so the first is left out and the second is base64.
func formatProperties(properties []message.Property) string {
	var items []string
	byName := func(a, b message.Property) int { return strings.Compare(a.Name, b.Name) }
	for _, p := range slices.SortedFunc(slices.Values(properties), byName) {
		if p.Value == nil || slices.ContainsFunc(systemFolders, func(f string) bool { return strings.HasPrefix(p.Name, f) }) {
			continue
		}
		text, kind := p.Text(), ibmTypeOf(p.Value)
		if kind == "string" {
			// A reader splits at semicolons before it looks at quotes.
			text = strings.ReplaceAll(strconv.Quote(text), ";", `\u003b`)
		}
		items = append(items, p.Name+";"+text+";"+kind)
	}
	return strings.Join(items, ",")
}

func ibmTypeOf(value any) string {
	switch value.(type) {
	case bool:
		return "boolean"
	case int8:
		return "byte"
	case int16:
		return "short"
	case int32:
		return "integer"
	case int64:
		return "long"
	case float32:
		return "float"
	case float64:
		return "double"
	}
	return "string"
}
