package file

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	defaultMaxSize = 64 << 20
	defaultMaxAge  = 5 * time.Minute
	defaultMinFree = 256 << 20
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
	// MinFree is the free space below which the sink pauses, 256 MiB by default.
	MinFree Size `yaml:"minFree"`
}

// Validate checks the settings without touching the disk.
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
	}
	return nil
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
