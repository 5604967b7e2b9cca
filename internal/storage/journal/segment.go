package journal

import (
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"mqbridge/internal/storage/vfs"
)

// A segment file begins with what it is, so that a misplaced one is noticed.
//
//	0       8        12   28       32
//	| magic | format | id | number | frames ...
const (
	segmentMagic  = "mqbrseg\n"
	segmentSuffix = ".seg"
	firstFrame    = 32

	defaultSegmentBytes = 16 << 20
	minSegmentBytes     = 4 << 10
	maxSegmentBytes     = 1 << 30
)

func validSegmentBytes(n int64) bool { return minSegmentBytes <= n && n <= maxSegmentBytes }

// folder names and makes a journal's segment files. It never changes once open.
type folder struct {
	fs           vfs.FS
	dir          string
	id           journalID
	idChecksum   uint32
	segmentBytes int64
}

func newFolder(fsys vfs.FS, dir string, m manifest) folder {
	return folder{fsys, dir, m.id, crc32.Checksum(m.id[:], castagnoli), m.segmentBytes}
}

func (f *folder) path(n Segment) string {
	return filepath.Join(f.dir, fmt.Sprintf("%010d%s", n, segmentSuffix))
}

func parseSegmentName(name string) (Segment, bool) {
	digits, ok := strings.CutSuffix(name, segmentSuffix)
	n, err := strconv.ParseUint(digits, 10, 32)
	return Segment(n), ok && err == nil && len(digits) == 10
}

// seed multiplies by an odd number, which keeps all seeds distinct and puts
// those of nearby segments far apart.
func (f *folder) seed(n Segment) seed { return seed(f.idChecksum + uint32(n)*0x9e3779b1) }

func (f *folder) header(n Segment) []byte {
	b := le.AppendUint32([]byte(segmentMagic), formatVersion)
	b = append(b, f.id[:]...)
	return le.AppendUint32(b, uint32(n))
}

// checkHeader says what is wrong if b is not the header of segment n.
func (f *folder) checkHeader(n Segment, b []byte) error {
	switch {
	case string(b[:12]) != string(f.header(n)[:12]):
		return damaged(f.path(n), 0, "the file does not begin like a segment")
	case journalID(b[12:28]) != f.id:
		return damaged(f.path(n), 12, "the file belongs to another journal")
	case Segment(le.Uint32(b[28:])) != n:
		return damaged(f.path(n), 28, fmt.Sprintf("the file holds segment %d", le.Uint32(b[28:])))
	}
	return nil
}

// create makes the file of an empty segment, or removes what it began.
func (f *folder) create(n Segment) error {
	// Asking first is quick, and spares other users of the disk a moment with none left.
	if free, err := f.fs.FreeSpace(f.dir); err == nil && free < f.segmentBytes {
		return fmt.Errorf("create %s: %w", f.path(n), syscall.ENOSPC)
	}
	file, err := f.fs.Create(f.path(n))
	if err != nil {
		return err
	}
	if err = file.Allocate(f.segmentBytes); err == nil {
		err = writeAndClose(file, f.header(n), 0)
	} else {
		_ = file.Close()
	}
	if err != nil {
		return f.discard(n, err)
	}
	return nil
}

// recycle turns the file of a released segment into that of an empty one, or removes it.
func (f *folder) recycle(released, n Segment) error {
	if err := f.fs.Rename(f.path(released), f.path(n)); err != nil {
		return f.discard(released, err)
	}
	file, err := f.fs.Open(f.path(n))
	if err == nil {
		err = writeAndClose(file, f.header(n), 0)
	}
	if err != nil {
		return f.discard(n, err)
	}
	return nil
}

// discard removes a file that could not be prepared, and returns the cause. A
// file left in the way is graver than a full disk, and is not passed off as one.
func (f *folder) discard(n Segment, cause error) error {
	if err := f.fs.Remove(f.path(n)); err != nil && vfs.IsNoSpace(cause) {
		return errors.New("after running out of space: " + err.Error())
	}
	return cause
}

func damaged(path string, offset int64, what string) error {
	return fmt.Errorf("%w: %s, offset %d: %s; keep a copy of the folder, then restore it from a backup",
		ErrDamaged, path, offset, what)
}
