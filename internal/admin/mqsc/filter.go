package mqsc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// A filter is a WHERE clause.
type filter struct {
	attribute catalog.Attribute
	operator  string
	value     string
}

var (
	equalities = []string{"EQ", "NE"}
	orderings  = []string{"EQ", "NE", "LT", "LE", "GT", "GE"}
)

func parseFilter(t term, rows []catalog.Attribute) (*filter, *SyntaxError) {
	if len(t.values) != 3 {
		return nil, t.errorf("expected a keyword, an operator and a value, as in WHERE(CURDEPTH GT 0)")
	}
	a, _, ok := findParameter(rows, t.values[0])
	if !ok {
		return nil, t.errorf("there is no attribute %.40q to filter by", t.values[0])
	}
	f := &filter{attribute: a, operator: t.values[1], value: strings.TrimRight(t.values[2], " ")}

	operators := equalities
	switch n, err := strconv.Atoi(f.value); {
	case a.Kind == catalog.Integer && err == nil:
		operators, f.value = orderings, strconv.Itoa(n)
	case a.Kind == catalog.Text || a.Kind == catalog.Name || a.Kind == catalog.Secret:
		operators = slices.Concat(orderings, []string{"LK", "NL"})
	case a.Kind == catalog.Texts:
		operators = []string{"CT", "EX", "CTG", "EXG"}
	default:
		if f.value, err = a.Canonical(f.value); err != nil {
			return nil, t.errorf("%s", textOf(err))
		}
		if a.Kind == catalog.List {
			operators = []string{"CT", "EX"}
		}
	}
	if !slices.Contains(operators, f.operator) {
		return nil, t.errorf("the operator for this value of %s is one of %s", a.Name, strings.Join(operators, ", "))
	}
	return f, nil
}

func (f *filter) matches(attributes map[string]string) bool {
	value, has := attributes[f.attribute.Name]
	if !has {
		return false
	}
	switch f.operator {
	case "EQ", "NE":
		return (value == f.value) == (f.operator == "EQ")
	case "LK", "NL":
		return matchesGeneric(f.value, value) == (f.operator == "LK")
	case "CT", "EX":
		return slices.Contains(catalog.Items(value), f.value) == (f.operator == "CT")
	case "CTG", "EXG":
		like := func(item string) bool { return matchesGeneric(f.value, item) }
		return slices.ContainsFunc(catalog.Items(value), like) == (f.operator == "CTG")
	}
	order := strings.Compare(value, f.value)
	if f.attribute.Kind == catalog.Integer {
		have, err := strconv.Atoi(value)
		if err != nil {
			return false // a word such as NOLIMIT is neither more nor less than a number
		}
		want, _ := strconv.Atoi(f.value)
		order = cmp.Compare(have, want)
	}
	switch f.operator {
	case "LT":
		return order < 0
	case "LE":
		return order <= 0
	case "GT":
		return order > 0
	default:
		return order >= 0
	}
}

// matchesGeneric reports whether s matches a pattern that may end in an asterisk.
func matchesGeneric(pattern, s string) bool {
	if stem, generic := strings.CutSuffix(pattern, "*"); generic {
		return strings.HasPrefix(s, stem)
	}
	return s == pattern
}
