package file

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"mqbridge/internal/archive"
	"mqbridge/internal/archive/s3"
	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

const (
	defaultMaxSize = 64 << 20
	defaultMaxAge  = 5 * time.Minute
	defaultMinFree = 256 << 20
	// journalDiskMinFree is the default on the disk that holds the sink's backlog.
	journalDiskMinFree = 1 << 20
)

// Settings configure an archive sink. All but Dir take their default when zero.
type Settings struct {
	// Dir is the archive folder, which is made if need be. Any number of sinks
	// and queue managers may share it.
	Dir string `yaml:"dir"`
	// MaxSize is the compressed size at which a file is sealed, 64 MiB by
	// default. A batch is never split, so a file can be larger by one batch.
	MaxSize Size `yaml:"maxSize"`
	// MaxAge is how long a file stays open, 5 minutes by default. A file is also
	// sealed when the UTC day ends.
	MaxAge time.Duration `yaml:"maxAge"`
	// MinFree is the free space below which the sink pauses, 256 MiB by default. See also ForJournal.
	MinFree Size `yaml:"minFree"`

	// Retention removes old files from Dir. By default all are kept.
	Retention Retention `yaml:"retention"`
	// Upload copies each sealed file to S3-compatible storage, if it is set.
	Upload Upload `yaml:"upload"`
}

// Retention removes a sink's own sealed files, oldest first, while either limit
// is passed. It keeps those that are still to be uploaded. Zero is no limit.
type Retention struct {
	// MaxAge counts from when a file's last batch was archived.
	MaxAge Age `yaml:"maxAge"`
	// MaxSize is the total size of the sealed files.
	MaxSize Size `yaml:"maxSize"`
}

// Upload names a place in a bucket, and says how to reach it. Only URL is required.
type Upload = s3.Settings

// Secret is text that is never printed or logged.
type Secret = secret.Value

// TLS says how to verify the storage server, and how to prove who the sink is.
type TLS = tlsconfig.Settings

// Age is a length of time. As text it may start with days: 90m, 30d, 1d12h.
type Age time.Duration

// UnmarshalText reads an age such as 30d.
func (a *Age) UnmarshalText(text []byte) error {
	d, err := archive.ParseAge(string(text))
	*a = Age(d)
	return err
}

func (a Age) String() string { return time.Duration(a).String() }

func (s Settings) uploads() bool { return s.Upload != Upload{} }

// Validate checks the settings without touching the archive or the network.
func (s Settings) Validate() error {
	switch {
	case strings.TrimSpace(s.Dir) == "":
		return errors.New("dir is missing: name the archive folder, such as /var/archive")
	case strings.Contains(s.Dir, "://"):
		return errors.New("dir is a URL: name a local folder, such as /var/archive")
	case strings.HasPrefix(s.Dir, "~"):
		return errors.New("dir starts with ~, which only a shell expands: use ${HOME}, as in ${HOME}/archive")
	case s.MaxSize < 0:
		return errors.New("maxSize is negative: give a size such as 64MiB")
	case s.MaxAge < 0:
		return errors.New("maxAge is negative: give a time such as 5m")
	case s.MinFree < 0:
		return errors.New("minFree is negative: give a size such as 256MiB")
	case s.Retention.MaxAge < 0:
		return errors.New("retention.maxAge is negative: give a time such as 30d")
	case s.Retention.MaxSize < 0:
		return errors.New("retention.maxSize is negative: give a size such as 100GiB")
	case s.Retention.MaxSize > 0 && s.Retention.MaxSize < s.withDefaults().MaxSize && !s.uploads():
		return fmt.Errorf("retention.maxSize (%v) is less than maxSize (%v), so a file could be removed as soon as it is sealed: raise the first or lower the second",
			s.Retention.MaxSize, s.withDefaults().MaxSize)
	case s.uploads():
		if err := s.Upload.Validate(); err != nil {
			return fmt.Errorf("upload: %w", err)
		}
	}
	return nil
}

// Warnings returns what is unwise in settings that are valid, for a queue manager
// whose journal is in dataDir. Neither folder need exist yet.
func (s Settings) Warnings(dataDir string) []string {
	if !sameDisk(s.Dir, dataDir) {
		return nil
	}
	risk := "a failed disk loses both, and a full one pauses the archive; set dir to another disk, or set upload and retention"
	switch {
	case s.uploads() && s.Retention != (Retention{}):
		risk = "a failed disk loses both, with the files not yet uploaded; set dir to another disk"
	case s.uploads():
		risk = "it will pause when that is full; set retention, or set dir to another disk"
	case s.Retention != (Retention{}):
		risk = "a failed disk loses both; set dir to another disk, or set upload"
	}
	return []string{fmt.Sprintf("the archive %s is on the same disk as the journal in %s: %s", s.Dir, dataDir, risk)}
}

// ReplicatedWarnings takes the place of Warnings for a queue manager whose journal is replicated.
func (s Settings) ReplicatedWarnings(dataDir string) []string {
	if s.uploads() || !sameDisk(s.Dir, dataDir) {
		return nil
	}
	return []string{fmt.Sprintf("the archive %s has no upload and is on the same disk as the journal in %s, so it is probably not shared: "+
		"each leader would keep a part of it, and lose that with its disk; set upload, or set dir to a folder that every member mounts", s.Dir, dataDir)}
}

// ForJournal returns the settings for a sink whose backlog is in the journal in dataDir.
// On the same disk a pause saves no space: the messages wait in the journal, where they
// are larger, and only archiving them frees it. So by default the sink goes on there.
func (s Settings) ForJournal(dataDir string) Settings {
	if s.MinFree == 0 && sameDisk(s.Dir, dataDir) {
		s.MinFree = journalDiskMinFree
	}
	return s
}

func sameDisk(a, b string) bool {
	first, second := nearestExisting(a), nearestExisting(b)
	return first != nil && second != nil && first.Dev == second.Dev
}

// nearestExisting describes a folder, or the one that it would be made in.
func nearestExisting(dir string) *unix.Stat_t {
	for {
		var stat unix.Stat_t
		if unix.Stat(dir, &stat) == nil {
			return &stat
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
		dir = filepath.Dir(dir)
	}
}

func (s Settings) withDefaults() Settings {
	s.MaxSize = cmp.Or(s.MaxSize, defaultMaxSize)
	s.MaxAge = cmp.Or(s.MaxAge, defaultMaxAge)
	s.MinFree = cmp.Or(s.MinFree, defaultMinFree)
	return s
}

// Size is a number of bytes. As text it may have a unit, in either letter case:
// KiB, MiB, GiB and TiB are powers of 1024, and KB, MB, GB and TB of 1000. The
// final B may be left out.
type Size int64

var sizeUnits = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// UnmarshalText reads a size such as 64MiB, 1.5 GB or 4096.
func (s *Size) UnmarshalText(text []byte) error {
	typed := strings.ToLower(strings.TrimSpace(string(text)))
	unit := strings.TrimLeft(typed, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(typed, unit), 64)
	scale, known := sizeUnits[strings.TrimSuffix(strings.TrimSpace(unit), "b")]
	if err != nil || !known || number*scale >= math.MaxInt64 {
		return fmt.Errorf("%q is not a size: write it as 64MiB, 1.5GB or a number of bytes", text)
	}
	*s = Size(math.Ceil(number * scale))
	return nil
}

// String returns the size in the largest binary unit that it fills, to one decimal place.
func (s Size) String() string {
	value, unit := float64(s), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if value < 1024 {
			break
		}
		value, unit = value/1024, larger
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + unit
}
