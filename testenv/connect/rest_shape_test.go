package connect_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// literalFields are those whose values clients act on, and so belong to a shape.
var literalFields = []string{"state", "type", "error_code", "id", "task", "connector"}

// shapeOf describes a JSON reply on one line. Text and null are left unsaid, and the
// elements of an array are merged. A config is "{…}" unless it is the whole reply.
func shapeOf(body []byte) string {
	var value any
	if len(body) == 0 {
		return ""
	} else if json.Unmarshal(body, &value) != nil {
		return "not JSON"
	}
	return mergedShape("", []any{value})
}

func mergedShape(field string, values []any) string {
	shapes := map[string]bool{}
	fields := map[string][]any{}
	var elements []any
	var isObject, isArray bool
	for _, value := range values {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			isObject = true
			for name, member := range value {
				fields[name] = append(fields[name], member)
			}
		case []any:
			isArray, elements = true, append(elements, value...)
		default:
			if slices.Contains(literalFields, field) {
				shapes[fmt.Sprint(value)] = true
			} else if _, isText := value.(string); !isText {
				shapes[fmt.Sprintf("%T", value)] = true
			}
		}
	}
	if isArray {
		shapes["["+elementShape(field, elements)+"]"] = true
	}
	if isObject {
		shapes["{"+memberShapes(field, fields)+"}"] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(shapes)), "|")
}

func elementShape(field string, elements []any) string {
	shape := mergedShape("", elements)
	// Which settings have recommended values or dependents is not a matter of shape.
	if shape == "" && len(elements) > 0 && field != "recommended_values" && field != "dependents" {
		return "text"
	}
	return shape
}

func memberShapes(field string, fields map[string][]any) string {
	if field == "config" {
		return "…" + mergedShape("", slices.Concat(slices.Collect(maps.Values(fields))...))
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		as := name
		// The types of settings and plugins vary with which of them there are.
		if name == "type" && (fields["importance"] != nil || fields["class"] != nil) {
			as = ""
		}
		members = append(members, strings.TrimSuffix(name+":"+mergedShape(as, fields[name]), ":"))
	}
	return strings.Join(members, ",")
}
