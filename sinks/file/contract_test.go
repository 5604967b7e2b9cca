package file

import (
	"testing"

	"mqbridge/internal/vfs"
	"mqbridge/internal/vfs/simdisk"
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

func TestContractOnARealDisk(t *testing.T) {
	sinktest.Run(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
		t.Parallel()
		return destination(vfs.OS, Settings{Dir: t.TempDir(), MinFree: 1})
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
