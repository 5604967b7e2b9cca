package rest

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"mqbridge/internal/api/apiclient"
)

type parameter struct {
	Ref      string `yaml:"$ref"`
	Name, In string
}

type operation struct{ Parameters []parameter }

type description struct {
	Paths map[string]struct {
		Parameters []parameter
		Operations map[string]operation `yaml:",inline"`
	}
	Components struct {
		Parameters map[string]parameter
		Schemas    map[string]struct{ Properties map[string]any }
	}
}

func servedDescription(t *testing.T) (d description) {
	if err := yaml.Unmarshal([]byte(start(t).do("GET /api/v1/openapi.yaml", "").want(200).body), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestTheDescriptionHasExactlyTheRoutesAndTheirParameters(t *testing.T) {
	d := servedDescription(t)
	described, served := map[string][]string{}, map[string][]string{}
	for route, item := range d.Paths {
		for method, op := range item.Operations {
			var names []string
			for _, p := range slices.Concat(item.Parameters, op.Parameters) {
				if p.Ref != "" {
					p = d.Components.Parameters[path.Base(p.Ref)]
				}
				if p.In == "query" {
					names = append(names, p.Name)
				}
			}
			described[strings.ToUpper(method)+" "+route] = slices.Sorted(slices.Values(names))
		}
	}
	for _, rt := range apiRoutes() {
		served[rt.method+" "+rt.path] = slices.Sorted(slices.Values(rt.params))
	}
	if !reflect.DeepEqual(described, served) {
		t.Errorf("described %v\nserved    %v", described, served)
	}
}

func TestTheDescriptionHasExactlyTheFieldsOfTheWireTypes(t *testing.T) {
	schemas := servedDescription(t).Components.Schemas
	for _, value := range []any{
		apiclient.Error{}, apiclient.PutResult{}, apiclient.Unit{}, apiclient.MQSCResult{}, apiclient.Status{},
		apiclient.MoveResult{}, apiclient.NextMessage{}, apiclient.RequeueResult{}, apiclient.DrainResult{}, apiclient.DrainedSink{}, apiclient.Missed{}, apiclient.ReplayResult{}, apiclient.RepeatRequest{}, apiclient.Repeat{},
		apiclient.QueueStatus{}, apiclient.LostCopies{}, apiclient.SinkStatus{}, apiclient.ChannelStatus{}, apiclient.Storage{}, apiclient.SinkResult{},
		apiclient.SearchResult{}, apiclient.Match{}, apiclient.StreamRoute{}, apiclient.Replication{}, apiclient.Standby{},
	} {
		kind := reflect.TypeOf(value)
		var fields []string
		for _, field := range reflect.VisibleFields(kind) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && !field.Anonymous {
				fields = append(fields, name)
			}
		}
		slices.Sort(fields)
		if described := slices.Sorted(maps.Keys(schemas[kind.Name()].Properties)); !slices.Equal(described, fields) {
			t.Errorf("%s has %v, and is described with %v", kind.Name(), fields, described)
		}
	}
}
