package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// File is an archive file as it was when listed.
type File struct {
	// ID is zero if the file has been given another name.
	ID
	Path   string
	Size   int64
	Sealed bool
	// Span is nil if the name has none, as that of an open file does not.
	Span *Span
}

// FileAt describes the file at a path, if its name is that of an archive file.
func FileAt(name string, size int64) (File, bool) {
	sealedName, open := strings.CutSuffix(name, OpenSuffix)
	base := path.Base(sealedName)
	id, _ := parseID(filePattern, base)
	return File{ID: id, Path: name, Size: size, Sealed: !open, Span: parseSpan(base)}, strings.HasSuffix(base, SealedSuffix)
}

// openPath returns the name that the file has or had while open.
func (f File) openPath() string {
	if f.ID == (ID{}) {
		return strings.TrimSuffix(f.Path, OpenSuffix) + OpenSuffix
	}
	return path.Join(path.Dir(f.Path), f.String()+SealedSuffix+OpenSuffix)
}

// Walk visits the archive files under dir. It can miss one that is being sealed.
func Walk(folder Folder, dir string, visit func(File)) error {
	return walk(folder, dir, func(name string, size int64) {
		if f, ok := FileAt(name, size); ok && !hidden(name) {
			visit(f)
		}
	})
}

// hidden names are marks, or snapshots and half-made copies that would show records twice.
func hidden(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") || path.Base(name) == "lost+found"
}

func walk(folder Folder, dir string, visit func(name string, size int64)) error {
	entries, err := folder.List(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name); {
		case !e.IsDir:
			visit(name, e.Size)
		case !hidden(e.Name):
			// A collector may remove a folder that it has emptied.
			if err := walk(folder, name, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// listing is all that the names in a folder tell.
type listing struct {
	// files is sorted by series and sequence.
	files []File
	// start and sealed hold each series' marks.
	start, sealed map[string]uint64
	// stranger is some file that is no part of an archive.
	stranger string
}

// survey lists a folder in which writers may be at work.
//
// A file that is renamed while its directory is read may show under neither
// name. That happens to it once, so one of two walks sees it. The second ignores
// files that were started later, as it could see those with gaps. A sealed mark
// is taken from before the files, and a start mark from after them.
func survey(folder Folder) (listing, error) {
	l := listing{start: map[string]uint64{}, sealed: map[string]uint64{}}
	found, highest := map[string]File{}, map[string]uint64{}
	raise := func(bound map[string]uint64, id ID) { bound[id.Series] = max(bound[id.Series], id.Sequence) }
	for _, first := range []bool{true, false} {
		err := walk(folder, ".", func(name string, size int64) {
			if id, ok := StartMark.Parse(path.Base(name)); ok {
				raise(l.start, id)
			}
			if id, ok := SealedMark.Parse(path.Base(name)); ok && first {
				raise(l.sealed, id)
				raise(highest, id)
			}
			f, ours := FileAt(name, size)
			last, seen := highest[f.Series]
			switch {
			case hidden(name):
			case !ours:
				l.stranger = name
			case first:
				raise(highest, f.ID)
				found[name] = f
			case !seen || f.Sequence <= last+1:
				found[name] = f
			}
		})
		if err != nil {
			return listing{}, err
		}
	}
	for _, f := range found {
		if f.Sealed {
			delete(found, f.openPath())
		}
	}
	l.files = slices.SortedFunc(maps.Values(found), func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Series, b.Series), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Path, b.Path))
	})
	return l, nil
}

// surveyArchive tells the wrong folder from an archive that is not yet written
// or has been collected, which holds only folders and marks.
func surveyArchive(folder Folder) (listing, error) {
	l, err := survey(folder)
	if err == nil && len(l.files) == 0 && len(l.sealed) == 0 && l.stranger != "" {
		err = fmt.Errorf("the folder holds no archive, but other files such as %q; %s", l.stranger, locationHint)
	}
	return l, err
}

// List returns the files of an archive, open ones too: the oldest series first,
// and each series in sequence. Writers may be at work meanwhile.
func List(folder Folder) ([]File, error) {
	l, err := survey(folder)
	return slices.Concat(bySeries(folder, l.files)...), err
}

// bySeries splits a listing's files into series, in the order in which they began.
func bySeries(folder Folder, files []File) [][]File {
	var all [][]File
	for from, i := 0, 1; i <= len(files); i++ {
		if i == len(files) || files[i].Series != files[from].Series {
			all, from = append(all, files[from:i]), i
		}
	}
	if len(all) > 1 {
		began := map[string]time.Time{}
		for _, series := range all {
			began[series[0].Series] = firstTag(folder, series[0]).written
		}
		slices.SortStableFunc(all, func(a, b []File) int { return began[a[0].Series].Compare(began[b[0].Series]) })
	}
	return all
}

// firstTag returns the zero tag for a file that does not say. Whoever
// reads that file learns why.
func firstTag(folder Folder, f File) tag {
	blob, _, err := openFollowing(folder, f)
	if err != nil {
		return tag{}
	}
	defer func() { _ = blob.Close() }()
	head, _ := readAt(blob, nil, 0, sealBytes)
	n, _ := parseNote(head)
	t, _ := n.tag()
	return t
}

// openFollowing opens a file, under its new name if it was sealed after being listed.
func openFollowing(folder Folder, f File) (Blob, File, error) {
	blob, err := folder.Open(f.Path)
	if f.Sealed || !errors.Is(err, fs.ErrNotExist) {
		return blob, f, err
	}
	if f, err = FindSealed(folder, f.Path); err != nil {
		return nil, f, err
	}
	blob, err = folder.Open(f.Path)
	return blob, f, err
}

// FindSealed returns the sealed file that an open one has become, or fs.ErrNotExist.
func FindSealed(folder Folder, openPath string) (File, error) {
	entries, err := folder.List(path.Dir(openPath))
	if err != nil {
		return File{}, err
	}
	for _, e := range entries {
		if f, ok := FileAt(path.Join(path.Dir(openPath), e.Name), e.Size); ok && f.Sealed && f.openPath() == openPath {
			return f, nil
		}
	}
	return File{}, &fs.PathError{Op: "open", Path: openPath, Err: fs.ErrNotExist}
}

// Day returns the start of the UTC day on which the file was written, if its folder says.
func (f File) Day() (time.Time, bool) {
	day, err := time.Parse("date="+time.DateOnly, path.Base(path.Dir(f.Path)))
	return day, err == nil
}
