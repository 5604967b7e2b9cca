package model

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	usualSeeds  = 30
	sliceSeeds  = 6
	stepsPerRun = 400
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random runs")
	seeds     = flag.Uint64("seeds", usualSeeds, "how many random runs to make")
)

// mustShow is what the runs have to reach for their agreement to mean anything.
func mustShow() []string {
	notes := []string{
		"define", "alter", "delete", "clear", "subscribe", "open", "close", "put", "publish", "get",
		"commit", "backout", "wait", "restart", "cut", "reclaiming", "a call in doubt",
		"a rule refuses define", "a rule refuses alter", "a rule refuses subscribe", "a rule refuses open",
		"copy by QLOCAL", "copy by QALIAS", "copy by QREMOTE", "copy to a topic", "copy to another queue manager",
		"dynamic source", "publication", "a get of the unit's own put", "reason 2024", "reason 2048",
	}
	for rule := range reasonOfRule {
		notes = append(notes, fmt.Sprint("rule ", rule))
	}
	for _, reason := range []int{2053, 2051, 2030, 2085, 2082, 2550} {
		notes = append(notes, fmt.Sprint("MUSTDUP ", reason), fmt.Sprint("BESTEF ", reason))
	}
	return notes
}

func TestOverTheReplicatedLog(t *testing.T) {
	logs.Slice(t, TestRandomUseAgreesWithTheModelAndBreaksNoRule)
}

func TestRandomUseAgreesWithTheModelAndBreaksNoRule(t *testing.T) {
	newSite, shown, runs := logs.For(t), map[string]int{}, *seeds
	if logs.InSlice(t) {
		runs = min(runs, sliceSeeds)
	}
	if testing.Short() {
		runs = min(runs, 4)
	}
	for seed := *firstSeed; seed < *firstSeed+runs; seed++ {
		if err := play(t, newSite(logs.Options{SegmentBytes: segmentBytes, Seed: seed}), seed, plant{}, shown); err != nil {
			t.Fatalf("%v\nrepeat it with: go test ./mqcore/model -run RandomUse -seed %d -seeds 1 -replicated=%t", err, seed, logs.Replicated(t))
		}
	}
	for _, note := range slices.Sorted(maps.Keys(shown)) {
		t.Logf("%6d %s", shown[note], note)
	}
	for _, note := range mustShow() {
		if shown[note] == 0 && runs >= usualSeeds {
			t.Errorf("no run reached %q", note)
		}
	}
}

func TestTheRandomRunsNoticeAPlantedFault(t *testing.T) {
	for name, c := range map[string]struct {
		plant
		complaint string
	}{
		"no copy under syncpoint": {plant{put: func(_ *message.Message, o *mqcore.PutOptions) { o.NoStream = o.Syncpoint }}, "want"},
		"a changed CorrelId":      {plant{put: func(m *message.Message, _ *mqcore.PutOptions) { m.CorrelID[23]++ }}, "not as it was sent"},
		"a commit nobody made":    {plant{after: func(s *system) { _ = s.conns[0].Commit() }}, "holds"},
		"syncs that do nothing":   {plant{disk: func(d *simdisk.Disk) { d.IgnoreSyncs(func(string) bool { return true }) }}, "want"},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			for seed := uint64(1); err == nil && seed <= usualSeeds; seed++ {
				disk := simdisk.New()
				if c.disk != nil {
					c.disk(disk)
				}
				err = play(t, logs.Local(disk, logs.Options{SegmentBytes: segmentBytes}), seed, c.plant, map[string]int{})
			}
			if _, complaint, _ := strings.Cut(fmt.Sprint(err), ", step "); !strings.Contains(complaint, c.complaint) {
				t.Fatalf("got %v, want a complaint with %q", err, c.complaint)
			}
		})
	}
}
