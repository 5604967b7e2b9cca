package jetstream

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
)

// hangingDisk neither does nor fails some kinds of operation, until it is woken.
type hangingDisk struct {
	vfs.FS
	hangs atomic.Uint32
	hung  atomic.Bool
	awake chan struct{}
	wake  func()
}

func (d *hangingDisk) hangAt(ops simdisk.Op) { d.hangs.Store(uint32(ops)) }

func (d *hangingDisk) enter(op simdisk.Op) {
	if simdisk.Op(d.hangs.Load())&op != 0 {
		d.hung.Store(true)
		<-d.awake
	}
}

func (d *hangingDisk) Create(name string) (vfs.File, error) {
	d.enter(simdisk.OpCreate)
	return d.FS.Create(name)
}

func (d *hangingDisk) Open(name string) (vfs.File, error) {
	file, err := d.FS.Open(name)
	return hangingFile{file, d}, err
}

func (d *hangingDisk) OpenRead(name string) (vfs.File, error) {
	file, err := d.FS.OpenRead(name)
	return hangingFile{file, d}, err
}

type hangingFile struct {
	vfs.File
	disk *hangingDisk
}

func (f hangingFile) ReadAt(b []byte, offset int64) (int, error) {
	f.disk.enter(simdisk.OpRead)
	return f.File.ReadAt(b, offset)
}

func (f hangingFile) WriteAt(b []byte, offset int64) (int, error) {
	f.disk.enter(simdisk.OpWrite)
	return f.File.WriteAt(b, offset)
}

func (f hangingFile) Sync() error {
	f.disk.enter(simdisk.OpSync)
	return f.File.Sync()
}

func (r *rig) joinOnHangingDisk(timing Timing) (*node, *hangingDisk) {
	disk := &hangingDisk{FS: simdisk.New(), awake: make(chan struct{})}
	disk.wake = sync.OnceFunc(func() { close(disk.awake) })
	o := r.options(nil, timing)
	o.FS = disk
	n := r.joinWith(o)
	r.t.Cleanup(disk.wake)
	return n, disk
}

// reportsHang waits for an operation to hang, and makes it look old.
func (n *node) reportsHang(disk *hangingDisk) {
	n.r.t.Helper()
	n.shows("a hung disk", func(s Status) bool {
		watched := n.Member.disk
		watched.mu.Lock()
		defer watched.mu.Unlock()
		for call := range watched.began {
			if disk.hung.Load() {
				watched.began[call] = time.Now().Add(-n.timing.StepDown)
			}
		}
		return strings.Contains(s.Trouble, "has not answered")
	})
}

func TestALeaderWhoseDiskHangsIsReplaced(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for name, op := range map[string]simdisk.Op{"write": simdisk.OpWrite, "sync": simdisk.OpSync, "create": simdisk.OpCreate, "read": simdisk.OpRead} {
		t.Run(name, func(t *testing.T) {
			r := shared.another(t, name)
			leader, disk := r.joinOnHangingDisk(eager)
			r.commit(leader.leads().log, 3)
			disk.hangAt(op)
			var inDoubt entry
			stuck := make(chan struct{})
			go func() {
				defer close(stuck)
				_, err := leader.log.Read(r.kept[0].at, len(r.kept[0].data))
				for i := 0; i < 50 && err == nil; i++ {
					inDoubt, err = r.tryCommit(leader.log, journal.Ordinary)
				}
			}()
			leader.reportsHang(disk)
			leader.await("the log to be lost", leader.log.Lost())
			wantErr(t, leader.log.Confirm(), journal.ErrFailed, "has not answered")
			rival := r.join(simdisk.New(), eager)
			rival.await("a failover", rival.done)
			disk.wake()
			leader.await("the writer to end", stuck)
			rival.leads(inDoubt).stop()

			_ = leader.log.Close()
			leader.try()
			leader.leads()
		})
	}
}

func TestAStandbyWhoseDiskHangsSaysSo(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	leader := r.join(simdisk.New(), patient).leads()
	standby, disk := r.joinOnHangingDisk(patient)
	disk.hangAt(simdisk.OpWrite)
	r.commit(leader.log, 3)
	standby.reportsHang(disk)
	disk.wake()
	leader.stop()
	standby.leads().shows("no trouble", func(s Status) bool { return s.Trouble == "" })
}
