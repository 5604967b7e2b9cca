package mqsc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/catalog"
)

// A query is what a DISPLAY asks for.
type query struct {
	all        bool
	attributes []string
	only       catalog.Type // from TYPE(...); blank for every type
	where      *filter
}

// monitorAttributes are those that DISPLAY QSTATUS ... MONITOR asks for.
var monitorAttributes = []string{"LGETDATE", "LGETTIME", "LPUTDATE", "LPUTTIME", "MONQ", "MSGAGE", "QTIME"}

// displayable returns the attributes that DISPLAY may name for t.
func displayable(t catalog.Type) []catalog.Attribute {
	rows := catalog.Attributes(t)
	for _, member := range catalog.Members(t) {
		if member != t {
			rows = append(rows, catalog.Attributes(member)...)
		}
	}
	return rows
}

// bindQuery reads a parameter of DISPLAY.
func (c *Command) bindQuery(t term) *SyntaxError {
	rows := displayable(c.Type)
	a, _, isAttribute := findParameter(rows, t.keyword)
	_, _, isOption := findParameter(c.verb.options, t.keyword)
	switch {
	case isOption:
		return c.bindParameter(t)
	case t.keyword == "WHERE" && c.query.where != nil:
		return t.errorf("WHERE is given twice")
	case t.keyword == "WHERE":
		var err *SyntaxError
		c.query.where, err = parseFilter(t, rows)
		return err
	case t.keyword == "TYPE" && !c.info.Singleton && t.values != nil:
		return c.bindTypeFilter(t)
	case t.keyword == "TYPE" && !c.info.Singleton:
		c.query.attributes = append(c.query.attributes, t.keyword)
	case t.keyword == "ALL":
		c.query.all = true
	case t.keyword == "MONITOR" && c.Type == catalog.QStatus:
		c.query.attributes = append(c.query.attributes, monitorAttributes...)
	case isAttribute:
		c.query.attributes = append(c.query.attributes, a.Name)
	default:
		return c.unknownParameter(t, rows)
	}
	if t.values != nil {
		return t.errorf("DISPLAY takes this keyword without a value; to filter, write WHERE(keyword EQ value)")
	}
	return nil
}

func (c *Command) bindTypeFilter(t term) *SyntaxError {
	word := strings.ToUpper(strings.Join(t.values, " "))
	allowed := append(catalog.Members(c.Type), "ALL")
	if c.Type == catalog.QStatus {
		allowed = []string{catalog.Queue}
	}
	info, _ := catalog.LookupType(word)
	if !slices.Contains(allowed, cmp.Or(info.Type, word)) {
		return t.errorf("TYPE here takes %s", strings.Join(allowed, " or "))
	}
	if !info.View {
		c.query.only = info.Type
	}
	return nil
}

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
		return slices.Contains(strings.Split(value, ","), f.value) == (f.operator == "CT")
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
