package jetstream

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs"
)

// The mark says that a folder belongs to a cluster, and holds its checkpoint: the last
// record up to which the folder is known to be synced.
//
//	0       8        12      16           24     72       164    180   188      192
//	| magic | format | state | generation | name | header | hash | end | CRC-32 |
//
// The name is the queue manager's, padded with zeros. Like the journal's manifest, the
// mark is stored twice and overwritten in place, one copy synced before the other is
// touched. Every later format keeps the magic, the format number and the checksum.
const (
	markMagic    = "mqbrmark"
	markFormat   = 1
	markBytes    = 192
	markPage     = 4096
	maxNameBytes = 48
)

type folderState uint32

const (
	// unmarked is never stored.
	unmarked folderState = iota
	// following: the folder is a copy of the stream, synced up to the checkpoint.
	following
	// void: the folder's contents are worthless, and it is to be built from the stream.
	// The checkpoint still says which stream, and how long that must be.
	void
	// importing: the folder is the original, and the stream may lack some of it.
	importing
)

type mark struct {
	state      folderState
	generation uint64
	qmgr       string
	checkpoint link
}

func (m mark) encode() []byte {
	b := le.AppendUint32([]byte(markMagic), markFormat)
	b = le.AppendUint32(b, uint32(m.state))
	b = le.AppendUint64(b, m.generation)
	b = append(append(b, m.qmgr...), make([]byte, maxNameBytes-len(m.qmgr))...)
	b = append(m.checkpoint.appendTo(b), m.checkpoint.hash[:]...)
	b = le.AppendUint64(b, uint64(m.checkpoint.end))
	return le.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// decodeMark returns one copy and its format, which is 0 if it is not intact.
func decodeMark(b []byte) (m mark, format uint32) {
	if !bytes.HasPrefix(b, []byte(markMagic)) || le.Uint32(b[188:]) != crc32.ChecksumIEEE(b[:188]) {
		return mark{}, 0
	}
	return mark{
		state:      folderState(le.Uint32(b[12:])),
		generation: le.Uint64(b[16:]),
		qmgr:       string(bytes.TrimRight(b[24:72], "\x00")),
		checkpoint: link{decodeHeader(b[72:]), hash(b[164:]), journal.Position(le.Uint64(b[180:]))},
	}, le.Uint32(b[8:])
}

// markFile is a folder's mark, as last stored.
type markFile struct {
	mark
	fs   vfs.FS
	path string
	best int // a copy that is intact, which is overwritten second
}

// Marked reports whether a data folder belongs to a cluster.
func Marked(dir string) bool {
	file, err := vfs.OS.OpenRead(filepath.Join(journalDir(dir), journal.MarkName))
	if err == nil {
		_ = file.Close()
	}
	return err == nil
}

func journalDir(dataDir string) string { return filepath.Join(dataDir, "journal") }

func loadMark(fsys vfs.FS, dir, qmgr string) (*markFile, error) {
	f := &markFile{mark: mark{qmgr: qmgr}, fs: fsys, path: filepath.Join(dir, journal.MarkName)}
	file, err := fsys.OpenRead(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	for i := range 2 {
		b := make([]byte, markBytes)
		if _, err := file.ReadAt(b, int64(i)*markPage); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		m, format := decodeMark(b)
		if format > markFormat {
			return nil, fmt.Errorf("%s has format %d, and this release reads up to format %d: %w", f.path, format, markFormat, errNewerFormat)
		}
		if m.generation > f.generation {
			f.mark, f.best = m, i
		}
	}
	if f.state == unmarked {
		return nil, fmt.Errorf("%w: neither copy in %s is intact; move the data folder aside, and this bridge will rebuild it from the stream",
			journal.ErrDamaged, f.path)
	}
	if qmgr != "" && f.qmgr != qmgr {
		return nil, fmt.Errorf("the data folder belongs to queue manager %s, not %s; use that name or another folder", f.qmgr, qmgr)
	}
	return f, nil
}

// store makes a state and a checkpoint durable. After an error either may be on disk.
func (f *markFile) store(state folderState, checkpoint link) error {
	f.generation++
	m := mark{state, f.generation, f.qmgr, checkpoint}
	write := f.overwrite
	if f.state == unmarked {
		write = f.create
	}
	if err := write(m.encode()); err != nil {
		return err
	}
	f.mark = m
	return nil
}

func (f *markFile) overwrite(b []byte) (err error) {
	file, err := f.fs.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	for range 2 {
		if _, err := file.WriteAt(b, int64(1-f.best)*markPage); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
		f.best = 1 - f.best
	}
	return nil
}

func (f *markFile) create(b []byte) error {
	content := make([]byte, 2*markPage)
	copy(content, b)
	copy(content[markPage:], b)
	draft := f.path + ".new"
	if err := f.fs.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := f.fs.Create(draft)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(content, 0); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := f.fs.Rename(draft, f.path); err != nil {
		return err
	}
	return f.fs.SyncDir(filepath.Dir(f.path))
}

// remove leaves the folder to a single machine.
func (f *markFile) remove() error {
	if err := f.fs.Remove(f.path); err != nil {
		return err
	}
	f.state = unmarked
	return f.fs.SyncDir(filepath.Dir(f.path))
}
