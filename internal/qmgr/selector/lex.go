package selector

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenClass uint8

const (
	endToken    tokenClass = iota
	symbolToken            // an operator, or a keyword in upper case
	nameToken
	numberToken
	stringToken
	bytesToken
)

type token struct {
	class tokenClass
	// text is a literal's content, without quotes or escapes.
	text string
	at   int
}

var (
	keywords = []string{"AND", "BETWEEN", "ESCAPE", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"}
	// Longer operators come first.
	operators = []string{"<>", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "(", ")", ","}
	// borrowed gives the spelling here of what people bring from other languages.
	borrowed = map[string]string{"!=": "<>", "==": "=", "&&": "AND", "||": "OR"}

	numberSyntax = regexp.MustCompile(`^(0[xX][0-9a-fA-F]+[lL]?|\d+[lL]|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[fFdD]?)`)
	bytesSyntax  = regexp.MustCompile(`^"0[xX]((?:[0-9a-fA-F]{2})+)"`)
)

type lexer struct {
	text  string
	next  int // the byte after token
	token token
	fault *fault
}

// advance reads the next token.
func (l *lexer) advance() {
	if l.fault != nil {
		return
	}
	rest := strings.TrimLeftFunc(l.text[l.next:], func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	l.next = len(l.text) - len(rest)
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		l.emit(endToken, "", 0)
	case first == '\'':
		l.scanString(rest)
	case first == '"':
		l.scanBytes(rest)
	case startsName(first):
		l.scanWord(rest)
	case first == '.' || '0' <= first && first <= '9':
		l.scanNumber(rest)
	default:
		l.scanOperator(rest, first)
	}
}

func (l *lexer) emit(class tokenClass, text string, length int) {
	l.token = token{class, text, l.next}
	l.next += length
}

// Names are Java's identifiers, and may also hold the dots of IBM MQ's property names.
func startsName(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Sc, unicode.Pc)
}

func continuesName(r rune) bool {
	return startsName(r) || r == '.' || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc)
}

func (l *lexer) scanWord(rest string) {
	word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, continuesName))]
	// Equal lengths keep out letters such as ſ, which only fold to those of a keyword.
	if upper := strings.ToUpper(word); len(upper) == len(word) && slices.Contains(keywords, upper) {
		l.emit(symbolToken, upper, len(word))
		return
	}
	l.emit(nameToken, word, len(word))
}

func (l *lexer) scanString(rest string) {
	for i := 1; i < len(rest); i++ {
		switch {
		case strings.HasPrefix(rest[i:], "''"):
			i++
		case rest[i] == '\'' && !utf8.ValidString(rest[:i]):
			l.fail(l.next, "this string is not UTF-8")
			return
		case rest[i] == '\'':
			l.emit(stringToken, strings.ReplaceAll(rest[1:i], "''", "'"), i+1)
			return
		}
	}
	l.fail(l.next, "this string has no closing quote; write a quote within it as ''")
}

func (l *lexer) scanBytes(rest string) {
	match := bytesSyntax.FindStringSubmatch(rest)
	if match == nil {
		l.fail(l.next, `put text in single quotes; double quotes are for bytes, such as "0x2F1C"`)
		return
	}
	data, _ := hex.DecodeString(match[1]) // the pattern admits only pairs of hex digits
	l.emit(bytesToken, string(data), len(match[0]))
}

func (l *lexer) scanNumber(rest string) {
	text := numberSyntax.FindString(rest)
	if after, _ := utf8.DecodeRuneInString(rest[len(text):]); continuesName(after) {
		l.fail(l.next, "this is not a number; write one like 57, 0x39 or 5.7E1, or put text in single quotes")
		return
	}
	l.emit(numberToken, text, len(text))
}

func (l *lexer) scanOperator(rest string, first rune) {
	if ours, ok := borrowed[rest[:min(2, len(rest))]]; ok {
		l.fail(l.next, "write %s as %s", rest[:2], ours)
		return
	}
	for _, operator := range operators {
		if strings.HasPrefix(rest, operator) {
			l.emit(symbolToken, operator, len(operator))
			return
		}
	}
	if unicode.Is(unicode.Quotation_Mark, first) {
		l.fail(l.next, "write %c as a plain single quote", first)
		return
	}
	l.fail(l.next, "%q has no meaning outside a string", first)
}

// parseNumber reads a Java literal. The sign comes with it, as the least long
// has no positive counterpart.
func parseNumber(sign, text string) (value, bool) {
	text = strings.ToLower(text)
	if strings.HasPrefix(text, "0x") || !strings.ContainsAny(text, ".efd") {
		n, err := strconv.ParseInt(sign+strings.TrimSuffix(text, "l"), 0, 64)
		return valueOf(n), err == nil
	}
	if digits, isFloat := strings.CutSuffix(text, "f"); isFloat {
		n, err := strconv.ParseFloat(sign+digits, 32)
		return valueOf(float32(n)), err == nil
	}
	n, err := strconv.ParseFloat(sign+strings.TrimSuffix(text, "d"), 64)
	return valueOf(n), err == nil
}
