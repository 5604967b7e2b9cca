package mqcore

import (
	"slices"

	"mqbridge/internal/qmgr/catalog"
)

// statedLimits are the limits that bind a copy for a sink only if an operator stated them.
var statedLimits = []string{"MAXDEPTH", "MAXMSGL"}

// States reports whether an operator chose a queue's MAXDEPTH or MAXMSGL, on the queue or on
// what it inherits from. Any value but the built-in default was chosen, whatever Stated says.
func (o Object) States(keyword string) bool {
	attribute, known := catalog.Lookup(o.Type, keyword)
	return known && (slices.Contains(o.Stated, keyword) || o.Attributes[keyword] != attribute.Default)
}

// statedAfter returns Object.Stated for a queue that starts from base and is given some attributes.
func statedAfter(kind ObjectType, base []string, given Attributes) (stated []string) {
	if kind != LocalQueue && kind != ModelQueue {
		return nil
	}
	all := slices.Clone(base)
	for keyword := range given {
		if attribute, known := catalog.Lookup(kind, keyword); known {
			all = append(all, attribute.Name)
		}
	}
	for _, keyword := range statedLimits {
		if slices.Contains(all, keyword) {
			stated = append(stated, keyword)
		}
	}
	return stated
}
