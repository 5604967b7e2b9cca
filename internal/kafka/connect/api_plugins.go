package connect

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/kafka/connect/record"
)

type pluginInfo struct {
	Class   string `json:"class"`
	Type    string `json:"type"`
	Version string `json:"version"`
}

type definition struct {
	Name          string   `json:"name"`
	Type          string   `json:"type"`
	Required      bool     `json:"required"`
	Default       *string  `json:"default_value"`
	Importance    string   `json:"importance"`
	Documentation string   `json:"documentation"`
	Group         *string  `json:"group"`
	Order         int      `json:"order_in_group"`
	Width         string   `json:"width"`
	DisplayName   string   `json:"display_name"`
	Dependents    []string `json:"dependents"`
}

type checkedValue struct {
	Name        string   `json:"name"`
	Value       *string  `json:"value"`
	Recommended []string `json:"recommended_values"`
	Errors      []string `json:"errors"`
	Visible     bool     `json:"visible"`
}

type checkedKey struct {
	Definition definition   `json:"definition"`
	Value      checkedValue `json:"value"`
}

type validation struct {
	Name       string       `json:"name"`
	ErrorCount int          `json:"error_count"`
	Groups     []string     `json:"groups"`
	Configs    []checkedKey `json:"configs"`
}

func listPlugins(r *http.Request) (reply, error) {
	plugins := []pluginInfo{{conf.ConnectorClass, connectorType, connectorVersion}}
	if r.URL.Query().Has("connectorsOnly") && !flag(r, "connectorsOnly") {
		for _, p := range record.Plugins() {
			plugins = append(plugins, pluginInfo{p.Class, p.Type, apiVersion})
		}
	}
	return ok(plugins)
}

func getPluginConfig(r *http.Request) (reply, error) {
	name := r.PathValue("plugin")
	known, found := pluginDefinitions(name)
	if !found {
		return reply{}, notFound("Unknown plugin %s.", name)
	}
	definitions := []definition{}
	for _, d := range known {
		definitions = append(definitions, definitionOf(d))
	}
	return ok(definitions)
}

// pluginDefinitions knows the connector's keys, and of other plugins only the one that all converters have.
func pluginDefinitions(name string) ([]conf.Definition, bool) {
	if conf.IsConnectorClass(name) {
		return conf.ConnectorDefinitions(), true
	}
	for _, p := range record.Plugins() {
		switch {
		case !strings.HasSuffix("."+p.Class, "."+name):
		case p.Type == "transformation":
			return nil, true
		default:
			return []conf.Definition{{Name: "converter.type", Type: "STRING", Required: true, Documentation: "What the converter is for."}}, true
		}
	}
	return nil, false
}

func definitionOf(d conf.Definition) definition {
	shown := definition{
		Name: d.Name, Type: d.Type, Required: d.Required, Importance: cmp.Or(d.Importance, "LOW"), Documentation: d.Documentation,
		Order: d.Order, Width: cmp.Or(d.Width, "NONE"), DisplayName: cmp.Or(d.DisplayName, d.Name), Dependents: []string{},
	}
	if d.Group != "" {
		shown.Group = &d.Group
	}
	if d.HasDefault {
		shown.Default = &d.Default
	}
	return shown
}

func (c *Connectors) validate(r *http.Request) (reply, error) {
	given, err := readSettings(r)
	if err != nil {
		return reply{}, err
	}
	config, plugin := given.over(nil), r.PathValue("plugin")
	switch class := config["connector.class"]; {
	case class != "" && class != plugin && conf.IsConnectorClass(class) != conf.IsConnectorClass(plugin):
		return reply{}, badRequest("Included connector type %s does not match request type %s", class, plugin)
	case !conf.IsConnectorClass(class):
		return reply{}, malformed("connector.class is %q; the only connector is %s", class, conf.ConnectorClass)
	}
	plan := c.o.Worker.Plan(config, c.o.Own, false)
	plan.CheckQMgr(c.o.Manager.Name())
	return ok(newValidation(config, plan.Problems))
}

func newValidation(config conf.Config, problems []record.Problem) validation {
	v := validation{Name: conf.ConnectorClass, ErrorCount: len(problems)}
	for _, d := range conf.Definitions() {
		v.add(d, config)
	}
	for _, p := range problems {
		i := slices.IndexFunc(v.Configs, func(k checkedKey) bool { return k.Value.Name == p.Key })
		if i < 0 {
			// A key such as a transform's has no fixed definition, and its error must still show.
			i = len(v.Configs)
			v.add(conf.Definition{Name: p.Key, Type: "STRING", Group: "Common", Order: -1}, nil)
		}
		v.Configs[i].Value.Errors = append(v.Configs[i].Value.Errors, p.Text)
	}
	return v
}

// add shows a key's value as it was sent, so a placeholder stays one.
func (v *validation) add(d conf.Definition, config conf.Config) {
	key := checkedKey{definitionOf(d), checkedValue{
		Name: d.Name, Recommended: append([]string{}, d.Recommended...), Errors: []string{}, Visible: true,
	}}
	key.Value.Value = key.Definition.Default
	if value, given := config[d.Name]; given && d.Type == "PASSWORD" {
		key.Value.Value = new("[hidden]")
	} else if given {
		key.Value.Value = &value
	}
	v.Configs = append(v.Configs, key)
	if d.Group != "" && !slices.Contains(v.Groups, d.Group) {
		v.Groups = append(v.Groups, d.Group)
	}
}
