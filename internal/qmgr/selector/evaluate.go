package selector

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// evaluator finds the value of an expression for one message.
type evaluator func(*subject) value

func constant(v value) evaluator { return func(*subject) value { return v } }

func both(left, right evaluator) evaluator { return junction(false, left, right) }

func either(left, right evaluator) evaluator { return junction(true, left, right) }

// junction is AND or OR: one decisive operand settles it, even if the other is unknown.
func junction(decisive bool, left, right evaluator) evaluator {
	return func(s *subject) value {
		a := left(s)
		if a.is(decisive) {
			return a
		}
		if b := right(s); b.is(decisive) || a.is(!decisive) && b.is(!decisive) {
			return b
		}
		return value{}
	}
}

func negation(operand evaluator) evaluator {
	return func(s *subject) value {
		if v := operand(s); v.kind == boolean {
			return valueOf(!v.truth)
		}
		return value{}
	}
}

func comparison(operator string, left, right evaluator) evaluator {
	return func(s *subject) value { return compare(operator, left(s), right(s)) }
}

func arithmetic(operator byte, left, right evaluator) evaluator {
	return func(s *subject) value { return calculate(operator, left(s), right(s)) }
}

func isNull(operand evaluator, negated bool) evaluator {
	return func(s *subject) value { return valueOf((operand(s).kind == null) != negated) }
}

// stringTest is IN or LIKE. As with = and <>, neither the test nor its negated form holds of another kind.
func stringTest(operand evaluator, negated bool, passes func(value) bool) evaluator {
	return func(s *subject) value {
		v := operand(s)
		if v.kind == null {
			return v
		}
		return valueOf(v.kind == text && passes(v) != negated)
	}
}

func isAmong(members []value) func(value) bool {
	return func(v value) bool {
		return slices.ContainsFunc(members, func(member value) bool { return compare("=", v, member).truth })
	}
}

func isLike(pattern *regexp.Regexp) func(value) bool {
	return func(v value) bool { return pattern.MatchString(v.text) }
}

const noEscape rune = -1

// compileLike makes a regular expression, whose time is linear in the text whatever the pattern.
func compileLike(pattern string, escape rune) (*regexp.Regexp, error) {
	var translated strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && r == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			translated.WriteString(".*")
		case !escaped && r == '_':
			translated.WriteString(".")
		default:
			translated.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = false
	}
	if escaped {
		return nil, errors.New("the pattern ends in its escape character; double it to match it")
	}
	return regexp.Compile(`(?s)^` + translated.String() + `$`)
}
