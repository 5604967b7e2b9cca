package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Defaults returns a fresh map of every settable attribute of t.
func Defaults(t Type) map[string]string {
	defaults := make(map[string]string, len(attributes[t]))
	for _, a := range attributes[t] {
		if !a.ReadOnly {
			defaults[a.Name] = a.Default
		}
	}
	return defaults
}

// WithoutDefaults returns a new map of the attributes that do not have their defaults.
func WithoutDefaults(t Type, attrs map[string]string) map[string]string {
	rows, differing := attributes[t], map[string]string{}
	for keyword, value := range attrs {
		byDefault := ""
		i, found := slices.BinarySearchFunc(rows, keyword, func(a Attribute, keyword string) int { return strings.Compare(a.Name, keyword) })
		if found && !rows[i].ReadOnly {
			byDefault = rows[i].Default
		}
		if value != byDefault {
			differing[keyword] = value
		}
	}
	return differing
}

// Apply checks changes and returns base with them applied, as a new canonical map. What base lacks takes its default,
// so a definition stored before an attribute existed stays usable. Errors carry message.ReasonAttrValueError.
func Apply(t Type, base, changes map[string]string) (map[string]string, error) {
	info, ok := LookupType(t)
	if !ok || info.View || info.Type != t {
		return nil, invalid("there is no object type %q", t)
	}
	result := Defaults(t)
	maps.Copy(result, base)
	changed := make(map[string]bool, len(changes))
	for _, keyword := range slices.Sorted(maps.Keys(changes)) {
		a, ok := Lookup(t, keyword)
		switch {
		case !ok:
			return nil, invalid("%s has no attribute %.60q", t, keyword)
		case a.ReadOnly:
			return nil, invalid("%s is read-only", a.Name)
		case changed[a.Name]:
			return nil, invalid("%s is given twice", a.Name)
		}
		value, err := a.Canonical(changes[keyword])
		if err != nil {
			return nil, err
		}
		result[a.Name], changed[a.Name] = value, true
	}
	if err := checkCap(t, result); err != nil {
		return nil, err
	}
	if err := checkPatterns(result); err != nil {
		return nil, err
	}
	if err := keepToVariant(info, result, changed); err != nil {
		return nil, err
	}
	return result, nil
}

// keepToVariant refuses a change to an attribute that the object's variant lacks, and resets one that was inherited.
func keepToVariant(info TypeInfo, attrs map[string]string, changed map[string]bool) error {
	if info.Variant == "" {
		return nil
	}
	variant := attrs[info.Variant]
	if variant == "" {
		a, _ := Lookup(info.Type, info.Variant)
		return invalid("%s is required: %s", a.Name, a.Accepts())
	}
	for _, a := range attributes[info.Type] {
		if a.GoesWith(variant) {
			continue
		}
		if changed[a.Name] {
			return invalid("%s does not go with %s(%s), only with %s", a.Name, info.Variant, variant, alternatives(a.Variants))
		}
		attrs[a.Name] = a.Default
	}
	return nil
}

// customCap matches the older spelling of the cap on expiry, CUSTOM('CAPEXPRY(n)').
var customCap = regexp.MustCompile(`(?i)\bCAPEXPRY\s*\(\s*([^()]*?)\s*\)`)

// checkCap allows an object one cap. With two, lifting one would leave messages expiring by the other.
func checkCap(t Type, attrs map[string]string) error {
	a, ok := Lookup(t, "CAPEXPRY")
	caps := customCap.FindAllStringSubmatch(attrs["CUSTOM"], 2)
	if !ok || len(caps) == 0 {
		return nil
	}
	if len(caps) > 1 || attrs[a.Name] != a.Default {
		return invalid("CAPEXPRY is set twice, at least once in CUSTOM; keep CAPEXPRY(n) and set CUSTOM(' ')")
	}
	_, err := a.Canonical(caps[0][1])
	return err
}

// CapExpiry returns a definition's cap on expiry in tenths of a second, however it is spelt, or -1 if it has none.
func CapExpiry(attrs map[string]string) int32 {
	value := attrs["CAPEXPRY"]
	if match := customCap.FindStringSubmatch(attrs["CUSTOM"]); match != nil {
		value = match[1]
	}
	tenths, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		return -1
	}
	return int32(tenths)
}
