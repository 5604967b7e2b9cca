package conf

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A member is a key of a JSON object, with its value as it is written.
type member struct {
	name, value string
	// line is the one on which the value starts.
	line int
}

// parseJSON reads {"name", "config", "initial_state"}, or a config alone.
func parseJSON(text string) (File, error) {
	f := newFile()
	if err, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return f, fmt.Errorf("line %d is not valid JSON: %w", 1+strings.Count(text[:max(err.Offset-1, 0)], "\n"), err)
	}
	outer, err := members(member{value: text, line: 1})
	if err != nil {
		return f, err
	}
	byName := map[string]member{}
	for _, m := range outer {
		byName[m.name] = m
	}
	inner := outer
	config, wrapped := byName["config"]
	if wrapped {
		if inner, err = members(config); err != nil {
			return f, err
		}
	}
	for _, m := range inner {
		if err := m.scalar(func(value string, line int) error { f.set(m.name, value, line); return nil }); err != nil {
			return f, err
		}
	}
	if !wrapped {
		return f, nil
	}
	for _, m := range outer {
		switch m.name {
		case "name":
			err = m.scalar(f.setName)
		case "initial_state":
			err = m.scalar(f.setState)
		case "config", "tasks", "type": // The last two are in a saved reply of the API.
		default:
			f.Warnings = append(f.Warnings, fmt.Sprintf(`%.200q on line %d has no effect outside "config"`, m.name, m.line))
		}
		if err != nil {
			break
		}
	}
	return f, err
}

// members lists an object's members in order, the repeated ones included.
func members(object member) ([]member, error) {
	d := json.NewDecoder(strings.NewReader(object.value))
	if open, err := d.Token(); err != nil || open != json.Delim('{') {
		return nil, fmt.Errorf(`line %d: expected an object, as in {"name": "orders", "config": {"topic": "orders"}}`, object.line)
	}
	var all []member
	line, counted := object.line, 0
	for d.More() {
		name, err := d.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return nil, err
		}
		start := int(d.InputOffset()) - len(value)
		line, counted = line+strings.Count(object.value[counted:start], "\n"), start
		all = append(all, member{fmt.Sprint(name), string(value), line})
	}
	return all, nil
}

// scalar passes the value to use as text, unless it is null.
func (m member) scalar(use func(value string, line int) error) error {
	value := m.value
	switch value[0] {
	case 'n':
		return nil
	case '{', '[':
		return notScalar(m.name, m.line)
	case '"':
		if err := json.Unmarshal([]byte(m.value), &value); err != nil {
			return err
		}
	}
	return use(value, m.line)
}
