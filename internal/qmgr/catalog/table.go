package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// A group is a run of rows that the same types have, with the same effect. A keyword whose range, default or effect
// differs between types has a row for each.
//
// A default never changes, because a stored definition holds only what differs from the defaults. To give new objects
// another value, give it to the system object from which they inherit.
type group struct {
	on       []Type
	effect   Effect
	readOnly bool
	zos      bool
	variants []string
	rows     []Attribute
}

// attributes holds each type's rows, sorted by name.
var attributes = index(slices.Concat(
	queueGroups, pubsubGroups, managerGroups, channelGroups, storedGroups, securityGroups, statusGroups,
))

func index(groups []group) map[Type][]Attribute {
	byType := map[Type][]Attribute{}
	for _, g := range groups {
		for _, a := range g.rows {
			a.Effect, a.ReadOnly, a.ZOS, a.Variants = g.effect, g.readOnly, g.zos, g.variants
			for _, t := range g.on {
				byType[t] = append(byType[t], a)
			}
		}
	}
	for _, rows := range byType {
		slices.SortFunc(rows, func(a, b Attribute) int { return strings.Compare(a.Name, b.Name) })
	}
	return byType
}

// Attributes lists the attributes of t, sorted by name.
func Attributes(t Type) []Attribute { return slices.Clone(attributes[t]) }

// Lookup finds an attribute of t by its keyword or a synonym, in any case.
func Lookup(t Type, keyword string) (Attribute, bool) {
	keyword = strings.ToUpper(keyword)
	for _, a := range attributes[t] {
		if a.Name == keyword || slices.Contains(a.Synonyms, keyword) {
			return a, true
		}
	}
	return Attribute{}, false
}

// nines is the largest value of most integer attributes.
const nines = 999_999_999

func text(keyword string, length int) Attribute {
	return Attribute{Name: keyword, Kind: Text, Max: length}
}

func secret(keyword string, length int) Attribute {
	return Attribute{Name: keyword, Kind: Secret, Max: length}
}

func texts(keyword string, length int) Attribute {
	return Attribute{Name: keyword, Kind: Texts, Max: length}
}

func hex(keyword string, length int) Attribute {
	return Attribute{Name: keyword, Kind: Hex, Max: length}
}

func objectName(keyword string) Attribute {
	return Attribute{Name: keyword, Kind: Name, Max: 48}
}

func integer(keyword string, lowest, highest, byDefault int) Attribute {
	return Attribute{Name: keyword, Kind: Integer, Min: lowest, Max: highest, Default: strconv.Itoa(byDefault)}
}

// count is a read-only integer.
func count(keyword string) Attribute {
	return Attribute{Name: keyword, Kind: Integer, Max: nines}
}

// enum takes the default first, and so does list.
func enum(keyword string, words ...string) Attribute {
	return Attribute{Name: keyword, Kind: Enum, Words: words, Default: words[0]}
}

func list(keyword string, words ...string) Attribute {
	return Attribute{Name: keyword, Kind: List, Words: words, Default: words[0]}
}

// required is an enumeration without a default.
func required(keyword string, words ...string) Attribute { return enum(keyword, words...).being("") }

func enabled(keyword string) Attribute  { return enum(keyword, "ENABLED", "DISABLED") }
func disabled(keyword string) Attribute { return enum(keyword, "DISABLED", "ENABLED") }

func flag(keyword, byDefault string) Attribute {
	return Attribute{Name: keyword, Kind: Flag, Words: []string{"YES", "NO"}, Default: byDefault}
}

func (a Attribute) alsoCalled(synonym string) Attribute {
	a.Synonyms = []string{synonym}
	return a
}

// or lets an integer also be a word.
func (a Attribute) or(word string) Attribute {
	a.Words = append(slices.Clone(a.Words), word)
	return a
}

// orByDefault lets an integer also be a word, and makes that its default.
func (a Attribute) orByDefault(word string) Attribute { return a.or(word).being(word) }

func (a Attribute) being(byDefault string) Attribute {
	a.Default = byDefault
	return a
}

// When an object was last altered, and when it was created.
var (
	altered = []Attribute{text("ALTDATE", 10), text("ALTTIME", 8)}
	created = []Attribute{text("CRDATE", 10), text("CRTIME", 8)}
)
