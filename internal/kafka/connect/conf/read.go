package conf

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 1 << 20
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	readFlags = os.O_RDONLY | syscall.O_NONBLOCK
)

var errNotAllowed = errors.New("the file is outside the allowed paths; the operator can add its folder to BRIDGE_CONNECT_ALLOWED_PATHS")

// readConfined reads a regular file, which must be within allowed unless the
// config is trusted. Errors leave the path out, as a reference may have supplied it.
func readConfined(path string, allowed []string, trusted bool) ([]byte, error) {
	var f *os.File
	var err error
	if trusted {
		f, err = os.OpenFile(path, readFlags, 0)
	} else {
		f, err = openWithin(path, allowed)
	}
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	data, err := readBounded(f)
	return data, withoutPath(err)
}

// openWithin does not touch a path that is outside, so its error does not tell what exists there.
func openWithin(path string, allowed []string) (*os.File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	refusal := errNotAllowed
	for _, root := range allowed {
		if root == "" {
			continue
		}
		if root, err = filepath.Abs(root); err != nil {
			return nil, err
		}
		if path == root {
			return os.OpenFile(path, readFlags, 0)
		}
		if rest, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rest) {
			f, err := openInRoot(root, rest)
			if err == nil {
				return f, nil
			}
			refusal = err
		}
	}
	return nil, refusal
}

// openInRoot follows symbolic links only while they stay below the folder.
func openInRoot(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, readFlags, 0)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return withoutPath(pathErr.Err)
	}
	return err
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errors.New("the file is larger than 1 MiB; check that it is the right one")
	}
	return data, err
}

// readNamed reads a file that the operator named, which may be a pipe.
func readNamed(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	data, err := readBounded(f)
	return data, withoutPath(err)
}

// decode goes by the byte order mark, and without one by fallback.
func decode(data []byte, fallback transform.Transformer) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil {
		return "", fmt.Errorf("the file is not text; save it as UTF-8: %w", err)
	}
	return string(text), nil
}
