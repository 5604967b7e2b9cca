package jetstream

import (
	"errors"
	"testing"

	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
)

// single returns the disk of a single machine that has released some segments and was then killed.
func (r *rig) single() *simdisk.Disk {
	disk := simdisk.New()
	j := r.alone(disk)
	r.commit(j, 50)
	r.release(j)
	r.commit(j, 3)
	return disk.Kill()
}

func TestAFolderMovesOntoAClusterAndOffAndOnAgain(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	disk := r.single()
	var stale *simdisk.Disk
	for range 2 {
		o := r.options(disk, patient)
		must(t, errors.Join(Import(t.Context(), o), Import(t.Context(), o)))
		if stale != nil {
			r.join(stale, patient).halts("another of that name")
		}
		first := r.join(disk, patient).leads()
		r.commit(first.log, 10)
		first.stop()
		leader := r.join(simdisk.New(), patient).leads()
		r.commit(leader.log, 10)
		standby := r.join(simdisk.New(), patient).follows()

		must(t, Export(t.Context(), r.options(disk, eager)))
		leader.await("the leader to be fenced", leader.log.Lost())
		standby.halts("retired")
		leader.kill()
		stale = standby.stop()
		r.join(simdisk.New(), patient).halts("retired")
		wantErr(t, Export(t.Context(), o), nil, "nothing to export")

		j := r.alone(disk)
		r.commit(j, 10)
		must(t, j.Close())
	}
}

func TestImportRefusesAStreamInUseAndLeavesTheFolderToItsMachine(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	member := r.another(t, r.qmgr).history()
	disk := r.single()
	wantErr(t, Import(t.Context(), r.options(disk, patient)), ErrHalted, "holds a journal already")
	r.alone(disk)
	wantErr(t, Import(t.Context(), r.options(simdisk.New(), patient)), nil, "no journal to import")
	r.deleteStream()
	wantErr(t, Import(t.Context(), r.options(member, patient)), ErrHalted, "--nats-is-gone")
}

func TestAnInterruptedImportIsLedByNobodyAndCanBeFinished(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	r := shared.another(t, "half")
	disk := r.single()
	o := r.options(disk, patient)
	// The stream takes only the first segment, and the import gives up.
	r.create(func(c *js.StreamConfig) { c.MaxBytes = 3 * testSegmentBytes / 2 })
	for r.state().Msgs < 2 {
		wantErr(t, Import(t.Context(), r.options(disk, hasty)), nil, "")
	}
	_, err := Join(t.Context(), o)
	wantErr(t, err, nil, "unfinished")
	standby := r.join(simdisk.New(), eager)
	standby.reports("unfinished")
	_, err = r.admin.UpdateStream(t.Context(), r.config())
	must(t, err)
	rotten := clone(t, disk)
	must(t, rotten.FlipBit(segmentPath(r.kept[len(r.kept)-1].at.Segment()), 40, 0))
	wantErr(t, Import(t.Context(), r.options(rotten, patient)), journal.ErrDamaged, "")
	must(t, Import(t.Context(), o))
	r.commit(standby.leads().log, 3)
	standby.stop()
	r.join(disk, patient).leads()

	everyOperation(t, 1, func(haltAt int) bool {
		r := shared.another(t, haltAt)
		disk := r.single()
		disk.HaltAt(haltAt)
		err := Import(t.Context(), r.options(disk, patient))
		disk = disk.PowerCut(uint64(haltAt % 3))
		must(t, Import(t.Context(), r.options(disk, patient)))
		r.join(disk, patient).leads().stop()
		r.join(simdisk.New(), patient).leads().stop()
		return err != nil
	})
}

func TestDetachAfterAPowerCutKeepsAPrefixWithAllThatWasCheckpointed(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	n := shared.join(simdisk.New(), patient).leads()
	shared.commit(n.log, 20)
	must(t, n.view.openLog().checkpoint())
	shared.commit(n.log, 30)
	for seed := range uint64(20) {
		disk := n.disk.PowerCut(seed)
		must(t, Detach(t.Context(), Options{Dir: testDir, FS: disk}))
		disk = disk.PowerCut(0)
		j, err := journal.Open(journalDir(testDir), journal.Options{FS: disk})
		must(t, err)
		found, err := replay(j)
		must(t, errors.Join(err, j.Close()))
		r := shared.another(t, shared.qmgr)
		r.kept = shared.kept[:max(20, len(found))]
		r.alone(disk)
	}
}
