// Package mqsc reads and runs MQSC, the language in which queue managers are administered.
//
// A script passes through three steps. Scan joins its lines into statements, Parse checks one against the catalog
// without needing a queue manager, and Run carries it out on a connection. Transcript and Startup apply whole
// scripts, for a person and for a starting server.
package mqsc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on input.
const (
	// MaxCommandBytes bounds a line, and a command with all its lines and the comments among them.
	MaxCommandBytes = 64 << 10
	// MaxScriptBytes bounds a script that is held whole, as by Split.
	MaxScriptBytes = 64 << 20
)

// Statement is one command of a script, not yet parsed.
type Statement struct {
	// Line is where it starts, counting from 1.
	Line int
	// Source is its lines as written, with any comments among them.
	Source []string
	// Text is the command on one line, without its semicolon. It is empty for a comment or a blank line.
	Text string

	starts     []lineStart
	unfinished bool // the script ended where the command was to continue
}

// A lineStart says from which line the text at and after an offset came.
type lineStart struct{ offset, line int }

func (s Statement) lineAt(offset int) int {
	line := s.Line
	for _, start := range s.starts {
		if start.offset <= offset {
			line = start.line
		}
	}
	return line
}

// written returns the statement as a script of its own.
func (s Statement) written() string { return strings.Join(s.Source, "\n") + "\n" }

// isEnd reports whether the statement is one of the words that end a script.
func (s Statement) isEnd() bool {
	word := strings.ToUpper(strings.TrimSpace(s.Text))
	return word == "END" || word == "EXIT" || word == "QUIT"
}

// Split returns the commands of a script, up to any END.
func Split(r io.Reader) ([]Statement, error) {
	limited := &io.LimitedReader{R: r, N: MaxScriptBytes + 1}
	var commands []Statement
	for s, err := range Scan(limited) {
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("the script is larger than %d MiB; split it into several files", MaxScriptBytes>>20)
		case err != nil:
			return nil, err
		case s.Text != "" && !s.isEnd():
			commands = append(commands, s)
		}
	}
	return commands, nil
}

// Scan yields each statement as soon as its last line has been read, so it suits a terminal. Comments, blank lines
// and END are statements too. Nothing follows END or an error.
func Scan(r io.Reader) iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, encoding.BOMOverride(transform.Nop)))
		lines.Buffer(nil, MaxCommandBytes+len("\r\n"))
		var j joiner
		for lines.Scan() {
			// Were a lone CR not a line ending, a script saved that way would be one long comment.
			for line := range strings.SplitSeq(strings.TrimRight(lines.Text(), "\r"), "\r") {
				finished, err := j.add(line)
				if err != nil {
					yield(Statement{}, err)
					return
				}
				for _, s := range finished {
					if !yield(s, nil) || s.isEnd() {
						return
					}
				}
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Statement{}, tooLong(j.line+1))
		case err != nil:
			yield(Statement{}, fmt.Errorf("read the script: %w", err))
		case j.continuation != 0:
			unfinished := !j.afterBlank
			s := j.finish()
			s.unfinished = unfinished
			yield(s, nil)
		}
	}
}

func tooLong(line int) error {
	return fmt.Errorf("line %d: a line or command may be at most %d KiB long; check that this is an MQSC script",
		line, MaxCommandBytes>>10)
}

// A joiner builds statements from lines.
type joiner struct {
	line int
	partial
}

// partial is the statement being built.
type partial struct {
	statement    Statement
	text         []byte
	sourceBytes  int
	continuation byte // '+' or '-' if the last line asked for another
	afterBlank   bool // a blank line has come since then
	quoted       bool
	inValue      bool // between parentheses
}

// add takes the next line and returns the statements that it finishes.
func (j *joiner) add(line string) ([]Statement, error) {
	j.line++
	line = withoutSequenceNumber(line)
	var finished []Statement
	// Scripts leave a stray + on a command's last line, and then a blank line, as well as blank lines within a command.
	if j.afterBlank && beginsStatement(line) {
		finished = append(finished, j.finish())
	}
	for {
		if j.statement.Line == 0 {
			j.statement.Line = j.line
		}
		if j.sourceBytes += len(line) + 1; j.sourceBytes > MaxCommandBytes+1 {
			return nil, tooLong(j.statement.Line)
		}
		rest := j.take(line)
		if j.continuation == 0 {
			finished = append(finished, j.finish())
		}
		if rest == "" {
			return finished, nil
		}
		line = rest
	}
}

// take adds a line to the statement, and returns any further command that follows a semicolon on it.
func (j *joiner) take(line string) (rest string) {
	// A comment starts in column 1. An indented one is taken too, except where it could be part of a value.
	if strings.HasPrefix(line, "*") || isComment(line) && !j.quoted && !j.inValue {
		j.statement.Source = append(j.statement.Source, line)
		return ""
	}
	j.afterBlank = j.continuation != 0 && strings.TrimSpace(line) == ""
	if j.afterBlank {
		j.statement.Source = append(j.statement.Source, line)
		return ""
	}
	text, rest, terminated := j.cutAtSemicolon(line)
	if isComment(rest) || strings.TrimSpace(rest) == "" {
		rest = ""
	}
	j.statement.Source = append(j.statement.Source, line[:len(line)-len(rest)])

	if j.continuation != '-' {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	j.continuation = 0
	if !terminated && (strings.HasSuffix(text, "+") || strings.HasSuffix(text, "-")) {
		text, j.continuation = text[:len(text)-1], text[len(text)-1]
	}
	j.statement.starts = append(j.statement.starts, lineStart{len(j.text), j.line})
	j.text = append(j.text, text...)
	return rest
}

func (j *joiner) cutAtSemicolon(line string) (before, after string, found bool) {
	for i, c := range line {
		switch {
		case c == '\'':
			j.quoted = !j.quoted
		case j.quoted:
		case c == '(' || c == ')':
			j.inValue = c == '('
		case c == ';':
			return line[:i], line[i+1:], true
		}
	}
	return line, "", false
}

func (j *joiner) finish() Statement {
	s := j.statement
	s.Text = strings.TrimRightFunc(string(j.text), unicode.IsSpace)
	j.partial = partial{}
	return s
}

// beginsStatement reports whether a line starts with a verb, or is one of the words that end a script.
func beginsStatement(line string) bool {
	terms, _ := lex(line)
	return len(terms) > 0 && terms[0].values == nil && (lookupVerb(terms[0].keyword) != "" || Statement{Text: terms[0].keyword}.isEnd())
}

// withoutSequenceNumber drops the number that z/OS editors keep in columns 73 to 80. No line of MQSC ends in such digits.
func withoutSequenceNumber(line string) string {
	const recordLength, numberLength = 80, 8
	if utf8.RuneCountInString(line) != recordLength {
		return line
	}
	text, number := line[:len(line)-numberLength], line[len(line)-numberLength:]
	if strings.Trim(number, "0123456789") != "" {
		return line
	}
	return text
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "*") }
