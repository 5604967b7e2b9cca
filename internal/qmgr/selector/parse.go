package selector

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// parser descends this grammar, which goes from the loosest binding to the tightest:
//
//	or        = and {OR and}
//	and       = not {AND not}
//	not       = NOT not | predicate
//	predicate = sum [comparator sum | IS [NOT] NULL | [NOT] BETWEEN sum AND sum
//	            | [NOT] IN "(" string {"," string} ")" | [NOT] LIKE string [ESCAPE string]]
//	sum       = product {("+" | "-") product}
//	product   = signed {("*" | "/") signed}
//	signed    = ("+" | "-") signed | "(" or ")" | name | literal
type parser struct {
	lexer
	depth int
	// mismatch is the first = or <> between unlike kinds. Unlike other faults, it does not stop the parser.
	mismatch *fault
}

// expression is a parsed part of a selector.
type expression struct {
	// kind is null for a name, whose kind only a message can tell.
	kind     kind
	at       int
	evaluate evaluator
}

// accept consumes the next token if it is one of the symbols, and returns it or "".
func (p *parser) accept(symbols ...string) string {
	t := p.token
	if t.class != symbolToken || !slices.Contains(symbols, t.text) {
		return ""
	}
	p.advance()
	return t.text
}

func (p *parser) expect(symbol string) {
	if p.accept(symbol) == "" {
		p.unexpected(symbol)
	}
}

func (p *parser) expectString() token {
	t := p.token
	if t.class != stringToken {
		p.unexpected("a string in single quotes")
	}
	p.advance()
	return t
}

func (p *parser) unexpected(wanted string) {
	if p.token.class == endToken {
		p.fail(p.token.at, "it ends where %s should follow", wanted)
		return
	}
	p.fail(p.token.at, "expected %s and found %.40q", wanted, p.text[p.token.at:p.next])
}

// want refuses an expression that could never be of a kind.
func (p *parser) want(k kind, e expression) evaluator {
	if e.kind != null && e.kind != k {
		p.fail(e.at, "expected %s and found %s", k, e.kind)
	}
	return e.evaluate
}

func (p *parser) nested(at int, parse func() expression) expression {
	if p.depth++; p.depth > MaxDepth {
		p.fail(at, "it nests more than %d deep; flatten it", MaxDepth)
	}
	defer func() { p.depth-- }()
	return parse()
}

func (p *parser) or() expression {
	e := p.and()
	for p.accept("OR") != "" {
		e = expression{boolean, e.at, either(p.want(boolean, e), p.want(boolean, p.and()))}
	}
	return e
}

func (p *parser) and() expression {
	e := p.not()
	for p.accept("AND") != "" {
		e = expression{boolean, e.at, both(p.want(boolean, e), p.want(boolean, p.not()))}
	}
	return e
}

func (p *parser) not() expression {
	if at := p.token.at; p.accept("NOT") != "" {
		return expression{boolean, at, negation(p.want(boolean, p.nested(at, p.not)))}
	}
	return p.predicate()
}

func (p *parser) predicate() expression {
	left := p.sum()
	if operator := p.accept("=", "<>"); operator != "" {
		return expression{boolean, left.at, p.equality(operator, left, p.sum())}
	}
	if operator := p.accept("<", "<=", ">", ">="); operator != "" {
		return expression{boolean, left.at, comparison(operator, p.want(number, left), p.want(number, p.sum()))}
	}

	var test evaluator
	negated := p.accept("NOT") != ""
	switch {
	case p.accept("BETWEEN") != "":
		test = p.between(p.want(number, left), negated)
	case p.accept("IN") != "":
		test = p.in(p.want(text, left), negated)
	case p.accept("LIKE") != "":
		test = p.like(p.want(text, left), negated)
	case negated:
		p.unexpected("BETWEEN, IN or LIKE")
	case p.accept("IS") != "":
		test = isNull(left.evaluate, p.accept("NOT") != "")
		p.expect("NULL")
	default:
		return left
	}
	return expression{boolean, left.at, test}
}

// equality notes a comparison that could hold of no message, as the kinds of both sides are known and differ.
func (p *parser) equality(operator string, left, right expression) evaluator {
	if left.kind != null && right.kind != null && left.kind != right.kind && p.mismatch == nil {
		p.mismatch = &fault{right.at, fmt.Sprintf("%s cannot be compared with %s", left.kind, right.kind)}
	}
	return comparison(operator, left.evaluate, right.evaluate)
}

// between expands as JMS defines it, so NOT BETWEEN is false of what is not a number.
func (p *parser) between(operand evaluator, negated bool) evaluator {
	low := p.want(number, p.sum())
	p.expect("AND")
	high := p.want(number, p.sum())
	if negated {
		return either(comparison("<", operand, low), comparison(">", operand, high))
	}
	return both(comparison(">=", operand, low), comparison("<=", operand, high))
}

func (p *parser) in(operand evaluator, negated bool) evaluator {
	p.expect("(")
	var members []value
	for more := true; more; more = p.accept(",") != "" {
		members = append(members, stringLiteral(p.expectString().text))
	}
	p.expect(")")
	return stringTest(operand, negated, isAmong(members))
}

func (p *parser) like(operand evaluator, negated bool) evaluator {
	pattern, escape := p.expectString(), noEscape
	if p.accept("ESCAPE") != "" {
		t := p.expectString()
		if escape, _ = utf8.DecodeRuneInString(t.text); utf8.RuneCountInString(t.text) != 1 {
			p.fail(t.at, "ESCAPE takes exactly one character")
		}
	}
	compiled, err := compileLike(pattern.text, escape)
	if err != nil {
		p.fail(pattern.at, "%v", err)
	}
	return stringTest(operand, negated, isLike(compiled))
}

func (p *parser) sum() expression { return p.chain(p.product, "+", "-") }

func (p *parser) product() expression { return p.chain(p.signed, "*", "/") }

// chain parses operands joined by arithmetic operators, which group to the left.
func (p *parser) chain(operand func() expression, operators ...string) expression {
	e := operand()
	for {
		operator := p.accept(operators...)
		if operator == "" {
			return e
		}
		e = expression{number, e.at, arithmetic(operator[0], p.want(number, e), p.want(number, operand()))}
	}
}

func (p *parser) signed() expression {
	at := p.token.at
	sign := p.accept("+", "-")
	switch {
	case p.token.class == numberToken:
		v, ok := parseNumber(sign, p.token.text)
		if !ok {
			p.fail(at, "this number is out of range, or starts with 0 and is not octal")
		}
		return p.literal(at, v)
	case sign != "":
		factor := map[string]int32{"+": 1, "-": -1}[sign]
		return expression{number, at, arithmetic('*', constant(valueOf(factor)), p.want(number, p.nested(at, p.signed)))}
	case p.accept("(") != "":
		e := p.nested(at, p.or)
		p.expect(")")
		return e
	}
	return p.atom()
}

func (p *parser) atom() expression {
	t := p.token
	switch {
	case t.class == nameToken:
		evaluate, err := resolve(t.text)
		if err != nil {
			p.fail(t.at, "%v", err)
		}
		p.advance()
		return expression{null, t.at, evaluate}
	case t.class == stringToken:
		return p.literal(t.at, stringLiteral(t.text))
	case t.class == bytesToken:
		return p.literal(t.at, valueOf([]byte(t.text)))
	case t.text == "TRUE" || t.text == "FALSE":
		return p.literal(t.at, valueOf(t.text == "TRUE"))
	case t.text == "NULL":
		p.fail(t.at, "nothing equals NULL; write IS NULL or IS NOT NULL")
	default:
		p.unexpected("a name or a value")
	}
	return expression{}
}

// literal consumes the token that spells v.
func (p *parser) literal(at int, v value) expression {
	p.advance()
	return expression{v.kind, at, constant(v)}
}
