package cli

import "testing"

func TestOnlyALargeHeapWithoutPointersGetsLessRoomForGarbage(t *testing.T) {
	const mebibyte = 1 << 20
	for _, test := range []struct {
		live, scanned uint64
		want          int
	}{{0, 0, 100}, {10, 2, 100}, {100, 2, 16}, {1000, 20, 12}, {1000, 1000, 100}} {
		if got := garbagePercent(test.live*mebibyte, test.scanned*mebibyte); got != test.want {
			t.Errorf("%d MiB live and %d scanned: got %d%%, want %d%%", test.live, test.scanned, got, test.want)
		}
	}
}
