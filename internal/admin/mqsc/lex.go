package mqsc

import (
	"fmt"
	"strings"
	"unicode"
)

// SyntaxError says where and why a command is not MQSC.
type SyntaxError struct {
	// Line is the script's line that holds the token, or 0 if the command came alone.
	Line int
	// Token is the keyword at fault. It is never a value, which might be a secret.
	Token   string
	Problem string

	offset int // of the token in the command's text
}

func (e *SyntaxError) Error() string {
	if e.Token == "" {
		return "syntax error: " + e.Problem
	}
	return fmt.Sprintf("syntax error at %.40q: %s", e.Token, e.Problem)
}

// A term is a keyword, with the values in the parentheses after it. Every command is a series of terms.
type term struct {
	keyword string   // in upper case
	values  []string // nil without parentheses
	// unquoted are those values that had no quotes, as they were written.
	unquoted []string
	offset   int
}

func (t term) errorf(format string, args ...any) *SyntaxError {
	return &SyntaxError{Token: t.keyword, Problem: fmt.Sprintf(format, args...), offset: t.offset}
}

type lexer struct {
	text   string
	offset int
}

// lex splits a command into terms. With an error it returns those that it read, the last of which may lack its values.
func lex(text string) ([]term, *SyntaxError) {
	l := lexer{text: text}
	var terms []term
	for l.skipSeparators(); l.rest() != ""; l.skipSeparators() {
		t := term{offset: l.offset}
		if t.keyword = l.word(); t.keyword == "" {
			t.keyword = l.rest()[:1]
			return terms, t.errorf("expected a keyword")
		}
		var err *SyntaxError
		if l.skipSeparators(); l.accept("(") {
			t.values, err = l.values(&t)
		}
		if terms = append(terms, t); err != nil {
			return terms, err
		}
	}
	return terms, nil
}

// values reads up to the parenthesis that closes t, and notes in t those without quotes.
func (l *lexer) values(t *term) ([]string, *SyntaxError) {
	var values []string
	for l.skipSeparators(); !l.accept(")"); l.skipSeparators() {
		switch {
		case l.rest() == "":
			return nil, t.errorf("the closing parenthesis is missing; to continue on the next line, end this one with +")
		case l.accept("("):
			return nil, t.errorf("a closing parenthesis is missing, or a value that holds parentheses needs single quotes")
		case l.accept("'"):
			value, closed := l.quoted()
			if !closed {
				return nil, t.errorf("the closing quote is missing; write a quote inside a string as two")
			}
			values = append(values, value)
		default:
			start := l.offset
			value := l.word()
			t.unquoted = append(t.unquoted, l.text[start:l.offset])
			if strings.ContainsAny(value, `"‘’“”`) {
				return nil, t.errorf("only the plain single quote (') encloses a string")
			}
			values = append(values, value)
		}
	}
	if values == nil {
		return nil, t.errorf("the parentheses are empty; write a blank value as (' ')")
	}
	return values, nil
}

// quoted reads a string whose opening quote has been read.
func (l *lexer) quoted() (value string, closed bool) {
	start := l.offset
	for {
		length := strings.IndexByte(l.rest(), '\'')
		if length < 0 {
			return "", false
		}
		if l.offset += length + 1; !l.accept("'") {
			return strings.ReplaceAll(l.text[start:l.offset-1], "''", "'"), true
		}
	}
}

// word reads unquoted text, and folds it to upper case.
func (l *lexer) word() string {
	rest := l.rest()
	length := strings.IndexFunc(rest, func(r rune) bool { return isSeparator(r) || strings.ContainsRune("()'", r) })
	if length < 0 {
		length = len(rest)
	}
	l.offset += length
	return strings.ToUpper(rest[:length])
}

func (l *lexer) accept(s string) bool {
	found := strings.HasPrefix(l.rest(), s)
	if found {
		l.offset += len(s)
	}
	return found
}

func (l *lexer) skipSeparators() {
	l.offset = len(l.text) - len(strings.TrimLeftFunc(l.rest(), isSeparator))
}

func (l *lexer) rest() string { return l.text[l.offset:] }

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }
