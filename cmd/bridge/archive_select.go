package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/selector"
	"mqbridge/mqcore/message"
)

// selectionFlags picks archived messages, for every command that reads them.
type selectionFlags struct {
	Since       string `group:"Selection" placeholder:"TIME" help:"Put at or after this time: 2026-12-25T09:30:00Z, '2026-12-25 09:30', 2026-12-25, or how long ago, as in 2h or 3d. UTC unless zoned."`
	Until       string `group:"Selection" placeholder:"TIME" help:"Put before this time. A date alone means the start of that day."`
	SourceQueue string `group:"Selection" placeholder:"QUEUE" help:"First put to this queue."`
	MsgID       string `group:"Selection" name:"msg-id" placeholder:"HEX" help:"With this MsgId: 48 hex digits."`
	CorrelID    string `group:"Selection" name:"correl-id" placeholder:"HEX" help:"With this CorrelId: 48 hex digits."`
	Selector    string `group:"Selection" placeholder:"TEXT" help:"Matching this JMS selector, as in \"region = 'EU'\"."`
}

func (f *selectionFlags) selection(now time.Time) (archive.Selection, error) {
	s := archive.Selection{SourceQueue: strings.TrimSpace(f.SourceQueue)}
	parseTime := func(text string) (time.Time, error) { return archive.ParseTime(text, now) }
	err := errors.Join(
		parseSelectionFlag(&s.Since, "--since", f.Since, parseTime),
		parseSelectionFlag(&s.Until, "--until", f.Until, parseTime),
		parseSelectionFlag(&s.MsgID, "--msg-id", f.MsgID, parseSelectedID),
		parseSelectionFlag(&s.CorrelID, "--correl-id", f.CorrelID, parseSelectedID),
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

func parseSelectedID(text string) (message.ID, error) {
	id, err := message.ParseID(text)
	if err == nil && id.IsZero() {
		err = errors.New("an id of all zeros would match every message; leave the flag out if you mean that")
	}
	return id, err
}
