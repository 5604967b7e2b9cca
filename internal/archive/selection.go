package archive

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mqbridge/internal/qmgr/selector"
	"mqbridge/mqcore/message"
)

// Selection picks the records that meet all of its conditions. A zero field is no condition.
type Selection struct {
	// Since and Until bound the put time. Since is included, and Until is not.
	Since, Until    time.Time
	SourceQueue     AnyOf[string]
	MsgID, CorrelID AnyOf[message.ID]
	Selector        *selector.Selector
}

// AnyOf is met by each of its values, and by every value if it is empty.
type AnyOf[T comparable] []T

func (a AnyOf[T]) admits(value T) bool { return len(a) == 0 || slices.Contains(a, value) }

// String gives the values in sorted order, with commas between, or the zero value if there are none.
func (a AnyOf[T]) String() string {
	if len(a) == 0 {
		return fmt.Sprint(*new(T))
	}
	texts := make([]string, len(a))
	for i, value := range a {
		texts[i] = fmt.Sprint(value)
	}
	slices.Sort(texts)
	return strings.Join(texts, ",")
}

// IsZero reports whether there is no condition.
func (s Selection) IsZero() bool { return s.Since.IsZero() && s.Until.IsZero() && s.onlyByTime() }

func (s Selection) onlyByTime() bool {
	return len(s.SourceQueue) == 0 && len(s.MsgID) == 0 && len(s.CorrelID) == 0 && s.Selector == nil
}

// Matches reports whether a record is selected.
func (s Selection) Matches(r *message.Record) bool {
	return s.touches(r.PutTime, r.PutTime) &&
		s.SourceQueue.admits(r.SourceQueue) &&
		s.MsgID.admits(r.MsgID) &&
		s.CorrelID.admits(r.CorrelID) &&
		s.Selector.Matches(r)
}

// Window describes the range of put times, in UTC.
func (s Selection) Window() string {
	since, until := s.Since.UTC().Format(time.RFC3339Nano), s.Until.UTC().Format(time.RFC3339Nano)
	switch {
	case s.Since.IsZero() && s.Until.IsZero():
		return "put at any time"
	case s.Until.IsZero():
		return "put at or after " + since
	case s.Since.IsZero():
		return "put before " + until
	}
	return "put at or after " + since + " and before " + until
}

// covers reports whether every record of a file is selected, whatever it holds.
func (s Selection) covers(f Summary) bool {
	latest := f.MaxPutTime.Add(time.Microsecond - 1)
	return s.onlyByTime() &&
		s.touches(f.MinPutTime, f.MinPutTime) && s.touches(latest, latest)
}

// touches reports whether any time from first to last, inclusive, is in the range.
func (s Selection) touches(first, last time.Time) bool {
	return (s.Since.IsZero() || !last.Before(s.Since)) && (s.Until.IsZero() || first.Before(s.Until))
}

// touchesBatch allows for a tag's times being cut to the microsecond.
func (s Selection) touchesBatch(t tag) bool {
	return s.touches(t.minPut, t.maxPut.Add(time.Microsecond-1))
}

func (s Selection) touchesSpan(span Span) bool {
	return s.touches(span.First, span.Last.Add(time.Second-1))
}

// touchesGap goes by the neighbours' put times, as those of missing files are unknown.
func (s Selection) touchesGap(g gap) bool {
	span := Span{Last: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	if g.before != nil && g.before.Span != nil {
		span.First = g.before.Span.First
	}
	if g.after != nil && g.after.Span != nil {
		span.Last = g.after.Span.Last
	}
	return span.Last.Before(span.First) || s.touchesSpan(span)
}

// files returns those that may hold selected records, by their names alone.
func (s Selection) files(listed []File) []File {
	var touched []File
	for _, f := range listed {
		if f.Span == nil || s.touchesSpan(*f.Span) {
			touched = append(touched, f)
		}
	}
	return touched
}
