package archive

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strconv"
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
	filePattern   = regexp.MustCompile(`^([a-z0-9]{1,64})-([0-9]{10})\.jsonl\.zst$`)
	markPattern   = regexp.MustCompile(`^\.([a-z0-9]{1,64})-([0-9]{10})\.mark$`)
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

// Path returns the place of a sealed file within the archive, with slashes.
func (id ID) Path(queue string, started time.Time) string {
	return path.Join(QueueFolder(queue), "date="+started.UTC().Format(time.DateOnly), id.String()+SealedSuffix)
}

// MarkName returns the name of the empty file, in the queue's folder, which says
// that a series has been sealed up to id. It stays when sealed files are moved away.
func (id ID) MarkName() string { return "." + id.String() + ".mark" }

// ParseMark is the inverse of MarkName.
func ParseMark(name string) (ID, bool) { return parseID(markPattern, name) }

func parseID(pattern *regexp.Regexp, name string) (ID, bool) {
	m := pattern.FindStringSubmatch(name)
	if m == nil {
		return ID{}, false
	}
	sequence, err := strconv.ParseUint(m[2], 10, 64)
	return ID{m[1], sequence}, err == nil
}
