package server

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"mqbridge/internal/storage/vfs"
)

// runFile, in the data folder, has the run id of the server that serves it. A
// copy of the folder has the same names, store id and file, so the file counts
// only while its writer holds a lock on it.
const runFile = "server.run"

// publishRun locks the file before it gives it its name, so no reader sees a
// locked file with another run's id.
func publishRun(dataDir, run string) (io.Closer, error) {
	name := filepath.Join(dataDir, runFile)
	draft := name + ".new"
	lock, err := vfs.OS.Lock(draft)
	if err != nil {
		return nil, err
	}
	if err = os.WriteFile(draft, []byte(run), 0o600); err == nil {
		err = os.Rename(draft, name)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// liveRun returns the run id of the folder's server, or "" if none is serving.
func liveRun(dataDir string) (string, error) {
	f, err := os.Open(filepath.Join(dataDir, runFile))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	if err := unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
		return "", err
	}
	run, err := io.ReadAll(io.LimitReader(f, 1<<10))
	return string(run), err
}
