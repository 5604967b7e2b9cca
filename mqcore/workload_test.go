package mqcore_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// contents is the persistent state that the workload acts on. ORDERS streams
// MUSTDUP to COPY, which a sink drains.
type contents struct {
	Orders, Copies, Old []string
	Key                 string
}

// workload makes one commit a step. Whenever it stops, the store must hold
// either what was acknowledged or that and the whole commit under way.
type workload struct {
	*fixture
	random                 *rand.Rand
	acknowledged, possible contents
	puts                   int
}

func onDisk(t testing.TB, disk *simdisk.Disk) *fixture {
	f := &fixture{TB: t, dir: "/data", logOptions: journal.Options{FS: disk, SegmentBytes: 4 << 10, Logger: quiet}}
	f.options = mqcore.Options{Logger: quiet, Now: f.now}
	f.options.ReclaimByHand()
	return f
}

func newWorkload(t testing.TB, disk *simdisk.Disk, seed uint64) *workload {
	return &workload{fixture: onDisk(t, disk), random: rand.New(rand.NewPCG(seed, 0))}
}

func (w *workload) run(steps int) error {
	if err := w.open(); err != nil {
		return err
	}
	defer w.m.Close()
	for _, queue := range [][2]string{{"OLD", ""}, {"COPY", ""}, {"ORDERS", "STREAMQ=COPY STRMQOS=MUSTDUP"}} {
		if err := w.tryDefine(queue[0], queue[1]); err != nil {
			return err
		}
	}
	claim, err := w.m.Claim("sink", "COPY")
	if err != nil {
		return err
	}
	w.possible.Old = []string{"pins nothing"}
	if err := w.tryPut("OLD", "pins nothing"); err != nil {
		return err
	}
	for range steps {
		w.acknowledged = w.possible
		if err := w.step(claim); err != nil {
			return err
		}
	}
	w.acknowledged = w.possible
	return nil
}

func (w *workload) step(claim *mqcore.Claim) error {
	switch choice := w.random.IntN(10); {
	case choice < 2:
		return w.putOrder(&w.possible, mqcore.PutOptions{})
	case choice < 3:
		w.m.Reclaim()
		return w.tryPut("OLD", "non-persistent", nonPersistent)
	case choice < 5:
		records, _ := claim.Take(ended(), 12, 1<<20)
		claim.Hold(w.conn)
		if err := w.conn.Commit(); err != nil {
			return err
		}
		w.m.Reclaim()
		claim.Settle(w.conn, len(records))
		w.possible.Copies = w.possible.Copies[len(records):]
		return w.conn.Commit()
	}
	return w.unitOfWork()
}

func (w *workload) putOrder(into *contents, o mqcore.PutOptions) error {
	w.puts++
	body := fmt.Sprint(w.puts, strings.Repeat(".", w.random.IntN(900)))
	into.Orders, into.Copies = append(slices.Clip(into.Orders), body), append(slices.Clip(into.Copies), body)
	return w.conn.Put("ORDERS", message.NewText(body), o)
}

func (w *workload) unitOfWork() error {
	after := w.possible
	for range min(w.random.IntN(6), len(after.Orders)) {
		record, err := w.tryGet("ORDERS", mqcore.GetOptions{Syncpoint: true})
		if err != nil {
			return err
		}
		equal(w, "the message got", string(record.Body), after.Orders[0])
		after.Orders = after.Orders[1:]
	}
	for range w.random.IntN(4) {
		if err := w.putOrder(&after, syncpoint); err != nil {
			return err
		}
	}
	// Some values make the commit longer than one record.
	after.Key = fmt.Sprint(w.puts, strings.Repeat("k", w.random.IntN(700)))
	w.must(w.conn.SetKey("app", "progress", []byte(after.Key)))
	w.m.Reclaim()
	if w.random.IntN(5) == 0 {
		return w.conn.Backout()
	}
	w.possible = after
	return w.conn.Commit()
}

// verify recovers a disk, and returns how it breaks the workload's promise.
func (w *workload) verify(disk *simdisk.Disk) error {
	f := onDisk(w.TB, disk)
	if err := f.open(); err != nil {
		return fmt.Errorf("recovery: %w", err)
	}
	defer f.m.Close()
	var found contents
	for name, into := range map[string]*[]string{"ORDERS": &found.Orders, "COPY": &found.Copies, "OLD": &found.Old} {
		records, err := f.tryBrowse(name)
		if err != nil && !errors.Is(err, message.ReasonUnknownObjectName) {
			return err
		}
		*into = bodies(records)
	}
	key, _ := f.m.Key("app", "progress")
	found.Key = string(key)
	if !found.equals(w.acknowledged) && !found.equals(w.possible) {
		return fmt.Errorf("found %.6q\nacknowledged %.6q\nunder way %.6q", found, w.acknowledged, w.possible)
	}
	return nil
}

func (c contents) equals(other contents) bool {
	return slices.Equal(c.Orders, other.Orders) && slices.Equal(c.Copies, other.Copies) &&
		slices.Equal(c.Old, other.Old) && c.Key == other.Key
}
