package mqsc

import (
	"maps"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// String returns the command in canonical MQSC, in which no secret appears. Of a DISPLAY, and of a command that has
// no effect here, it gives only the verb and the object.
func (c *Command) String() string {
	words := []string{head(c.Verb, c.Type, c.Name)}
	words = append(words, parameters(attributeRows()[c.Type], c.Attributes)...)
	words = append(words, parameters(c.form.options, c.Options)...)
	return strings.Join(words, " ")
}

func head(verb string, t catalog.Type, name string) string {
	if name == "" {
		return verb + " " + t
	}
	return verb + " " + t + "(" + quote(name) + ")"
}

// parameters writes canonical values as MQSC, in order of keyword.
func parameters(rows []catalog.Attribute, values map[string]string) []string {
	var words []string
	for _, keyword := range slices.Sorted(maps.Keys(values)) {
		a, _, _ := findParameter(rows, keyword)
		value := values[keyword]
		switch {
		case value == "":
			value = "' '"
		case a.Kind == catalog.Texts:
			items := catalog.Items(value)
			for i, item := range items {
				items[i] = quote(item)
			}
			value = strings.Join(items, ",")
		case a.Kind == catalog.Text || a.Kind == catalog.Name || a.Kind == catalog.Secret:
			value = quote(value)
		}
		words = append(words, Field{Name: keyword, Value: value, Kind: a.Kind}.String())
	}
	return words
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
