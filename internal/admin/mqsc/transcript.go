package mqsc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// The exit codes of runmqsc.
const (
	ExitOK        = 0
	ExitFailed    = 10 // some command failed, and the rest still ran
	ExitCannotRun = 20
)

// Transcript runs a script and reports on it as runmqsc does.
type Transcript struct {
	// QMgr is the name in the banner.
	QMgr string
	// Execute runs the text of one command. Its error means that no more can be run, as when the server is out of
	// reach. If Execute is nil, commands are only checked.
	Execute func(text string) (Result, error)
	// NoEcho leaves the script's own lines out of the report.
	NoEcho bool
}

// Run returns the exit code, and with ExitCannotRun the cause. It answers each command before it reads the next.
func (t Transcript) Run(w io.Writer, script io.Reader) (int, error) {
	r := report{Transcript: t, out: bufio.NewWriter(w)}
	if t.QMgr != "" {
		r.printf("Starting MQSC for queue manager %s.\n\n\n", t.QMgr)
	}
	err := r.run(script)
	r.close(err == nil)
	if flushErr := r.out.Flush(); err == nil {
		err = flushErr
	}
	switch {
	case err != nil:
		return ExitCannotRun, err
	case r.malformed+r.failed > 0:
		return ExitFailed, nil
	}
	return ExitOK, nil
}

type report struct {
	Transcript
	out                     *bufio.Writer
	read, malformed, failed int
}

// printf leaves errors to the next Flush, which repeats them.
func (r *report) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }

func (r *report) run(script io.Reader) error {
	if err := r.out.Flush(); err != nil {
		return err
	}
	for s, err := range Scan(script) {
		if err != nil {
			return err
		}
		r.echo(s)
		if s.Text != "" && !s.isEnd() {
			if err := r.answer(s); err != nil {
				return err
			}
		}
		if err := r.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (r *report) echo(s Statement) {
	if r.NoEcho {
		return
	}
	for i, line := range s.Source {
		if i == 0 && s.Text != "" {
			r.printf("%6d : %s\n", r.read+1, line)
		} else if line != "" {
			r.printf("       : %s\n", line)
		} else {
			r.printf("       :\n")
		}
	}
}

func (r *report) answer(s Statement) error {
	r.read++
	c, err := s.Parse()
	var result Result
	switch {
	// The server has the last word on syntax, as it may be of another release. It gets the lines as written.
	case r.Execute != nil:
		var executeErr error
		if result, executeErr = r.Execute(s.written()); executeErr != nil {
			return fmt.Errorf("line %d: %w", s.Line, executeErr)
		}
	case err != nil:
		result = failure(err)
	default:
		result.warn(c.Warnings...)
	}
	for _, line := range result.Text {
		r.printf("%s\n", line)
	}
	switch {
	case result.Syntax:
		r.malformed++
		r.printf("The error is on line %d.\n", s.lineOf(err))
	case result.Failed():
		r.failed++
		r.printf("The command is on line %d.\n", s.Line)
	}
	return nil
}

// lineOf returns the line to blame for an error in the statement.
func (s Statement) lineOf(err error) int {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return syntax.Line
	}
	return s.Line
}

func (r *report) close(reachedEnd bool) {
	r.count(r.read, "No MQSC commands read.", "One MQSC command read.", "%d MQSC commands read.")
	r.count(r.malformed, "No commands have a syntax error.", "One command has a syntax error.", "%d commands have a syntax error.")
	switch {
	case !reachedEnd:
		r.printf("The script was not run to its end.\n")
	case r.Execute != nil || r.failed > 0:
		r.count(r.failed, "All valid MQSC commands were processed.",
			"One valid MQSC command could not be processed.", "%d valid MQSC commands could not be processed.")
	}
}

func (r *report) count(n int, none, one, several string) {
	switch n {
	case 0:
		r.printf("%s\n", none)
	case 1:
		r.printf("%s\n", one)
	default:
		r.printf(several+"\n", n)
	}
}
