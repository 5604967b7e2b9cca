package mqsc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/catalog"
	"mqbridge/mqcore/message"
)

// Command is a command whose syntax is right.
type Command struct {
	// Verb and Type are the first two keywords, with synonyms resolved.
	Verb string
	Type catalog.Type
	// Name is blank for the queue manager. In DISPLAY it may end in an asterisk.
	Name string
	// Attributes are those that DEFINE or ALTER sets, in canonical form.
	Attributes map[string]string
	// Options are the other parameters, such as REPLACE and LIKE, in the same form.
	Options map[string]string
	// Warnings name what the command asks for that has no effect here.
	Warnings []string

	verb  *verb
	info  catalog.TypeInfo
	query query
}

// Parse checks the text of one command, which may be continued over several lines. It needs no queue manager.
// The error is a *SyntaxError, or carries message.ReasonFunctionNotSupported for a command that only IBM MQ has.
func Parse(text string) (*Command, error) {
	statements, err := Split(strings.NewReader(text))
	if err != nil {
		return nil, &SyntaxError{Problem: err.Error()}
	}
	if len(statements) != 1 {
		return nil, &SyntaxError{Problem: fmt.Sprintf(
			"expected one command, but there are %d; to continue a command, end the line with +", len(statements))}
	}
	return statements[0].parse()
}

// Parse is like the function Parse, and gives a syntax error its line.
func (s Statement) Parse() (*Command, error) {
	c, err := s.parse()
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		syntax.Line = s.lineAt(syntax.offset)
	}
	return c, err
}

func (s Statement) parse() (*Command, error) {
	terms, err := lex(s.Text)
	if err != nil {
		return nil, err
	}
	if s.unfinished && len(terms) > 0 {
		// The file may have been cut short, and half of a DEFINE ... REPLACE would reset the other half.
		return nil, terms[len(terms)-1].errorf("the script ends in the middle of a command; finish it, or remove the last + or -")
	}
	return bind(terms)
}

// bind gives terms their meaning.
func bind(terms []term) (*Command, error) {
	c, err := bindHead(terms)
	if err != nil {
		return nil, err
	}
	if err := c.bindName(terms[1]); err != nil {
		return nil, err
	}
	for _, t := range terms[2:] {
		bindTerm := c.bindParameter
		if c.Verb == "DISPLAY" {
			bindTerm = c.bindQuery
		}
		if err := bindTerm(t); err != nil {
			return nil, err
		}
	}
	if c.verb.sets {
		// What is left to check is how the attributes agree with each other.
		if _, err := catalog.Apply(c.Type, nil, c.Attributes); err != nil {
			return nil, terms[1].errorf("%s", textOf(err))
		}
	}
	return c, nil
}

// bindHead reads the verb and the object type.
func bindHead(terms []term) (*Command, error) {
	if len(terms) == 0 {
		return nil, &SyntaxError{Problem: "expected a command"}
	}
	first := terms[0]
	v := lookupVerb(first.keyword)
	if v == nil && !slices.Contains(unsupportedVerbs, first.keyword) {
		return nil, first.errorf("a command starts with %s; if this continues the line above, end that line with +", verbNames())
	}
	if len(terms) == 1 || first.values != nil {
		return nil, first.errorf("expected an object type next, as in DISPLAY QLOCAL(name)")
	}
	second := terms[1]
	info, known := catalog.LookupType(second.keyword)
	switch {
	case !known && !slices.Contains(unsupportedTypes, second.keyword):
		return nil, second.errorf("there is no such object type%s", suggest(second.keyword, typeNames(func(catalog.TypeInfo) bool { return true })))
	case v == nil || !known:
		return nil, unsupported(first.keyword, second.keyword)
	case !v.appliesTo(info):
		return nil, second.errorf("%s applies to %s", v.name, strings.Join(typeNames(v.appliesTo), ", "))
	}
	return &Command{
		Verb: v.name, Type: info.Type, Attributes: map[string]string{}, Options: map[string]string{}, verb: v, info: info,
	}, nil
}

func unsupported(verb, objectType string) error {
	consequence := "nothing was done"
	if slices.Contains(unsupportedAccessTypes, objectType) {
		consequence += ", and any restriction of access in it is NOT enforced"
	}
	return message.Errorf(message.ReasonFunctionNotSupported, "%s %s is not supported here: %s", verb, objectType, consequence)
}

func (c *Command) bindName(t term) *SyntaxError {
	if c.info.Singleton {
		if t.values != nil {
			return t.errorf("%s takes no name", c.Type)
		}
		return nil
	}
	if len(t.values) != 1 {
		return t.errorf("expected one name, as in %s(name)", c.Type)
	}
	c.Name = strings.TrimRight(t.values[0], " ")
	stem, generic := strings.CutSuffix(c.Name, "*")
	switch {
	case generic && c.Verb != "DISPLAY":
		return t.errorf("only DISPLAY takes a generic name")
	case generic && stem == "":
		return nil
	}
	if err := catalog.CheckName(c.Type, stem); err != nil {
		return t.errorf("%s", textOf(err))
	}
	return nil
}

// bindParameter reads an option, or an attribute to set.
func (c *Command) bindParameter(t term) *SyntaxError {
	var settable []catalog.Attribute
	if c.verb.sets {
		settable = catalog.Attributes(c.Type)
	}
	into := c.Options
	a, negated, ok := findParameter(c.verb.options, t.keyword)
	if !ok {
		into = c.Attributes
		a, negated, ok = findParameter(settable, t.keyword)
	}
	_, repeated := into[a.Name]
	switch {
	case !ok:
		return c.unknownParameter(t, slices.Concat(c.verb.options, settable))
	case a.ReadOnly:
		return t.errorf("%s can be displayed but not set", a.Name)
	case repeated:
		return t.errorf("%s is given twice", a.Name)
	}
	value, err := valueOf(t, a, negated)
	if err != nil {
		return err
	}
	into[a.Name] = value

	value, effect := a.EffectOf(value)
	switch written := (Field{Name: a.Name, Value: value, Kind: a.Kind}); effect {
	case catalog.Inert:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s is valid in IBM MQ but has no effect here", written))
	case catalog.Unenforced:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s restricts access in IBM MQ but is NOT enforced here", written))
	case catalog.Works:
	}
	return nil
}

// findParameter finds the row for a keyword, which may be a synonym or the NO form of a flag.
func findParameter(rows []catalog.Attribute, keyword string) (a catalog.Attribute, negated, ok bool) {
	for _, a := range rows {
		negated := a.Kind == catalog.Flag && keyword == "NO"+a.Name
		if negated || a.Name == keyword || slices.Contains(a.Synonyms, keyword) {
			return a, negated, true
		}
	}
	return catalog.Attribute{}, false, false
}

func valueOf(t term, a catalog.Attribute, negated bool) (string, *SyntaxError) {
	switch {
	case a.Kind == catalog.Flag && t.values != nil:
		return "", t.errorf("write %s or NO%[1]s, with no value", a.Name)
	case a.Kind == catalog.Flag && negated:
		return "NO", nil
	case a.Kind == catalog.Flag:
		return "YES", nil
	case t.values == nil:
		return "", t.errorf("%s needs a value in parentheses: %s", a.Name, a.Accepts())
	case len(t.values) > 1 && a.Kind != catalog.List:
		return "", t.errorf("%s takes one value; put text that holds blanks or commas in single quotes", a.Name)
	}
	value, err := a.Canonical(strings.Join(t.values, ","))
	if err != nil {
		return "", t.errorf("%s", textOf(err))
	}
	return value, nil
}

func (c *Command) unknownParameter(t term, rows []catalog.Attribute) *SyntaxError {
	if lookupVerb(t.keyword) != nil {
		return t.errorf("a command starts on a new line; check for a stray + or - at the end of the line above")
	}
	var names []string
	for _, a := range rows {
		names = append(names, a.Name)
	}
	return t.errorf("%s %s has no such parameter%s", c.Verb, c.Type, suggest(t.keyword, names))
}

// textOf returns an error's text without its reason code.
func textOf(err error) string {
	if e, ok := errors.AsType[*message.Error](err); ok {
		return e.Text
	}
	return err.Error()
}
