package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the form of an attribute's values.
type Kind int

// The kinds.
const (
	Text    Kind = iota // up to Max bytes
	Name                // the name of an object, up to Max bytes, or blank
	Secret              // text that nothing here uses, so only the fact that it was set is kept
	Integer             // from Min to Max, or one of Words
	Enum                // one of Words
	Flag                // written KEYWORD or NOKEYWORD, and kept as YES or NO
	List                // any of Words, joined by commas
	Texts               // texts of up to Max bytes each, in the order given, joined by commas; may be blank
	Hex                 // Max bytes as lower-case hexadecimal digits, as ids are written, or blank
)

// Effect says what setting an attribute does here.
type Effect int

// The effects.
const (
	// Works means that the attribute does what it does in IBM MQ.
	Works Effect = iota
	// Inert means that it is valid in IBM MQ, and is stored and displayed, but has no effect here.
	// Values that would matter are refused: see Unsupported.
	Inert
)

// Attribute is one row of the table.
type Attribute struct {
	Name     string
	Synonyms []string
	Kind     Kind
	Min, Max int
	Words    []string
	Default  string // of a read-only attribute: its value, if that never changes
	Effect   Effect
	ReadOnly bool
	ZOS      bool // only IBM MQ for z/OS has it
	// Variants are the values of the type's Variant attribute with which this one goes. Nil means all.
	Variants []string
}

// GoesWith reports whether an object of this variant, such as a channel of this CHLTYPE, has the attribute.
func (a Attribute) GoesWith(variant string) bool {
	return a.Variants == nil || slices.Contains(a.Variants, variant)
}

// masked stands in for the value of a Secret.
const masked = "********"

// Canonical checks a value and returns it in canonical form.
func (a Attribute) Canonical(value string) (string, error) {
	word := strings.ToUpper(strings.TrimSpace(value))
	switch a.Kind {
	case Text, Name, Secret:
		return a.canonicalText(strings.TrimRight(value, " "))
	case Texts:
		return a.canonicalTexts(value)
	case Hex:
		if word == "" {
			return "", nil
		}
		if padded := word + strings.Repeat("0", max(0, 2*a.Max-len(word))); len(padded) == 2*a.Max && strings.Trim(word, "0123456789ABCDEF") == "" {
			return strings.ToLower(padded), nil
		}
	case Integer:
		if n, err := strconv.Atoi(word); err == nil && a.Min <= n && n <= a.Max {
			return strconv.Itoa(n), nil
		}
	case List:
		items := strings.FieldsFunc(word, func(r rune) bool { return r == ',' || r == ' ' })
		if len(items) > 0 && !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(a.Words, item) }) {
			slices.Sort(items)
			return strings.Join(slices.Compact(items), ","), nil
		}
	case Enum, Flag:
	}
	if slices.Contains(a.Words, word) {
		return word, nil
	}
	return "", invalid("%s takes %s, not %.60q", a.Name, a.Accepts(), value)
}

func (a Attribute) canonicalText(value string) (string, error) {
	switch {
	case len(value) > a.Max:
		return "", invalid("%s holds at most %d bytes, not %d", a.Name, a.Max, len(value))
	case strings.ContainsRune(value, utf8.RuneError): // invalid bytes, or what JSON has made of them
		return "", invalid("the value of %s is not UTF-8; save it in that encoding", a.Name)
	case strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return "", invalid("the value of %s may not hold control characters", a.Name)
	case a.Kind == Name && !isName(value):
		return "", invalid("the name %q in %s may hold only %s", value, a.Name, nameCharacters)
	case a.Kind == Secret && value != "":
		return masked, nil
	}
	return value, nil
}

// maxTexts is the most items that a list of texts holds, as in a namelist.
const maxTexts = 256

func (a Attribute) canonicalTexts(value string) (string, error) {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		item, err := a.canonicalText(strings.Trim(item, " "))
		if err != nil {
			return "", err
		}
		if item != "" {
			items = append(items, item)
		}
	}
	if len(items) > maxTexts {
		return "", invalid("%s holds at most %d items, not %d", a.Name, maxTexts, len(items))
	}
	return strings.Join(items, ","), nil
}

// Items returns the items of a canonical List or Texts.
func Items(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
}

// Accepts describes the attribute's values for a person.
func (a Attribute) Accepts() string {
	switch a.Kind {
	case Text, Secret:
		return fmt.Sprintf("text of up to %d bytes", a.Max)
	case Name:
		return "a name"
	case Integer:
		return alternatives(append([]string{fmt.Sprintf("%d to %d", a.Min, a.Max)}, a.Words...))
	case Texts:
		return fmt.Sprintf("a list of texts of up to %d bytes", a.Max)
	case Hex:
		return fmt.Sprintf("up to %d hexadecimal digits", 2*a.Max)
	case List:
		return "a list of " + alternatives(a.Words)
	default:
		return alternatives(a.Words)
	}
}

func alternatives(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// EffectOf says what giving the attribute this canonical value does, and to which part of the value that applies:
// all of it, except that a cap on expiry in CUSTOM works whatever stands beside it. A default always works.
func (a Attribute) EffectOf(value string) (part string, effect Effect) {
	if value == a.Default {
		return value, Works
	}
	switch {
	case a.Name == "QSGDISP" && value != "SHARED", // the streaming rules look for that one
		a.Name == "CHLTYPE" && !channelTypeWorks(value),
		a.Name == "AUTHTYPE" && value != "IDPWOS",
		(a.Name == "ADDRESS" || a.Name == "ADDRLIST") && slices.ContainsFunc(Items(value), isHostName):
		return value, Inert
	case a.Name == "CUSTOM" && a.Effect == Works:
		if rest := strings.TrimSpace(customCap.ReplaceAllString(value, "")); rest != "" {
			return rest, Inert
		}
	}
	return value, a.Effect
}
