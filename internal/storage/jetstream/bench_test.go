package jetstream

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"mqbridge/internal/storage/journal"
	testnats "mqbridge/testenv/nats"
)

// BenchmarkCommit syncs 1 KiB records to three servers that sync every write.
func BenchmarkCommit(b *testing.B) {
	shared := newRig(b, testnats.StartProcesses(b, testnats.Options{}).URL, 3)
	for _, writers := range []int{1, 16, 64} {
		b.Run(fmt.Sprint("writers=", writers), func(b *testing.B) {
			r := shared.another(b, fmt.Sprint(writers, "_", b.N))
			log := r.joinWith(Options{URL: r.url, QMgr: r.qmgr, Dir: b.TempDir()}).leads().log
			record := make([]byte, 1024)
			var done atomic.Int64
			var group sync.WaitGroup
			b.SetBytes(int64(len(record)))
			b.ReportAllocs()
			b.ResetTimer()
			for range writers {
				group.Go(func() {
					for done.Add(1) <= int64(b.N) {
						admitErr := log.Admit(journal.Ordinary, len(record))
						at, err := log.Append(journal.Ordinary, record)
						if err := errors.Join(admitErr, err, log.Sync(at)); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			group.Wait()
			b.StopTimer()
			b.ReportMetric(float64(b.N)/float64(log.Usage().Syncs), "commits/append")
		})
	}
}
