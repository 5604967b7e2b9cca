package mqsc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// Script is the commands of one file.
type Script struct {
	Name       string
	Statements []Statement
}

// Load reads a script, or every *.mqsc in a folder in order of name.
func Load(path string) ([]Script, error) {
	files, err := scriptFiles(path)
	if err != nil {
		return nil, fmt.Errorf("read MQSC: %w", err)
	}
	var scripts []Script
	for _, file := range files {
		statements, err := splitFile(file)
		if err != nil {
			return nil, fmt.Errorf("read MQSC from %s: %w", file, err)
		}
		scripts = append(scripts, Script{Name: file, Statements: statements})
	}
	return scripts, nil
}

func scriptFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		// Editors and archivers leave hidden files that have the same extension.
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".mqsc") {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, err
}

func splitFile(name string) ([]Statement, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	statements, err := Split(f)
	return statements, errors.Join(err, f.Close())
}

// Problem is something wrong with a command in a script.
type Problem struct {
	File string
	Line int
	Text string
	// Fatal is set if it stops the server from starting.
	Fatal bool
}

func (p Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Text) }

// Check returns the errors and warnings that can be found in start-up scripts without a queue manager.
func Check(scripts []Script) []Problem {
	var problems []Problem
	for _, script := range scripts {
		for _, s := range script.Statements {
			c, err := s.Parse()
			if err != nil {
				problems = append(problems, Problem{script.Name, s.lineOf(err), err.Error(), s.isVital()})
				continue
			}
			for _, warning := range c.Warnings {
				problems = append(problems, Problem{script.Name, s.Line, warning, false})
			}
		}
	}
	return problems
}

// isVital reports whether the statement says where messages go or who may connect, or is too garbled to
// tell. To start without it could send messages to the wrong place, or let the wrong people in.
func (s Statement) isVital() bool {
	terms, _ := lex(s.Text)
	verb, objectType, err := readHead(terms)
	// A stray continuation can make a definition the tail of some other command.
	if err != nil || slices.ContainsFunc(terms[2:], startsCommand) {
		return true
	}
	info, _ := catalog.LookupType(objectType)
	vital := slices.Contains([]catalog.Type{
		catalog.Queue, catalog.Topic, catalog.Sub, catalog.QMgr, catalog.Channel, catalog.AuthInfo, catalog.ChlAuth, catalog.AuthRec,
	}, info.Family)
	if isRefused(verb, objectType) || slices.ContainsFunc(terms, func(t term) bool { return checkLetterCase(t) != nil }) && verb != "DISPLAY" {
		return true
	}
	return (verb == "DEFINE" || verb == "ALTER" || verb == "SET") && (vital || !isType(objectType))
}
