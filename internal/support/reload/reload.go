// Package reload keeps a value that is read from files up to date with them.
package reload

import (
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// Value is what was last read from some files. It has no goroutine: whoever
// needs it fresh pays for a stat of each file.
type Value[T any] struct {
	paths  []string
	read   func() (*T, error)
	logger *slog.Logger
	value  atomic.Pointer[T]

	mu   sync.Mutex
	seen []os.FileInfo // nil for a file that is missing
}

// New calls read, which must succeed this once.
func New[T any](paths []string, read func() (*T, error), logger *slog.Logger) (*Value[T], error) {
	v := &Value[T]{paths: paths, read: read, logger: logger}
	v.seen = v.stat()
	value, err := read()
	if err != nil {
		return nil, err
	}
	v.value.Store(value)
	return v, nil
}

// Last returns the value without touching the disk.
func (v *Value[T]) Last() *T { return v.value.Load() }

// Fresh reads the files again if one has changed. While they cannot be read, as
// between the writes of a certificate and its key, the last good value stands.
func (v *Value[T]) Fresh() *T {
	v.mu.Lock()
	defer v.mu.Unlock()
	if now := v.stat(); !slices.EqualFunc(now, v.seen, unchanged) {
		v.seen = now
		if value, err := v.read(); err != nil {
			v.logger.Error("changed files are unusable, so what they held before stays in force", "files", v.paths, "cause", err)
		} else {
			v.value.Store(value)
			v.logger.Info("reloaded", "files", v.paths)
		}
	}
	return v.Last()
}

func (v *Value[T]) stat() []os.FileInfo {
	infos := make([]os.FileInfo, len(v.paths))
	for i, path := range v.paths {
		infos[i], _ = os.Stat(path) // read reports the cause.
	}
	return infos
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

// Stage reads the files whether or not they seem to have changed. Their value takes effect when apply is called.
func (v *Value[T]) Stage() (apply func(), err error) {
	seen := v.stat()
	value, err := v.read()
	if err != nil {
		return nil, err
	}
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.seen = seen
		v.value.Store(value)
	}, nil
}
