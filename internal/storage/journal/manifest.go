package journal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"

	"mqbridge/internal/storage/vfs"
)

// The manifest says which segments must exist, so that a missing one is noticed.
//
//	0       8        12   28     32       36     40      44        52           60
//	| magic | format | id | size | oldest | last | epoch | durable | generation | CRC-32C |
//
// It is stored twice, a page apart, and overwritten in place, which needs no
// free space. One copy is synced before the other is touched, so neither a torn
// write nor a flipped bit loses it. Every later format keeps the magic, the
// format number and the checksum where they are.
const (
	manifestName  = "manifest"
	manifestMagic = "mqbridge"
	manifestBytes = 64
	manifestPage  = 4096
	formatVersion = 1
)

type journalID [16]byte

type manifest struct {
	id           journalID
	segmentBytes int64
	oldest, last Segment  // the files that exist, with the spares that follow the head
	epoch        uint32   // no frame has a later one
	durable      Position // the log reaches at least this far
	generation   uint64   // counts stores, to tell the newer copy
}

func (m manifest) encode() []byte {
	b := le.AppendUint32([]byte(manifestMagic), formatVersion)
	b = append(b, m.id[:]...)
	b = le.AppendUint32(b, uint32(m.segmentBytes))
	b = le.AppendUint32(b, uint32(m.oldest))
	b = le.AppendUint32(b, uint32(m.last))
	b = le.AppendUint32(b, m.epoch)
	b = le.AppendUint64(b, uint64(m.durable))
	b = le.AppendUint64(b, m.generation)
	return le.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// decodeManifest returns one copy and its format, which is 0 if it is not intact.
func decodeManifest(b []byte) (m manifest, format uint32) {
	if !bytes.HasPrefix(b, []byte(manifestMagic)) || le.Uint32(b[60:]) != crc32.Checksum(b[:60], castagnoli) {
		return manifest{}, 0
	}
	return manifest{
		id:           journalID(b[12:28]),
		segmentBytes: int64(le.Uint32(b[28:])),
		oldest:       Segment(le.Uint32(b[32:])),
		last:         Segment(le.Uint32(b[36:])),
		epoch:        le.Uint32(b[40:]),
		durable:      Position(le.Uint64(b[44:])),
		generation:   le.Uint64(b[52:]),
	}, le.Uint32(b[8:])
}

// manifestFile is the open manifest and what it holds.
type manifestFile struct {
	manifest
	file vfs.File
	best int // the copy that was loaded, which is overwritten second
}

// createManifest starts a journal that has no segments yet.
func createManifest(fsys vfs.FS, dir string, id Identity, oldest Segment) error {
	m := manifest{id: id.ID, segmentBytes: id.SegmentBytes, oldest: oldest, last: oldest - 1, generation: 1}
	content := make([]byte, 2*manifestPage)
	copy(content, m.encode())
	copy(content[manifestPage:], m.encode())

	path := filepath.Join(dir, manifestName)
	draft := path + ".new"
	if err := fsys.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeFile(fsys, draft, content); err != nil {
		return err
	}
	return fsys.Rename(draft, path)
}

func openManifest(fsys vfs.FS, dir string) (*manifestFile, error) {
	path := filepath.Join(dir, manifestName)
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	f := &manifestFile{file: file}
	if err := f.load(path); err != nil {
		_ = file.Close()
		return nil, err
	}
	// A killed process may have left a copy, or the file's name, only in the cache.
	if err := errors.Join(file.Sync(), fsys.SyncDir(dir)); err != nil {
		_ = file.Close()
		return nil, err
	}
	return f, nil
}

func (f *manifestFile) load(path string) error {
	for i := range 2 {
		b := make([]byte, manifestBytes)
		if _, err := f.file.ReadAt(b, int64(i)*manifestPage); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		m, format := decodeManifest(b)
		if format > formatVersion {
			return fmt.Errorf("%s has format %d, and this release reads up to format %d: run the newer release that wrote it",
				path, format, formatVersion)
		}
		if m.generation > f.generation {
			f.manifest, f.best = m, i
		}
	}
	if f.oldest == 0 || f.oldest-1 > f.last || !validSegmentBytes(f.segmentBytes) {
		return damaged(path, 0, "neither copy of the manifest is intact")
	}
	return nil
}

// store makes the present values durable.
func (f *manifestFile) store() error {
	f.generation++
	b := f.encode()
	for _, i := range []int{1 - f.best, f.best} {
		if _, err := f.file.WriteAt(b, int64(i)*manifestPage); err != nil {
			return err
		}
		if err := f.file.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// writeFile makes a new file with durable contents, or removes what it began.
func writeFile(fsys vfs.FS, path string, content []byte) error {
	file, err := fsys.Create(path)
	if err != nil {
		return err
	}
	if err = writeAndClose(file, content, 0); err != nil {
		_ = fsys.Remove(path)
	}
	return err
}

// writeAndClose writes and syncs, and closes the file whatever happens.
func writeAndClose(file vfs.File, b []byte, offset int64) error {
	_, err := file.WriteAt(b, offset)
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
