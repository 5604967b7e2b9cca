package replay

import (
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// recentPutsKept is the least that recentPuts remembers, and about half the most.
const recentPutsKept = 20_000

type putKey struct {
	scope  string
	digest message.Digest
}

type puts map[putKey][]mqcore.Sighting

// recentPuts are a run's latest puts, which a consumer may have taken by now. An archive's
// series are merged by put time, so another's record of the same message follows closely.
type recentPuts struct {
	older, newer puts
	// count is the number in newer.
	count int
}

func (r *recentPuts) add(committed puts) {
	if r.newer == nil || r.count >= recentPutsKept {
		*r = recentPuts{older: r.newer, newer: puts{}}
	}
	for key, seen := range committed {
		r.newer[key] = append(r.newer[key], seen...)
		r.count += len(seen)
	}
}

func (r *recentPuts) find(key putKey) []mqcore.Sighting {
	return slices.Concat(r.older[key], r.newer[key])
}
