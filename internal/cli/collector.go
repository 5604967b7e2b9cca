package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector keeps a backlog from doubling in memory, unless GOGC is set. Go
// lets garbage grow as large as the live heap, since a collection usually costs
// in proportion to that. But a backlog holds no pointers, and costs next to nothing.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(garbagePercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))
	// This object is garbage at once, so the next collection brings us back.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// garbagePercent is the GOGC for a live heap, of which scanned bytes may hold pointers.
func garbagePercent(live, scanned uint64) int {
	const leastHeadroom = 16 << 20
	headroom := max(leastHeadroom, scanned, live/8)
	return int(100 * headroom / max(live, headroom))
}
