package file

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/sinks"
)

// The workload makes two files, of two batches and of one.
const workload = 6

func crashRig(disk *simdisk.Disk) *rig {
	r := newRig(disk)
	r.settings.MaxSize = 2500
	return r
}

// on returns the rig as the next process finds it.
func (r *rig) on(disk *simdisk.Disk) *rig {
	next := r.backup()
	next.fs = disk
	return next
}

// completes finishes the workload, and checks that all of it survives a power cut.
func (r *rig) completes(disk *simdisk.Disk) error {
	r = r.on(disk)
	if err := r.drain(workload); err != nil {
		return err
	}
	if n := disk.OpenFiles(); n != 0 {
		return fmt.Errorf("%d files are left open", n)
	}
	return r.on(disk.PowerCut(0)).audit()
}

// atEveryOperation runs try once for each operation at which it can be halted.
func (r *rig) atEveryOperation(fresh func() *simdisk.Disk, try func(*rig) error, then func(*rig, *simdisk.Disk) error) error {
	for n := 1; ; n++ {
		disk := fresh()
		disk.HaltAt(n)
		halted := r.on(disk)
		if err := try(halted); !disk.Halted() {
			return err
		}
		if err := then(halted, disk); err != nil {
			return fmt.Errorf("halted at operation %d: %w", n, err)
		}
	}
}

func runWorkload(r *rig) error { return r.drain(workload) }

func survivesPowerCuts(r *rig, disk *simdisk.Disk, seeds uint64) error {
	for seed := range seeds {
		if err := r.completes(disk.PowerCut(seed)); err != nil {
			return fmt.Errorf("power cut with seed %d: %w", seed, err)
		}
	}
	return nil
}

func cutPowerEverywhere(fresh func() *simdisk.Disk) error {
	return crashRig(nil).atEveryOperation(fresh, runWorkload, func(r *rig, disk *simdisk.Disk) error {
		return survivesPowerCuts(r, disk, 12)
	})
}

func TestPowerCutAtEveryOperationLosesAndDoublesNothing(t *testing.T) {
	check(t, cutPowerEverywhere(simdisk.New))
}

func TestPowerCutAgainDuringRecovery(t *testing.T) {
	// One batch more shows whether what recovery decided was durable.
	recoverAndGoOn := func(r *rig) error {
		if err := r.open(); err != nil || r.settled == workload {
			return err
		}
		return r.deliver()
	}
	for name, crash := range map[string]func(*simdisk.Disk, uint64) *simdisk.Disk{
		"after a power cut": (*simdisk.Disk).PowerCut,
		"after a kill":      func(d *simdisk.Disk, _ uint64) *simdisk.Disk { return d.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, crashRig(nil).atEveryOperation(simdisk.New, runWorkload, func(r *rig, first *simdisk.Disk) error {
				ops := first.Ops()
				crashed := func() *simdisk.Disk {
					disk := simdisk.New()
					disk.HaltAt(ops)
					again := crashRig(nil).on(disk)
					_ = runWorkload(again) // it halts where the first run did
					return crash(disk, uint64(ops))
				}
				return r.atEveryOperation(crashed, recoverAndGoOn, func(r *rig, disk *simdisk.Disk) error {
					return survivesPowerCuts(r, disk, 2)
				})
			}))
		})
	}
}

func TestCrashTestNoticesAnIgnoredSync(t *testing.T) {
	for name, match := range map[string]func(string) bool{
		"of the file":        func(p string) bool { return strings.HasSuffix(p, archive.OpenSuffix) },
		"of its date folder": func(p string) bool { return strings.HasSuffix(p, "date=2026-12-25") },
	} {
		err := cutPowerEverywhere(func() *simdisk.Disk {
			disk := simdisk.New()
			disk.IgnoreSyncs(match)
			return disk
		})
		if err == nil {
			t.Errorf("nothing noticed the missing sync %s", name)
		}
	}
}

func TestFailedOperationIsAnOutageThatLosesNothing(t *testing.T) {
	for _, fault := range []simdisk.Fault{{}, {Short: true, Err: syscall.ENOSPC}, {Ops: simdisk.OpRead}} {
		for fault.Nth = 1; ; fault.Nth++ {
			disk := simdisk.New()
			disk.Inject(fault)
			r := crashRig(disk)
			err := runWorkload(r)
			if err == nil {
				break
			}
			if errors.Is(err, sinks.ErrUnrecognised) {
				t.Fatalf("%+v halted the sink: %v", fault, err)
			}
			if err := r.completes(disk); err != nil {
				t.Fatalf("%+v: %v", fault, err)
			}
		}
		if fault.Nth < 5 {
			t.Fatalf("%+v hardly struck", fault)
		}
	}
}

func TestCollectorMayTakeAFileWhoseSealingIsNotYetSaved(t *testing.T) {
	check(t, crashRig(nil).atEveryOperation(simdisk.New, runWorkload, func(r *rig, disk *simdisk.Disk) error {
		r = r.on(disk.Kill())
		r.collect(t, "/collected")
		_ = r.fs.Remove("/archive/queue=Q/date=2026-12-25") // if it is empty
		if err := runWorkload(r); err != nil {
			return err
		}
		r.collect(t, "/collected")
		r.settings.Dir = "/collected"
		return r.audit()
	}))
}

func TestTornBatchThatWasCutDoesNotComeBack(t *testing.T) {
	disk := simdisk.New()
	r := newRig(disk)
	check(t, r.open())
	r.play(t, "bs b")
	must(r.sink.Deliver(ctx, *r.doubt))
	torn := must(disk.Open(r.lastFile()))
	check(t, errors.Join(torn.Truncate(must(torn.Size())-1), torn.Sync()))

	check(t, r.open())
	r.begin() // with a new token, to which the torn batch would be a stranger's
	check(t, r.completes(disk.PowerCut(0)))
}

func TestMarkOutlastsAPowerCut(t *testing.T) {
	disk := simdisk.New()
	r := newRig(disk)
	check(t, r.backup().drain(2))
	restored := r.on(disk.PowerCut(0))
	restored.collect(t, "/collected")
	restored.mustHalt(t)
}
