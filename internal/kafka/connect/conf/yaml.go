package conf

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseYAML reads the KafkaConnector resources and passes over all others. It
// walks nodes, since decoding would refuse a repeated key and respell a number.
func parseYAML(text string) ([]File, error) {
	var files []File
	for d := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := d.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%w; indent with spaces, and put quotes round a value that starts with a sign such as *", err)
		}
		resources := document.Content
		// kubectl prints several resources as a List.
		if items := field(resources[0], "items"); items != nil {
			resources = items.Content
		}
		for _, resource := range resources {
			if kind := field(resource, "kind"); kind == nil || !strings.EqualFold(kind.Value, "KafkaConnector") {
				continue
			}
			f, err := parseResource(resource)
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("no document has kind: KafkaConnector; give the connector's resource")
	}
	return files, nil
}

func parseResource(resource *yaml.Node) (File, error) {
	f := newFile()
	name, spec := field(field(resource, "metadata"), "name"), field(resource, "spec")
	config := field(spec, "config")
	if name == nil || config == nil || config.Kind != yaml.MappingNode {
		return f, fmt.Errorf("line %d: a KafkaConnector needs metadata.name, and keys under spec.config; check the indentation", resource.Line)
	}
	if err := f.setAll(config); err != nil {
		return f, err
	}
	if class := field(spec, "class"); class != nil {
		f.set("connector.class", class.Value, class.Line)
	}
	if tasks := field(spec, "tasksMax"); tasks != nil {
		f.set("tasks.max", tasks.Value, tasks.Line)
	}
	f.set("name", name.Value, name.Line)

	// The newer state beats the older pause.
	if state := field(spec, "state"); state != nil {
		return f, f.setState(state.Value, state.Line)
	}
	if pause := field(spec, "pause"); pause != nil {
		var paused bool
		if pause.Decode(&paused) != nil {
			return f, fmt.Errorf("line %d: pause must be true or false, without quotes", pause.Line)
		}
		if paused {
			f.InitialState = "PAUSED"
		}
	}
	return f, nil
}

func (f *File) setAll(config *yaml.Node) error {
	for i := 0; i+1 < len(config.Content); i += 2 {
		name, value := config.Content[i], followAlias(config.Content[i+1])
		switch {
		case name.Tag == "!!merge":
			return fmt.Errorf("line %d: << is not supported under spec.config; write the keys out", name.Line)
		case value.Kind != yaml.ScalarNode:
			return notScalar(name.Value, name.Line)
		case value.Tag != "!!null":
			f.set(name.Value, value.Value, name.Line)
		}
	}
	return nil
}

// field returns the last value of a key, or nil if it has none or the node is no mapping.
func field(mapping *yaml.Node, name string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if value := followAlias(mapping.Content[i+1]); mapping.Content[i].Value == name && value.Tag != "!!null" {
			return value
		}
	}
	return nil
}

func followAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
