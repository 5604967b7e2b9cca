package archive

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// gap is a run of files that should be in a series and are not.
type gap struct {
	series      string
	first, last uint64
	// before and after are its neighbours, or nil at an end of the series.
	before, after *File
}

func (g gap) Error() string {
	first, last := ID{g.series, g.first}, ID{g.series, g.last}
	if first == last {
		return fmt.Sprintf("file %s is missing", first)
	}
	return fmt.Sprintf("%d files are missing, from %s to %s", g.last-g.first+1, first, last)
}

// gaps returns what is missing between files, and between them and the marks.
func (l *listing) gaps() []gap {
	var gaps []gap
	last := map[string]*File{}
	add := func(series string, through uint64, after *File) {
		g := gap{series: series, first: max(1, l.start[series]), last: through, before: last[series], after: after}
		if g.before != nil {
			g.first = max(g.first, g.before.Sequence+1)
		}
		if g.first <= g.last {
			gaps = append(gaps, g)
		}
	}
	for i, f := range l.files {
		// One day's folder, or one file, does not claim to hold the start of a series.
		_, inDayFolder := f.Day()
		whole := l.sealed[f.Series] > 0 || inDayFolder
		if f.Sequence > 0 && (whole || last[f.Series] != nil) {
			add(f.Series, f.Sequence-1, &l.files[i])
		}
		last[f.Series] = &l.files[i]
	}
	for _, series := range slices.Sorted(maps.Keys(l.sealed)) {
		add(series, l.sealed[series], nil)
	}
	return gaps
}

// warnOfRemovals tells of each series whose start mark has passed files that the
// time range may have needed. Their put times are gone, so it goes by the first that is left.
func (l *listing) warnOfRemovals(folder Folder, s Selection, o Observer) {
	const removed = "retention or a change of dir has removed files that may have held selected messages"
	for _, series := range slices.Sorted(maps.Keys(l.start)) {
		i := slices.IndexFunc(l.files, func(f File) bool { return f.Series == series })
		if l.start[series] <= 1 || i >= 0 && l.files[i].Sequence == 1 {
			continue
		}
		var starts time.Time
		if i >= 0 {
			starts = firstPut(folder, l.files[i])
		}
		switch {
		case starts.IsZero():
			o.warnOfAbsence("%s; series %s has nothing before file %d", removed, series, l.start[series])
		case s.touchesSpan(Span{Last: starts}):
			o.warnOfAbsence("%s; the archive now starts at %s for series %s", removed, starts.Format(time.RFC3339), series)
		}
	}
}

// firstPut returns the second in which a file's put times begin, or zero if it does not say.
func firstPut(folder Folder, f File) time.Time {
	if f.Span != nil {
		return f.Span.First
	}
	return firstTag(folder, f).minPut.UTC().Truncate(time.Second)
}
