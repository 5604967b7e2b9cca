package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/qmgr/selector"
	"mqbridge/mqcore/message"
)

// selectionFlags picks archived messages, for every command that reads them.
type selectionFlags struct {
	Since       string   `group:"Selection" placeholder:"TIME" help:"Put at or after this time: 2026-12-25T09:30:00Z, '2026-12-25 09:30', 2026-12-25, or how long ago, as in 2h or 3d. UTC unless zoned."`
	Until       string   `group:"Selection" placeholder:"TIME" help:"Put before this time. A date alone means the start of that day."`
	SourceQueue []string `group:"Selection" sep:"none" placeholder:"QUEUE" help:"First put to this queue. Repeatable."`
	MsgID       []string `group:"Selection" sep:"none" name:"msg-id" placeholder:"HEX" help:"With this MsgId: 48 hex digits. Repeatable."`
	CorrelID    []string `group:"Selection" sep:"none" name:"correl-id" placeholder:"HEX" help:"With this CorrelId: 48 hex digits. Repeatable."`
	Selector    string   `group:"Selection" placeholder:"TEXT" help:"Matching this JMS selector, as in \"region = 'EU'\"."`
}

func (f *selectionFlags) selection(now time.Time) (archive.Selection, error) {
	var s archive.Selection
	parseTime := func(text string) (time.Time, error) { return archive.ParseTime(text, now) }
	err := errors.Join(
		parseSelectionFlag(&s.Since, "--since", f.Since, parseTime),
		parseSelectionFlag(&s.Until, "--until", f.Until, parseTime),
		parseRepeatedFlag(&s.SourceQueue, "--source-queue", f.SourceQueue, func(name string) (string, error) { return name, nil }),
		parseRepeatedFlag(&s.MsgID, "--msg-id", f.MsgID, parseSelectedID),
		parseRepeatedFlag(&s.CorrelID, "--correl-id", f.CorrelID, parseSelectedID),
		parseSelectionFlag(&s.Selector, "--selector", f.Selector, selector.Parse))
	if err == nil && !s.Until.IsZero() && !s.Since.Before(s.Until) {
		err = fmt.Errorf("nothing can be %s; --since must be the earlier time, and a date alone means the start of that day", s.Window())
	}
	return s, err
}

func parseSelectionFlag[T any](into *T, flag, text string, parse func(string) (T, error)) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = parse(strings.TrimSpace(text)); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// parseRepeatedFlag refuses a blank value, as a script whose variable is unset should not select everything.
func parseRepeatedFlag[T comparable](into *archive.AnyOf[T], flag string, texts []string, parse func(string) (T, error)) error {
	*into = make([]T, len(texts))
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			return fmt.Errorf("%s is blank; give a value, or leave the flag out", flag)
		}
		if err := parseSelectionFlag(&(*into)[i], flag, text, parse); err != nil {
			return err
		}
	}
	return nil
}

func parseSelectedID(text string) (message.ID, error) {
	id, err := message.ParseID(text)
	if err == nil && id.IsZero() {
		err = errors.New("an id of all zeros would match every message; leave the flag out if you mean that")
	}
	return id, err
}
