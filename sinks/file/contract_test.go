package file

import (
	"errors"
	"sync/atomic"
	"testing"

	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
)

func destination(fsys vfs.FS, settings Settings) sinktest.Destination {
	return sinktest.Destination{
		New: func() (sinks.Sink, error) {
			s, err := New(settings)
			if err == nil {
				s.(*sink).fs = fsys
			}
			return s, err
		},
		Read: func() ([]*message.Record, error) { return readArchive(fsys, settings.Dir) },
	}
}

// tearingDisk, when armed, fails a write after its first half.
type tearingDisk struct {
	vfs.FS
	armed atomic.Bool
}

func (d *tearingDisk) Create(name string) (vfs.File, error) { return d.wrap(d.FS.Create(name)) }

func (d *tearingDisk) Open(name string) (vfs.File, error) { return d.wrap(d.FS.Open(name)) }

func (d *tearingDisk) wrap(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return tearingFile{file, d}, nil
}

type tearingFile struct {
	vfs.File
	disk *tearingDisk
}

func (f tearingFile) WriteAt(data []byte, offset int64) (int, error) {
	if !f.disk.armed.Swap(false) {
		return f.File.WriteAt(data, offset)
	}
	n, err := f.File.WriteAt(data[:len(data)/2], offset)
	return n, errors.Join(errors.New("torn write"), err)
}

func TestContractOnARealDisk(t *testing.T) {
	sinktest.Run(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
		t.Parallel()
		disk := &tearingDisk{FS: vfs.OS}
		d := destination(disk, Settings{Dir: t.TempDir(), MinFree: 1})
		d.FailMidway = func() { disk.armed.Store(true) }
		return d
	})
}

func TestContractWithShortWritesAndAFileForEachBatch(t *testing.T) {
	sinktest.Run(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
		t.Parallel()
		disk := simdisk.New()
		d := destination(disk, Settings{Dir: "/archive", MaxSize: 1})
		d.FailMidway = func() { disk.Inject(simdisk.Fault{Ops: simdisk.OpWrite, Short: true}) }
		return d
	})
}
