package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path"
	"strings"
	"time"
)

// entry is a file of an archive.
type entry struct {
	name string
	mode int64
	data []byte
}

// trackedFiles reads what git tracks under the paths, so that a stray file,
// such as a password kept beside a manifest, is never published.
func trackedFiles(paths ...string) ([]entry, error) {
	listing, err := output(nil, "git", append([]string{"ls-files", "--stage", "-z", "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for line := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		stage, name, _ := strings.Cut(line, "\t")
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		mode := int64(0o644)
		if strings.HasPrefix(stage, "100755") {
			mode = 0o755
		}
		entries = append(entries, entry{name, mode, data})
	}
	return entries, nil
}

// pack returns a .tar.gz of one folder. It records no owner, and no time but the one given.
func pack(folder string, entries []entry, modified time.Time) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, e := range entries {
		header := tar.Header{Name: path.Join(folder, e.name), Mode: e.mode, Size: int64(len(e.data)), ModTime: modified}
		if err := files.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := files.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipped.Close())
	return archive.Bytes(), err
}
