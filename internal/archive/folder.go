package archive

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mqbridge/internal/vfs"
)

// Folder is where an archive is read from. Names have slashes and start from
// its root, ".". A missing name gives an error that matches fs.ErrNotExist.
type Folder interface {
	List(dir string) ([]vfs.Entry, error)
	Open(name string) (Blob, error)
}

// Blob is the contents of one file.
type Blob interface {
	io.ReaderAt
	io.Closer
	Size() (int64, error)
}

// Dir returns a directory as a Folder.
func Dir(fsys vfs.FS, root string) Folder { return dirFolder{fsys, root} }

type dirFolder struct {
	fsys vfs.FS
	root string
}

func (d dirFolder) List(dir string) ([]vfs.Entry, error) {
	return d.fsys.List(filepath.Join(d.root, dir))
}

func (d dirFolder) Open(name string) (Blob, error) {
	return d.fsys.OpenRead(filepath.Join(d.root, name))
}

// File is an archive file as it was when listed.
type File struct {
	// ID is zero if the file has been given another name.
	ID
	Path   string
	Size   int64
	Sealed bool
}

// FileAt describes the file at a path, if its name is that of an archive file.
func FileAt(name string, size int64) (File, bool) {
	sealedName, open := strings.CutSuffix(name, OpenSuffix)
	id, _ := parseID(filePattern, path.Base(sealedName))
	return File{ID: id, Path: name, Size: size, Sealed: !open}, strings.HasSuffix(sealedName, SealedSuffix)
}

func (f File) sealedPath() string { return strings.TrimSuffix(f.Path, OpenSuffix) }

// Walk visits the archive files under dir. It can miss one that is being sealed.
func Walk(folder Folder, dir string, visit func(File)) error {
	entries, err := folder.List(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		switch {
		case strings.HasPrefix(e.Name, "."), e.Name == "lost+found":
			// Snapshots and half-made copies would show records twice.
		case e.IsDir:
			// A collector may remove a folder that it has emptied.
			if err := Walk(folder, name, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		default:
			if f, ok := FileAt(name, e.Size); ok {
				visit(f)
			}
		}
	}
	return nil
}

// List returns the files of an archive, open ones too: the oldest series first,
// and each series in sequence. Writers may be at work meanwhile.
func List(folder Folder) ([]File, error) {
	found := map[string]File{}
	keep := func(f File) {
		if !found[f.sealedPath()].Sealed {
			found[f.sealedPath()] = f
		}
	}
	// A file that is renamed while its directory is read may show under neither
	// name. That happens to it once, so one of two walks sees it. The second
	// ignores files that were started later, as it could see those with gaps.
	highest := map[string]uint64{}
	err := Walk(folder, ".", func(f File) {
		highest[f.Series] = max(highest[f.Series], f.Sequence)
		keep(f)
	})
	if err != nil {
		return nil, err
	}
	err = Walk(folder, ".", func(f File) {
		if last, seen := highest[f.Series]; !seen || f.Sequence <= last+1 {
			keep(f)
		}
	})
	if err != nil {
		return nil, err
	}

	files := slices.SortedFunc(maps.Values(found), func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Series, b.Series), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Path, b.Path))
	})
	began := map[string]time.Time{}
	for _, f := range files {
		if began[f.Series].IsZero() {
			began[f.Series] = firstWritten(folder, f)
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return began[a.Series].Compare(began[b.Series]) })
	return files, nil
}

// firstWritten returns the zero time for a file that does not say. Whoever
// reads that file learns why.
func firstWritten(folder Folder, f File) time.Time {
	blob, _, err := openFollowing(folder, f)
	if err != nil {
		return time.Time{}
	}
	defer func() { _ = blob.Close() }()
	head, _ := readAt(blob, nil, 0, sealBytes)
	n, _ := parseNote(head)
	t, _ := n.tag()
	return t.written
}

// openFollowing opens a file, under its new name if it was sealed after being listed.
func openFollowing(folder Folder, f File) (Blob, File, error) {
	blob, err := folder.Open(f.Path)
	if !f.Sealed && errors.Is(err, fs.ErrNotExist) {
		f.Path, f.Sealed = f.sealedPath(), true
		blob, err = folder.Open(f.Path)
	}
	return blob, f, err
}
