package conf

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// ReadConnectors reads a .properties file, the JSON of a POST or a PUT to the
// REST API, or YAML with any number of KafkaConnector resources.
func ReadConnectors(path string) ([]File, error) {
	files, err := readConnectors(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i := range files {
		files[i].Name = strings.TrimSpace(files[i].Config["name"])
	}
	return files, nil
}

func readConnectors(path string) ([]File, error) {
	data, err := readNamed(path)
	if err != nil {
		return nil, err
	}
	text, err := decode(data, transform.Nop)
	if err != nil {
		return nil, err
	}
	var f File
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".yaml" || extension == ".yml":
		return parseYAML(text)
	// As in connect-standalone, JSON is JSON whatever the file is called.
	case extension == ".json" || strings.HasPrefix(strings.TrimSpace(text), "{"):
		if !utf8.ValidString(text) {
			return nil, errors.New("the file is not UTF-8; save it as that")
		}
		f, err = parseJSON(text)
	default:
		f, err = parseConnectProperties(data)
	}
	return []File{f}, err
}

func newFile() File { return File{Config: Config{}, Lines: map[string]int{}} }

// set lets the last value of a key win, as each of the formats does in Java.
func (f *File) set(name, value string, line int) {
	if earlier, repeated := f.Lines[name]; repeated && f.Config[name] != value {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%.200q is set on lines %d and %d; line %d applies", name, earlier, line, line))
	}
	f.Config[name], f.Lines[name] = value, line
}

// setName takes the name that stands outside the config.
func (f *File) setName(name string, line int) error {
	if inner, ok := f.Config["name"]; ok && strings.TrimSpace(inner) != strings.TrimSpace(name) {
		return fmt.Errorf("line %d: the connector is named %q, but its config says %q; remove one of them", line, name, inner)
	}
	f.Config["name"], f.Lines["name"] = name, line
	return nil
}

func (f *File) setState(state string, line int) error {
	f.InitialState = strings.ToUpper(state)
	if !slices.Contains([]string{"RUNNING", "PAUSED", "STOPPED"}, f.InitialState) {
		return fmt.Errorf("line %d: %q is not a state; use running, paused or stopped", line, state)
	}
	return nil
}

func notScalar(name string, line int) error {
	return fmt.Errorf("line %d: %q must be a string, a number or a boolean; put the value in quotes", line, name)
}
