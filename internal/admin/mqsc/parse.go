package mqsc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"mqbridge/internal/qmgr/catalog"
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

	form  *form
	info  catalog.TypeInfo
	query query
	// channels and mqAddr are the session's, while the command runs.
	channels Channels
	mqAddr   *net.TCPAddr

	qmgr      string // what +QMNAME+ stands for
	namesQMgr bool
	terms     []term // kept if namesQMgr, to be bound again once the real name is known
}

// Parse checks the text of one command, which may be continued over several lines. It needs no queue manager.
// The error is a *SyntaxError.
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
	// z/OS lets the object come after REPLACE or NOREPLACE.
	if len(terms) > 2 && hasWord("REPLACE NOREPLACE", terms[1].keyword) {
		terms[1], terms[2] = terms[2], terms[1]
	}
	if s.unfinished && len(terms) > 0 {
		// The file may have been cut short, and half of a DEFINE ... REPLACE would reset the other half.
		return nil, terms[len(terms)-1].errorf("the script ends in the middle of a command; finish it, or remove the last + or -")
	}
	return bind(terms, standIn)
}

// bind gives terms their meaning on the queue manager of this name.
func bind(terms []term, qmgr string) (*Command, error) {
	verb, objectType, err := readHead(terms)
	if err != nil {
		return nil, err
	}
	if idle, ok := lookupIdle(verb, objectType, terms[2:]); ok {
		return idle.bind(verb, objectType, terms)
	}
	info, _ := lookupType(objectType)
	c := &Command{
		Verb: verb, Type: objectType, Attributes: map[string]string{}, Options: map[string]string{},
		form: lookupForm(verb, info), info: info, qmgr: qmgr,
	}
	if c.form == nil {
		return nil, wrongType(verb, objectType, terms[1])
	}
	c.warnOfType()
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
	if c.form.check != nil {
		if err := c.form.check(c); err != nil {
			return nil, terms[1].errorf("%s", textOf(err))
		}
	}
	if c.namesQMgr {
		c.terms = terms
	}
	return c, nil
}

// checkDefinition checks how the attributes agree with each other.
func checkDefinition(c *Command) error {
	// On a transmission queue, and only there, a trigger works: it starts the sender.
	ofTrigger := func(warning string) bool {
		return hasWord("TRIGGER TRIGDATA TRIGTYPE", warning[:strings.IndexAny(warning, "( ")])
	}
	switch usage, given := c.Attributes["USAGE"]; {
	case usage == "XMITQ":
		c.Warnings = slices.DeleteFunc(c.Warnings, ofTrigger)
	case !given && c.form.verb == "ALTER":
		for i, warning := range c.Warnings {
			if ofTrigger(warning) {
				c.Warnings[i] += ", unless the queue has USAGE(XMITQ)"
			}
		}
	}
	_, err := catalog.Apply(c.Type, nil, c.Attributes)
	return err
}

// readHead returns the verb and the word for the object type, with synonyms resolved.
func readHead(terms []term) (verb, objectType string, err *SyntaxError) {
	if len(terms) == 0 {
		return "", "", &SyntaxError{Problem: "expected a command"}
	}
	first := terms[0]
	if verb = lookupVerb(first.keyword); verb == "" {
		return "", "", first.errorf("there is no such command%s", cmp.Or(suggest(first.keyword, verbs),
			"; if this continues the line above, end that line with +"))
	}
	if len(terms) == 1 || first.values != nil {
		return "", "", first.errorf("expected an object type next, as in DISPLAY QLOCAL(name)")
	}
	word := terms[1].keyword
	info, _ := lookupType(word)
	return verb, cmp.Or(info.Type, idleTypeSynonyms[word], word), nil
}

func wrongType(verb, objectType string, t term) *SyntaxError {
	if isType(objectType) {
		return t.errorf("%s applies to %s", verb, strings.Join(typesFor(verb), ", "))
	}
	return t.errorf("there is no such object type%s", suggest(t.keyword, typesFor(verb)))
}

// warnOfType warns of a whole object that does nothing here, which makes a warning for each attribute needless.
func (c *Command) warnOfType() {
	switch {
	case c.info.Effect == catalog.Works || !c.form.sets:
	case c.Type == catalog.Service || c.Type == catalog.Process:
		c.Warnings = append(c.Warnings, c.Type+" is stored but has no effect here: its program is never run")
	default:
		c.Warnings = append(c.Warnings, c.Type+" is stored but has no effect here")
	}
}

func (c *Command) bindName(t term) *SyntaxError {
	if c.Type == typeSecurity && slices.Equal(t.values, []string{"*"}) {
		return nil
	}
	if c.info.Singleton || c.Type == catalog.AuthRec {
		if t.values != nil {
			return t.errorf("%s takes no name", c.Type)
		}
		return nil
	}
	if len(t.values) != 1 {
		return t.errorf("expected one name, as in %s(name)", c.Type)
	}
	c.Name = strings.TrimRight(t.values[0], " ")
	if !c.info.FreeName {
		c.Name = c.expand(c.Name)
	}
	stem, generic := strings.CutSuffix(c.Name, "*")
	switch {
	case c.Type == typeConn:
		return c.bindConnID(t)
	case c.info.FreeName && c.Name != "":
		stem = c.Name
	case c.Type == catalog.TPStatus: // the root of the tree
		return nil
	case generic && c.Verb != "DISPLAY":
		return t.errorf("only DISPLAY takes a generic name")
	case generic && stem == "":
		return nil
	}
	named := c.Type
	if named == typeChStatus {
		named = catalog.Channel
	}
	if err := catalog.CheckName(named, stem); err != nil {
		return t.errorf("%s", textOf(err))
	}
	return nil
}

// attributeRows saves copying a type's table for each parameter of a long script. Nothing may change the rows.
var attributeRows = sync.OnceValue(func() map[catalog.Type][]catalog.Attribute {
	rows := map[catalog.Type][]catalog.Attribute{}
	for _, info := range catalog.Types() {
		rows[info.Type] = catalog.Attributes(info.Type)
	}
	return rows
})

// bindParameter reads an option, or an attribute to set.
func (c *Command) bindParameter(t term) *SyntaxError {
	var settable []catalog.Attribute
	if c.form.sets {
		settable = attributeRows()[c.Type]
	}
	into := c.Options
	a, negated, ok := findParameter(c.form.options, t.keyword)
	if !ok {
		into = c.Attributes
		a, negated, ok = findParameter(settable, t.keyword)
	}
	_, repeated := into[a.Name]
	switch {
	case !ok:
		return unknownParameter(t, c.Verb+" "+c.Type, namesOf(slices.Concat(c.form.options, settable)))
	case a.ReadOnly:
		return t.errorf("%s can be displayed but not set", a.Name)
	case repeated:
		return t.errorf("%s is given twice", a.Name)
	}
	if err := checkLetterCase(t); err != nil {
		return err
	}
	if len(t.values) == 1 && (a.Kind == catalog.Name || a.Name == "LIKE" && !c.info.FreeName) {
		t.values = []string{c.expand(t.values[0])}
	}
	value, err := valueOf(t, a, negated)
	if err != nil {
		return err
	}
	into[a.Name] = value

	value, effect := a.EffectOf(value)
	if effect == catalog.Inert && c.info.Effect != catalog.Inert { // or warnOfType has said it
		c.Warnings = append(c.Warnings, noEffect(Field{Name: a.Name, Value: value, Kind: a.Kind}.String()))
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
	case len(t.values) > 1 && !isList(a.Kind):
		return "", t.errorf("%s takes one value; put text that holds blanks or commas in single quotes", a.Name)
	}
	value, err := a.Canonical(strings.Join(t.values, ","))
	if err != nil {
		return "", t.errorf("%s", textOf(err))
	}
	return value, nil
}

func isList(kind catalog.Kind) bool { return kind == catalog.List || kind == catalog.Texts }

// startsCommand reports whether a term is a verb that changes an object.
func startsCommand(t term) bool {
	return t.values == nil && slices.Contains([]string{"ALTER", "DEFINE"}, lookupVerb(t.keyword))
}

func unknownParameter(t term, command string, keywords []string) *SyntaxError {
	if t.values == nil && lookupVerb(t.keyword) != "" {
		return t.errorf("a command starts on a new line; check for a stray + or - at the end of the line above")
	}
	return t.errorf("%s has no such parameter%s", command, suggest(t.keyword, keywords))
}

// textOf returns an error's text without its reason code.
func textOf(err error) string {
	if e, ok := errors.AsType[*message.Error](err); ok {
		return e.Text
	}
	return err.Error()
}
