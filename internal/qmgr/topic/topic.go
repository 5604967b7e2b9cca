// Package topic matches topic strings against the patterns of subscriptions.
package topic

import (
	"iter"
	"strings"
)

// MaxLength is the longest topic string or pattern, in bytes.
const MaxLength = 10240

// Pattern is a topic string that may have wildcards.
type Pattern struct {
	tokens []token
	// separator cuts a topic into the units that tokens match: levels, or characters.
	separator string
	// fixed is the text before the first wildcard.
	fixed string
	wild  bool
}

type token struct {
	text      string
	one, many bool
}

// ByLevel reads IBM's TOPIC schema: a level of just "+" stands for any one
// level, and one of just "#" for any number of levels, even none.
func ByLevel(text string) Pattern {
	p := Pattern{separator: "/"}
	for level := range strings.SplitSeq(text, "/") {
		p.tokens = append(p.tokens, token{text: level, one: level == "+", many: level == "#"})
	}
	return p.finish()
}

// ByCharacter reads IBM's CHAR schema: "?" stands for any one character, "*" for
// any number of them, and "%" makes either, or itself, an ordinary character.
func ByCharacter(text string) Pattern {
	var p Pattern
	characters := strings.Split(text, "")
	for i := 0; i < len(characters); i++ {
		c := characters[i]
		if c == "%" && i+1 < len(characters) && strings.Contains("*?%", characters[i+1]) {
			i++
			p.tokens = append(p.tokens, token{text: characters[i]})
			continue
		}
		p.tokens = append(p.tokens, token{text: c, one: c == "?", many: c == "*"})
	}
	return p.finish()
}

func (p Pattern) finish() Pattern {
	var fixed []string
	for _, t := range p.tokens {
		if p.wild = t.one || t.many; p.wild {
			break
		}
		fixed = append(fixed, t.text)
	}
	p.fixed = strings.Join(fixed, p.separator)
	return p
}

// Fixed returns the text before the first wildcard, and whether that is all there is.
func (p Pattern) Fixed() (text string, whole bool) { return p.fixed, !p.wild }

// Matches reports whether the pattern covers a topic. It backtracks only to the
// last "many" wildcard, so no pattern takes more than the product of the lengths.
func (p Pattern) Matches(topic string) bool {
	if !strings.HasPrefix(topic, p.fixed) {
		return false
	}
	units := strings.Split(topic, p.separator)
	next, afterMany, retryAt := 0, -1, 0
	for at := 0; at < len(units); {
		switch {
		case next < len(p.tokens) && p.tokens[next].many:
			next++
			afterMany, retryAt = next, at
		case next < len(p.tokens) && (p.tokens[next].one || p.tokens[next].text == units[at]):
			next, at = next+1, at+1
		case afterMany >= 0:
			retryAt++
			next, at = afterMany, retryAt
		default:
			return false
		}
	}
	for next < len(p.tokens) && p.tokens[next].many {
		next++
	}
	return next == len(p.tokens)
}

// Node returns the place of a topic in the tree. A final slash makes no
// difference to it, so that TOPICSTR('dev/') governs "dev/orders".
func Node(topic string) string { return strings.TrimSuffix(topic, "/") }

// Ancestors returns a topic's node and then each node above it, ending with the root, "".
func Ancestors(topic string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for node := Node(topic); yield(node) && node != ""; {
			node = node[:max(strings.LastIndexByte(node, '/'), 0)]
		}
	}
}

// Join returns the topic that an object's string and an application's name together.
func Join(object, own string) string {
	if object == "" || own == "" {
		return object + own
	}
	return object + "/" + own
}
