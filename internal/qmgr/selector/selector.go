// Package selector is the JMS selector language: a condition, written as in SQL,
// on a message's properties and descriptor.
//
// Parse compiles the text to a tree of closures. A missing property is NULL, a
// condition on NULL is unknown, and a message matches only if the whole is true.
package selector

import (
	"fmt"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

const (
	// MaxBytes is the length of the longest selector, as in IBM MQ.
	MaxBytes = 10240
	// MaxDepth is how deep parentheses, NOT and signs may nest.
	MaxDepth = 100
)

// Selector is a parsed selector. It is safe for concurrent use, and nil matches every message.
type Selector struct {
	text      string
	condition evaluator
}

// Parse reads a selector. Blank text gives nil, as JMS takes it for no selector.
// An error has ReasonSelectorSyntaxError, and says at which character it lies.
//
// If the only fault is = or <> between unlike kinds, the selector is returned beside the error, and that
// comparison is false. A stored subscription may hold one, and with nil it would take every message.
func Parse(text string) (*Selector, error) {
	if len(text) > MaxBytes {
		return nil, message.Errorf(message.ReasonSelectorSyntaxError, "the selector has %d bytes; shorten it to %d", len(text), MaxBytes)
	}
	p := parser{lexer: lexer{text: text}}
	if p.advance(); p.token.class == endToken && p.fault == nil {
		return nil, nil
	}
	condition := p.want(boolean, p.or())
	if p.token.class != endToken {
		p.unexpected("an operator or the end")
	}
	if p.fault != nil {
		return nil, p.fault.in(text)
	}
	if p.mismatch != nil {
		return &Selector{text, condition}, p.mismatch.in(text)
	}
	return &Selector{text, condition}, nil
}

// Matches reports whether the selector is true of a record.
func (s *Selector) Matches(r *message.Record) bool {
	return s == nil || s.condition(&subject{Record: r}).is(true)
}

// String returns the text that was parsed.
func (s *Selector) String() string {
	if s == nil {
		return ""
	}
	return s.text
}

// fault is what is wrong with a selector, and at which byte.
type fault struct {
	at      int
	problem string
}

func (f *fault) in(text string) error {
	return message.Errorf(message.ReasonSelectorSyntaxError, "the selector is wrong at character %d: %s",
		utf8.RuneCountInString(text[:f.at])+1, f.problem)
}

// fail keeps the first fault. From then on the lexer yields only the end, so the
// parser unwinds without a check at every step.
func (l *lexer) fail(at int, format string, args ...any) {
	if l.fault == nil {
		l.fault = &fault{at, fmt.Sprintf(format, args...)}
	}
	l.token = token{class: endToken, at: at}
}
