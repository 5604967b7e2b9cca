package conf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ConnectorClass is the one connector that the bridge stands in for.
const ConnectorClass = "com.ibm.eventstreams.connect.mqsource.MQSourceConnector"

// IsConnectorClass reports whether Kafka Connect would resolve the name to ConnectorClass.
func IsConnectorClass(name string) bool {
	return slices.Contains([]string{ConnectorClass, "MQSourceConnector", "MQSource"}, strings.TrimSpace(name))
}

// A place is a set of the places where a key may stand.
type place int

const (
	inConnector place = 1 << iota // a key of IBM's connector
	inFramework                   // a connector key that Connect, or the bridge, defines
	inWorker
	inProducer // after "producer." in the worker, or "producer.override." in a connector
)

const (
	producerPrefix = "producer."
	overridePrefix = "producer.override."
)

// The types, importances and widths, as the REST API spells them.
const (
	typeBoolean  = "BOOLEAN"
	typeClass    = "CLASS"
	typeInt      = "INT"
	typeList     = "LIST"
	typeLong     = "LONG"
	typePassword = "PASSWORD"
	typeString   = "STRING"

	high, medium, low = "HIGH", "MEDIUM", "LOW"
	short, long       = "SHORT", "LONG"
)

// A key is a row of the table.
type key struct {
	// name may end in *, which matches any rest.
	name string
	in   place
	// typ is typeString if empty.
	typ      string
	required bool
	fallback string
	least    int64
	// choices match in any letter case, unless exact.
	choices []string
	exact   bool
	// credential marks a key that is never shown, though it is no password.
	credential bool

	// ignored is why the key has no effect.
	ignored string
	// refused is why the key may not be set, except to one of harmless.
	refused  string
	harmless []string

	// A key with a label is one of the Definitions.
	label, doc, group string
	order             int
	importance, width string
}

var table = slices.Concat(
	placed(inFramework, frameworkKeys), placed(inConnector, connectorKeys), placed(inFramework|inWorker, bridgeKeys),
	placed(inWorker, workerKeys), placed(inWorker|inProducer, connectionKeys), placed(inProducer, producerKeys))

func placed(in place, keys []key) []key {
	for i := range keys {
		keys[i].in |= in
	}
	return keys
}

// lookup finds the first row for a name, or returns nil.
func lookup(in place, name string) *key {
	for i := range table {
		k := &table[i]
		stem, wild := strings.CutSuffix(k.name, "*")
		if k.in&in != 0 && (name == k.name || wild && strings.HasPrefix(name, stem)) {
			return k
		}
	}
	return nil
}

// secret reports whether the key's value appears in no text, record or name.
func (k *key) secret() bool { return k.credential || k.typ == typePassword }

// constrained reports whether some values are wrong by the table alone.
func (k *key) constrained() bool {
	return k.choices != nil || k.typ == typeBoolean || k.typ == typeInt || k.typ == typeLong
}

// canonical returns the value as the table spells it or, if it is wrong, what is wanted instead.
func (k *key) canonical(value string) (spelt, wanted string) {
	choices := k.choices
	switch k.typ {
	case typeBoolean:
		choices = []string{"true", "false"}
	case typeInt, typeLong:
		bits := 64
		if k.typ == typeInt {
			bits = 32
		}
		if n, err := strconv.ParseInt(value, 10, bits); err != nil || n < k.least {
			return "", fmt.Sprintf("a whole number of %d bits, at least %d", bits, k.least)
		}
	}
	if choices == nil {
		return value, ""
	}
	for _, choice := range choices {
		if value == choice || !k.exact && strings.EqualFold(value, choice) {
			return choice, ""
		}
	}
	return "", "one of " + strings.Join(choices, ", ")
}

// Definition describes a key to clients of the REST API.
type Definition struct {
	Name, Type, Default, Importance, Documentation, Group, Width, DisplayName string
	// HasDefault is false if the default is null. Group is empty if it is null.
	Required, HasDefault bool
	Order                int
	Recommended          []string
}

// Definitions describes the keys of the framework, the connector and the bridge.
func Definitions() []Definition { return definitions(inFramework | inConnector) }

// ConnectorDefinitions describes the keys of IBM's connector alone.
func ConnectorDefinitions() []Definition { return definitions(inConnector) }

func definitions(in place) []Definition {
	var all []Definition
	for _, k := range table {
		if k.in&in == 0 || k.label == "" {
			continue
		}
		d := Definition{
			Name: k.name, Type: cmp.Or(k.typ, typeString), Default: k.fallback, Required: k.required,
			HasDefault: k.fallback != "" || k.typ == typeList || k.name == deadLetterTopicKey,
			Importance: cmp.Or(k.importance, medium), Width: cmp.Or(k.width, medium), Group: k.group, Order: k.order,
			DisplayName: k.label, Documentation: k.doc, Recommended: slices.Clone(k.choices),
		}
		if k.ignored != "" {
			d.Documentation += " Ignored: " + k.ignored + "."
		}
		if k.refused != "" {
			d.Documentation += " Refused: " + k.refused + "."
		}
		all = append(all, d)
	}
	return all
}

func namesIn(in place) []string {
	var names []string
	for _, k := range table {
		if k.in&in != 0 && !strings.HasSuffix(k.name, "*") {
			names = append(names, k.name)
		}
	}
	return names
}
