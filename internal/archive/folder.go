package archive

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mqbridge/internal/archive/s3"
	"mqbridge/internal/storage/vfs"
)

const locationHint = "name the dir of a file sink, by default archive/ in the data folder"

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

// OpenFolder returns the archive at a location as a person gives it: a folder,
// one archive file, or s3://bucket/prefix. The Folder works until ctx ends.
func OpenFolder(ctx context.Context, location string) (Folder, error) {
	if strings.Contains(location, "://") {
		return openBucket(ctx, location)
	}
	info, err := os.Stat(location)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, locationHint)
	}
	if info.IsDir() {
		return Dir(vfs.OS, location), nil
	}
	name := filepath.Base(location)
	if _, ok := FileAt(name, 0); !ok {
		return nil, fmt.Errorf("%s is not an archive file; name a folder or a *%s file", location, SealedSuffix)
	}
	return singleFile{Dir(vfs.OS, filepath.Dir(location)), vfs.Entry{Name: name, Size: info.Size()}}, nil
}

func openBucket(ctx context.Context, location string) (Folder, error) {
	settings, err := s3.FromEnvironment(location)
	if err != nil {
		return nil, err
	}
	bucket, err := s3.Open(settings)
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(location, SealedSuffix) {
		return InBucket(ctx, bucket), nil
	}
	parent, name := bucket.Parent()
	object, err := parent.Stat(ctx, name)
	return singleFile{InBucket(ctx, parent), vfs.Entry{Name: name, Size: object.Size}}, err
}

// InBucket returns the objects under a bucket's prefix as a Folder that works until ctx ends.
func InBucket(ctx context.Context, bucket *s3.Bucket) Folder {
	return folderFuncs{
		list: func(dir string) ([]vfs.Entry, error) { return bucket.List(ctx, dir) },
		open: func(name string) (Blob, error) { return bucket.Read(ctx, name) },
	}
}

// Until returns a Folder that lists and opens nothing once ctx has ended.
func Until(ctx context.Context, folder Folder) Folder {
	return folderFuncs{
		list: func(dir string) ([]vfs.Entry, error) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			return folder.List(dir)
		},
		open: func(name string) (Blob, error) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			return folder.Open(name)
		},
	}
}

type folderFuncs struct {
	list func(dir string) ([]vfs.Entry, error)
	open func(name string) (Blob, error)
}

func (f folderFuncs) List(dir string) ([]vfs.Entry, error) { return f.list(dir) }
func (f folderFuncs) Open(name string) (Blob, error)       { return f.open(name) }

// singleFile hides all of a folder but one file.
type singleFile struct {
	Folder
	entry vfs.Entry
}

func (f singleFile) List(string) ([]vfs.Entry, error) { return []vfs.Entry{f.entry}, nil }
