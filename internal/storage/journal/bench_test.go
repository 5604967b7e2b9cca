package journal

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

// BenchmarkCommit appends and syncs 1 KiB records, releasing segments as they fill.
func BenchmarkCommit(b *testing.B) {
	for _, writers := range []int{1, 16, 64} {
		b.Run(fmt.Sprintf("writers=%d", writers), func(b *testing.B) {
			j, _, err := replay(b.TempDir(), Options{})
			must(b, err)
			record := make([]byte, 1024)
			var started atomic.Int64
			var group sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range writers {
				group.Go(func() {
					for started.Add(1) <= int64(b.N) {
						e, err := add(j, Ordinary, record)
						if err == nil {
							err = j.Sync(e.at)
						}
						if err == nil && e.at.offset() == firstFrame {
							err = j.Release(e.at.Segment() - 1)
						}
						if err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			group.Wait()
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
			b.ReportMetric(float64(b.N)/float64(j.Usage().Syncs), "records/sync")
			must(b, j.Close())
		})
	}
}

// BenchmarkReplay opens, from the page cache, an empty folder and 256 MiB of 1 KiB records.
func BenchmarkReplay(b *testing.B) {
	b.Run("empty", func(b *testing.B) {
		for b.Loop() {
			replayAndClose(b, b.TempDir())
		}
	})
	b.Run("256MiB", func(b *testing.B) {
		dir, record := b.TempDir(), make([]byte, 1024)
		j, _, err := replay(dir, Options{})
		must(b, err)
		for range 256 << 10 {
			_, err := add(j, Ordinary, record)
			must(b, err)
		}
		must(b, j.Close())
		b.SetBytes(256 << 20)
		b.ReportAllocs()
		for b.Loop() {
			replayAndClose(b, dir)
		}
	})
}

func replayAndClose(b *testing.B, dir string) {
	j, err := Open(dir, Options{})
	must(b, err)
	must(b, j.Replay(func(Position, []byte) error { return nil }))
	must(b, j.Close())
}
