package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// SealedSuffix ends the name of a file that will never change.
	SealedSuffix = ".jsonl.zst"
	// OpenSuffix follows SealedSuffix while a file is being written, which keeps
	// it out of the glob that collectors and query engines use.
	OpenSuffix = ".open"
)

var (
	seriesPattern = regexp.MustCompile(`^[a-z0-9]{1,64}$`)
	filePattern   = regexp.MustCompile(`^([a-z0-9]{1,64})-([0-9]{10})(?:\.([0-9]{8}T[0-9]{6}Z)-([0-9]{8}T[0-9]{6}Z))?\.jsonl\.zst$`)
	markPattern   = regexp.MustCompile(`^\.([a-z0-9]{1,64})-([0-9]{10})\.[a-z]+$`)
)

// ID names a file among all others. A series is the files of one sink of one
// store, numbered from 1 without gaps.
type ID struct {
	Series   string
	Sequence uint64
}

func (id ID) String() string { return fmt.Sprintf("%s-%010d", id.Series, id.Sequence) }

// ValidSeries reports whether a word can name a series.
func ValidSeries(series string) bool { return seriesPattern.MatchString(series) }

// QueueFolder returns the folder of a queue's files. Whatever the name, it is
// one path element, escaped as Hive partitions are.
func QueueFolder(queue string) string { return "queue=" + url.QueryEscape(queue) }

// Path returns the place of a file within the archive, with slashes. OpenSuffix
// or a Span completes it.
func (id ID) Path(queue string, started time.Time) string {
	return path.Join(QueueFolder(queue), "date="+started.UTC().Format(time.DateOnly), id.String()+SealedSuffix)
}

// Span is the first and last second in which a file's records were put. A sealed
// file has it in its name, so that a listing tells which files a time range touches.
type Span struct{ First, Last time.Time }

const spanLayout = "20060102T150405Z"

// Span returns the put times to the second.
func (s Summary) Span() Span {
	return Span{s.MinPutTime.UTC().Truncate(time.Second), s.MaxPutTime.UTC().Truncate(time.Second)}
}

// SealedPath returns what an ID's Path becomes once its span is known.
func (s Span) SealedPath(idPath string) string {
	if s.First.Year() < 0 || s.Last.Year() > 9999 {
		return idPath // readers then take the span from the seal
	}
	return strings.TrimSuffix(idPath, SealedSuffix) + "." + s.First.Format(spanLayout) + "-" + s.Last.Format(spanLayout) + SealedSuffix
}

func parseSpan(name string) *Span {
	m := filePattern.FindStringSubmatch(name)
	if m == nil {
		return nil
	}
	first, firstErr := time.Parse(spanLayout, m[3])
	last, lastErr := time.Parse(spanLayout, m[4])
	if firstErr != nil || lastErr != nil {
		return nil
	}
	return &Span{first, last}
}

// Mark is a kind of empty, hidden file in a queue's folder, whose name bounds a
// series. Marks stay when sealed files go, and only ever advance.
type Mark string

const (
	// SealedMark names the last file that has been sealed.
	SealedMark Mark = ".mark"
	// StartMark names the first file that should be there, if that is not file 1.
	StartMark Mark = ".start"
)

// Name returns the name of the mark that stands at id.
func (m Mark) Name(id ID) string { return "." + id.String() + string(m) }

// Parse is the inverse of Name.
func (m Mark) Parse(name string) (ID, bool) {
	if !strings.HasSuffix(name, string(m)) {
		return ID{}, false
	}
	return parseID(markPattern, name)
}

// Find returns where the mark of a series stands in a queue's folder, or 0.
func (m Mark) Find(folder Folder, queueFolder, series string) (uint64, error) {
	entries, err := folder.List(queueFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	var highest uint64
	for _, e := range entries {
		if id, ok := m.Parse(e.Name); ok && id.Series == series {
			highest = max(highest, id.Sequence)
		}
	}
	return highest, nil
}

func parseID(pattern *regexp.Regexp, name string) (ID, bool) {
	m := pattern.FindStringSubmatch(name)
	if m == nil {
		return ID{}, false
	}
	sequence, err := strconv.ParseUint(m[2], 10, 64)
	return ID{m[1], sequence}, err == nil
}
