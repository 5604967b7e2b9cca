package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
)

const workloadSteps = 100

func countOps(t *testing.T, seed uint64) int {
	t.Helper()
	disk := simdisk.New()
	must(t, new(model).run(disk, seed, workloadSteps))
	return disk.Ops()
}

// unexplained returns an error that an injected fault is no excuse for.
func unexplained(err error) error {
	if errors.Is(err, errBrokenPromise) || errors.Is(err, ErrDamaged) {
		return err
	}
	return nil
}

// cutEverywhere halts a workload at each of its operations in turn, and checks what is left.
func cutEverywhere(seed uint64, prepare func(*simdisk.Disk), check func(model, *simdisk.Disk, uint64) error) error {
	for n := 1; ; n++ {
		disk, m := simdisk.New(), model{}
		prepare(disk)
		disk.HaltAt(n)
		err := m.run(disk, seed, workloadSteps)
		if !disk.Halted() {
			return err
		}
		if err = unexplained(err); err == nil {
			err = check(m, disk, uint64(n))
		}
		if err != nil {
			return fmt.Errorf("workload %d, halted at operation %d: %w", seed, n, err)
		}
	}
}

func asItIs(*simdisk.Disk) {}

func verifyImages(m model, disk *simdisk.Disk, n uint64) error {
	for _, image := range []uint64{0, n, n + 1000, n + 2000} {
		if err := m.verify(disk.PowerCut(image)); err != nil {
			return fmt.Errorf("image %d: %w", image, err)
		}
	}
	return nil
}

func TestPowerCutAtEveryOperationLosesNothingSynced(t *testing.T) {
	for seed := range uint64(3) {
		must(t, cutEverywhere(seed, asItIs, verifyImages))
	}
}

func TestPowerCutAtEveryOperationOfRecoveryLosesNothingSynced(t *testing.T) {
	must(t, cutEverywhere(7, asItIs, func(m model, disk *simdisk.Disk, n uint64) error {
		for again := 1; ; again++ {
			image, m := disk.PowerCut(n), m
			image.HaltAt(again)
			err := m.run(image, 0, 0)
			if !image.Halted() {
				return err
			}
			if err = unexplained(err); err == nil {
				err = m.run(image.PowerCut(n+uint64(again)), 0, 0)
			}
			if err != nil {
				return fmt.Errorf("and at %d of recovery: %w", again, err)
			}
		}
	}))
}

// verifyAfterKill recovers from the cache, and cuts the power as soon as the
// records have been shown.
func verifyAfterKill(m model, disk *simdisk.Disk, n uint64) error {
	next := disk.Kill()
	j, err := m.open(next)
	if err != nil {
		return err
	}
	images := []*simdisk.Disk{next.PowerCut(0), next.PowerCut(n)}
	_ = j.Close()
	return errors.Join(m.verify(images[0]), m.verify(images[1]))
}

func TestRecordsRecoveredFromTheCacheSurviveALaterPowerCut(t *testing.T) {
	must(t, cutEverywhere(11, asItIs, verifyAfterKill))
}

func TestCrashTestsNoticeAMissingSync(t *testing.T) {
	for _, suffix := range []string{segmentSuffix, manifestName, testDir} {
		ignore := func(d *simdisk.Disk) {
			d.IgnoreSyncs(func(path string) bool { return strings.HasSuffix(path, suffix) })
		}
		if unexplained(cutEverywhere(1, ignore, verifyImages)) == nil {
			t.Errorf("syncs of %s were ignored, and nothing noticed", suffix)
		}
	}
}

func TestAFaultAtAnyOperationLosesNothingSynced(t *testing.T) {
	const seed = 5
	for name, fault := range map[string]simdisk.Fault{
		"EIO once":        {},
		"EIO for ever":    {Persistent: true},
		"short write":     {Short: true},
		"ENOSPC once":     {Err: syscall.ENOSPC, Short: true},
		"ENOSPC for ever": {Err: syscall.ENOSPC, Persistent: true},
		"read error":      {Ops: simdisk.OpRead},
	} {
		t.Run(name, func(t *testing.T) {
			for n := range countOps(t, seed) {
				disk, m := simdisk.New(), model{}
				fault.Nth = n + 1
				disk.Inject(fault)
				err := unexplained(m.run(disk, seed, workloadSteps))
				if open := disk.OpenFiles(); open != 0 {
					t.Fatalf("operation %d: %d files were left open", fault.Nth, open)
				}
				err = errors.Join(err, m.verify(disk.PowerCut(uint64(n))), verifyAfterKill(m, disk, uint64(n)))
				if err != nil {
					t.Fatalf("operation %d: %v", fault.Nth, err)
				}
			}
		})
	}
}

func TestManyCrashesAndFaultsInARow(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 2))
		disk, m := simdisk.New(), model{}
		for life := range 60 {
			disk.HaltAt(1 + r.IntN(40))
			if r.IntN(3) == 0 {
				disk.Inject(simdisk.Fault{Nth: 1 + r.IntN(30), Short: true})
			}
			// Few workloads, so that a life often repeats the very bytes that the last one lost.
			if err := unexplained(m.run(disk, r.Uint64N(2), workloadSteps)); err != nil {
				t.Fatalf("seed %d, life %d: %v", seed, life, err)
			}
			if r.IntN(3) == 0 {
				disk = disk.Kill()
			} else {
				disk = disk.PowerCut(r.Uint64())
			}
		}
		if err := m.verify(disk); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestAFailedSyncIsNeverRetried(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	safe := commit(t, j, 1, 100)[0]
	doubtful, err := add(j, Ordinary, []byte("doubtful"))
	must(t, err)

	disk.Inject(simdisk.Fault{Ops: simdisk.OpSync})
	err = j.Sync(doubtful.at)
	wantErr(t, err, ErrFailed)
	wantErr(t, err, syscall.EIO)

	ops := disk.Ops()
	must(t, j.Sync(safe.at))
	wantErr(t, j.Sync(doubtful.at), ErrFailed)
	wantErr(t, j.Admit(Essential, 1), ErrFailed)
	_, err = j.Append(Essential, nil)
	wantErr(t, err, ErrFailed)
	wantErr(t, j.Release(0), ErrFailed)
	wantErr(t, j.Close(), ErrFailed)
	if disk.Ops() != ops {
		t.Errorf("a failed journal made %d more changes to the disk", disk.Ops()-ops)
	}
}

func TestTheManifestSurvivesTwoInterruptedUpdatesInARow(t *testing.T) {
	const opsToUpdate, images = 8, 12 // recovery begins with an update
	disk, m := simdisk.New(), model{}
	must(t, m.run(disk, 1, 5))
	interrupt := func(d *simdisk.Disk, n int) *simdisk.Disk {
		d.HaltAt(n + 1)
		_, _, err := replay(testDir, small(d))
		wantErr(t, err, simdisk.ErrHalted)
		return d
	}
	for first := range opsToUpdate {
		for second := range opsToUpdate {
			for seed := range uint64(images) {
				between := interrupt(disk.PowerCut(0), first)
				for _, next := range []*simdisk.Disk{between.PowerCut(seed), between.Kill()} {
					interrupt(next, second)
					for last := range uint64(images) {
						j, err := Open(testDir, small(next.PowerCut(last+seed*images)))
						must(t, err)
						must(t, j.Close())
					}
				}
			}
		}
	}
}
