package mqcore_test

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

const workloadSteps = 130

// operationsIn runs a workload to its end and counts what it did to the disk.
func operationsIn(t *testing.T, seed uint64) int {
	disk := simdisk.New()
	w := newWorkload(t, disk, seed)
	w.must(w.run(workloadSteps))
	if use := w.m.Storage(); use.AppendedBytes < 2*use.DiskBytes {
		t.Fatalf("the workload is too small to test reclaiming: %+v", use)
	}
	return disk.Ops()
}

// atEveryPoint tries points from 1 to last on all cores, until one gives an error.
func atEveryPoint(t *testing.T, last, stride int, try func(t *testing.T, n int) error) error {
	// Each try recovers a store and drops it, so the heap is so small that at its
	// usual pace the collector would run all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(2000))
	workers, ctx := errgroup.WithContext(t.Context())
	cores := runtime.GOMAXPROCS(0)
	for core := range cores {
		workers.Go(func() (err error) {
			t.Run(fmt.Sprint("core", core), func(t *testing.T) {
				for n := 1 + core*stride; n <= last && err == nil && ctx.Err() == nil; n += cores * stride {
					err = try(t, n)
				}
			})
			return err
		})
	}
	return workers.Wait()
}

// cutPowerEverywhere returns a broken promise, or nil.
func cutPowerEverywhere(t *testing.T, seed uint64, prepare func(*simdisk.Disk)) error {
	operations, stride := operationsIn(t, seed), 1
	if testing.Short() {
		stride = 7
	}
	t.Logf("seed %d: cutting the power across %d operations", seed, operations)
	return atEveryPoint(t, operations, stride, func(t *testing.T, n int) error {
		disk := simdisk.New()
		prepare(disk)
		return cutPowerAt(t, disk, seed, n)
	})
}

// cutPowerAt cuts the power at one operation, and then at each of the recovery from that.
func cutPowerAt(t *testing.T, disk *simdisk.Disk, seed uint64, n int) error {
	disk.HaltAt(n)
	w := newWorkload(t, disk, seed)
	_ = w.run(workloadSteps) // It ends with the halt.
	for _, luck := range []uint64{0, uint64(n)} {
		if err := w.verify(disk.PowerCut(luck)); err != nil {
			return fmt.Errorf("seed %d, power cut at operation %d with luck %d: %w", seed, n, luck, err)
		}
	}
	for again := 1; ; again++ {
		recovering := disk.PowerCut(uint64(n))
		recovering.HaltAt(again)
		if f := onDisk(t, recovering); f.open() == nil {
			f.m.Reclaim()
			_ = f.m.Close()
		}
		if !recovering.Halted() {
			return nil
		}
		if err := w.verify(recovering.PowerCut(uint64(again))); err != nil {
			return fmt.Errorf("seed %d, power cut at operation %d, then at %d of recovery: %w", seed, n, again, err)
		}
	}
}

func TestAPowerCutAtAnyOperationLosesAndDoublesNothing(t *testing.T) {
	for seed := range uint64(2) {
		if err := cutPowerEverywhere(t, seed, func(*simdisk.Disk) {}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestThePowerCutTestNoticesMissingSyncs(t *testing.T) {
	for name, ignored := range map[string]func(string) bool{
		"of files":  func(path string) bool { return path != "/data" && path != "/" },
		"of folder": func(path string) bool { return path == "/data" },
	} {
		if cutPowerEverywhere(t, 0, func(disk *simdisk.Disk) { disk.IgnoreSyncs(ignored) }) == nil {
			t.Errorf("the syncs %s were ignored, and nothing was found wrong", name)
		}
	}
}

func TestAnIOErrorAtAnyOperationLosesAndDoublesNothing(t *testing.T) {
	err := atEveryPoint(t, operationsIn(t, 1), 3, func(t *testing.T, n int) error {
		for _, cause := range []error{syscall.EIO, syscall.ENOSPC} {
			disk := simdisk.New()
			disk.Inject(simdisk.Fault{Nth: n, Err: cause, Short: n%2 == 0})
			w := newWorkload(t, disk, 1)
			_ = w.run(workloadSteps)
			// The restart sees the cache, and what it finds there must be made durable.
			restarted := disk.Kill()
			if err := errors.Join(w.verify(restarted), w.verify(restarted.PowerCut(0))); err != nil {
				return fmt.Errorf("%w at operation %d: %w", cause, n, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func simulated(disk *simdisk.Disk) func(*fixture) {
	return func(f *fixture) { f.dir, f.logOptions.FS = "/data", disk }
}

func TestAFailedSyncIsAnUnknownOutcomeAndStopsTheManager(t *testing.T) {
	disk := simdisk.New()
	f := streaming(t, "", "", simulated(disk))
	disk.Inject(simdisk.Fault{Ops: simdisk.OpSync, Persistent: true})
	f.fails(f.tryPut("ORDERS", "a"), message.ReasonCallInterrupted)
	disk.Inject()
	<-f.m.Done()
	f.fails(f.tryPut("ORDERS", "b"), message.ReasonQMgrNotAvailable)
	f.fails(f.m.Ready(), message.ReasonQMgrNotAvailable)
}

func TestAFlippedBitStopsTheManagerAndItsRestart(t *testing.T) {
	disk := simdisk.New()
	f := streaming(t, "", "", simulated(disk))
	f.put("ORDERS", strings.Repeat("a", 30_000))
	f.put("ORDERS", "vouches for the first")
	files, err := disk.List(f.dir)
	f.must(err)
	var flipped string
	for _, file := range files {
		if strings.Contains(file.Name, "0001") {
			flipped = file.Name
			f.must(disk.FlipBit(f.dir+"/"+flipped, 30_000, 3))
		}
	}
	_, err = f.tryBrowse("ORDERS")
	f.fails(err, message.ReasonQMgrNotAvailable, flipped)
	_ = f.m.Close()
	if err := f.open(); !errors.Is(err, journal.ErrDamaged) || !strings.Contains(err.Error(), "offset") {
		t.Errorf("the restart gave %v", err)
	}
}

func TestAFullDiskRefusesPutsWhileGetsAndSinksFreeIt(t *testing.T) {
	disk := simdisk.New()
	disk.SetCapacity(2 << 20)
	f := streaming(t, "MAXDEPTH=999999 STRMQOS=MUSTDUP", "MAXDEPTH=999999", simulated(disk))
	f.define("OLD", "")
	f.put("OLD", "pins nothing")
	f.claim("sink", "COPY")
	body := strings.Repeat("a", 1000)
	for range 3 {
		stored := 0
		for ; f.tryPut("ORDERS", body) == nil; stored++ {
		}
		if stored < 1000 {
			t.Fatalf("only %d messages fitted", stored)
		}
		f.restart()
		f.fails(f.tryPut("ORDERS", strings.Repeat(body, 500)), message.ReasonQSpaceNotAvailable)
		claim := f.claim("sink", "COPY")
		for range stored {
			f.get("ORDERS", mqcore.GetOptions{})
			f.takes(claim, 1, body)
			f.settle(claim, 1)
		}
		f.eventually("space is back", func() bool { return f.m.Ready() == nil && f.m.Storage().DiskBytes < 1<<20 })
	}
	f.holds("OLD", "pins nothing")
}

func TestGetsAndSinksOnAFullDiskWaitForReclaiming(t *testing.T) {
	for name, o := range map[string]mqcore.GetOptions{"outside syncpoint": {}, "under syncpoint": {Syncpoint: true}} {
		t.Run(name, func(t *testing.T) {
			disk := simdisk.New()
			disk.SetCapacity(2 << 20)
			f := streaming(t, "MAXDEPTH=999999 STRMQOS=MUSTDUP", "MAXDEPTH=999999", simulated(disk), func(f *fixture) { f.options.ReclaimByHand() })
			claim := f.claim("sink", "COPY")
			stored := 0
			for f.tryPut("ORDERS", "a") == nil {
				stored++
			}
			f.m.ReclaimOnlyWhenAwaited()
			for range stored {
				f.get("ORDERS", o)
				f.takes(claim, 1, "a")
				f.settle(claim, 1)
			}
			f.holds("ORDERS")
			f.holds("COPY")
		})
	}
}

// Copying such messages forward writes far more for their entries than for their contents.
func TestADiskFullOfShortPublicationsCanBeEmptied(t *testing.T) {
	disk := simdisk.New()
	disk.SetCapacity(2 << 20)
	f := newFixture(t, simulated(disk), func(f *fixture) { f.options.ReclaimByHand() })
	f.defineObject(mqcore.Topic, "T", "TOPICSTR=t")
	f.defineObject(mqcore.AliasQueue, "WAY", "TARGET=T TARGTYPE=TOPIC DEFPSIST=YES")
	queues := []string{"A", "B", "C", "D", "E", "F"}
	for _, name := range queues {
		f.define(name, "MAXDEPTH=999999")
		f.defineObject(mqcore.Subscription, name, "TOPICSTR=t DEST="+name)
	}
	stored := 0
	for f.tryPut("WAY", "a") == nil {
		stored++
	}
	f.m.ReclaimOnlyWhenAwaited()
	for _, name := range queues {
		for range stored {
			f.get(name, mqcore.GetOptions{})
		}
	}
	f.holds("F")
}

// Reclaiming here runs by itself, among open units of work, readers and a sink.
func TestReclaimingBesideBusyConnectionsLosesNothing(t *testing.T) {
	f := streaming(t, "MAXDEPTH=999999 STRMQOS=MUSTDUP", "MAXDEPTH=999999", func(f *fixture) {
		f.logOptions.SegmentBytes = 16 << 10
		f.site = logs.For(t)(logs.Options{SegmentBytes: f.logOptions.SegmentBytes})
	})
	f.define("OLD", "")
	big := strings.Repeat("spans segments ", 3000)
	f.put("OLD", "got and backed out")
	f.put("OLD", big)
	f.put("OLD", "non-persistent", nonPersistent)
	f.get("OLD", mqcore.GetOptions{Syncpoint: true})
	slow := f.connect()
	f.must(slow.Put("OLD", message.NewText("committed late"), syncpoint))

	const writers, each = 4, 500
	claim, sink := f.claim("sink", "COPY"), f.connect()
	var workers sync.WaitGroup
	check := func(err error) bool {
		if err != nil {
			t.Error(err)
		}
		return err == nil
	}
	for writer := range writers {
		handle, err := f.connect().Open("ORDERS", mqcore.OpenOptions{Input: true, Output: true})
		f.must(err)
		workers.Go(func() {
			for i := 0; i < each && check(handle.Put(message.NewText(fmt.Sprintf("%d %d %500s", writer, i, "")), mqcore.PutOptions{})); i++ {
				_, err := handle.Get(t.Context(), mqcore.GetOptions{})
				check(err)
			}
		})
	}
	var next [writers]int
	for drained := 0; drained < writers*each; {
		records, err := claim.Take(t.Context(), 50, 1<<20)
		f.must(err)
		for _, record := range records {
			var writer, i int
			_, _ = fmt.Sscan(string(record.Body), &writer, &i)
			equal(t, "the writer's next copy", i, next[writer])
			next[writer]++
		}
		claim.Settle(sink, len(records))
		f.must(sink.Commit())
		drained += len(records)
	}
	workers.Wait()
	f.eventually("the journal has shrunk", func() bool { return f.m.Storage().DiskBytes < 20*f.logOptions.SegmentBytes })
	f.must(f.conn.Backout())
	f.must(slow.Commit())
	f.holds("OLD", "got and backed out", big, "non-persistent", "committed late")

	f.must(f.site.PowerCut(1))
	_ = f.m.Close()
	f.must(f.open())
	f.holds("OLD", "got and backed out", big, "committed late")
	f.holds("ORDERS")
	f.holds("COPY")
}

func TestCommitsThatFreeNothingCannotUseUpTheReserve(t *testing.T) {
	disk := simdisk.New()
	disk.SetCapacity(4 << 20)
	f := streaming(t, "MAXDEPTH=999999 STRMQOS=MUSTDUP", "MAXDEPTH=999999", simulated(disk),
		func(f *fixture) { f.logOptions.SegmentBytes = 16 << 10 })
	f.define("DEAD", "")
	claim, stored := f.claim("sink", "COPY"), 0
	for ; f.tryPut("ORDERS", strings.Repeat("a", 300)) == nil; stored++ {
	}
	patiently := func(call func() error) {
		t.Helper()
		f.eventually("the reserve is back", func() bool {
			err := call()
			if !errors.Is(err, message.ReasonQSpaceNotAvailable) {
				f.must(err)
			}
			return err == nil
		})
	}
	attempt := func(settled int, deadLetter bool) {
		_, err := claim.Take(ended(), 500, 1<<20)
		f.must(err)
		patiently(func() error { claim.Hold(f.conn); return f.conn.Commit() })
		patiently(func() error {
			if claim.Settle(f.conn, settled); deadLetter {
				if err := f.conn.Put("DEAD", message.NewText("rejected"), syncpoint); err != nil {
					return errors.Join(err, f.conn.Backout())
				}
			}
			return f.conn.Commit()
		})
	}
	for range 200 {
		attempt(0, false)
	}
	for range stored {
		patiently(func() error { _, err := f.tryGet("ORDERS", mqcore.GetOptions{}); return err })
	}
	attempt(1, true)
	for claim.Status().Backlog > 0 {
		attempt(500, false)
	}
	patiently(f.m.Ready)
	f.holds("DEAD", "rejected")
}
