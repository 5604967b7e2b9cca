package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"mqbridge/internal/archive/s3"
)

// Probe looks at the folder, or the one that it would be made in, and lists the bucket. It writes to neither.
func (s *sink) Probe(ctx context.Context) (string, error) {
	dir := s.settings.Dir
	err := unix.Access(dir, unix.W_OK|unix.X_OK)
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		err = unix.Access(dir, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return "", fmt.Errorf("this user cannot write in %s: %w; change its owner or mode, or set dir to another", dir, err)
	}
	free, err := s.fs.FreeSpace(dir)
	if err != nil {
		return "", err
	}
	if Size(free) < s.settings.MinFree {
		return "", fmt.Errorf("%s has %v free, less than minFree (%v); free some space or lower minFree", dir, Size(free), s.settings.MinFree)
	}
	found := fmt.Sprintf("%s is writable, with %v free", dir, Size(free))
	if !s.settings.uploads() {
		return found, nil
	}
	bucket, err := s3.Open(s.settings.Upload)
	if err == nil {
		defer bucket.Close()
		_, err = bucket.List(ctx, "")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // That is an empty prefix, and not a missing bucket.
		return "", fmt.Errorf("upload: %w", err)
	}
	return fmt.Sprintf("%s; %s can be listed", found, bucket), nil
}
