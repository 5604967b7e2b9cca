package model

import (
	"fmt"
	"testing"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// unsynced is the real file system without its waits, which would hide any cost in CPU.
type unsynced struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func (unsynced) SyncDir(string) error { return nil }

func (unsyncedFile) Sync() error { return nil }

func (u unsynced) Create(name string) (vfs.File, error) { return withoutSync(u.FS.Create(name)) }

func (u unsynced) Open(name string) (vfs.File, error) { return withoutSync(u.FS.Open(name)) }

func withoutSync(f vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return unsyncedFile{f}, nil
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

// managerWith defines that many queues. Half are sources, each with a stream queue of its own.
func managerWith(b *testing.B, queues int) *mqcore.Conn {
	log, err := journal.Open(b.TempDir(), journal.Options{FS: unsynced{vfs.OS}})
	must(b, err)
	manager, err := mqcore.OpenLog(log, mqcore.Options{Logger: quiet})
	must(b, err)
	b.Cleanup(func() { must(b, manager.Close()) })
	conn, err := manager.Connect(mqcore.Identity{User: sender})
	must(b, err)
	for i := range queues / 2 {
		source, target := fmt.Sprint("ORDERS.", i), fmt.Sprint("COPIES.", i)
		must(b, conn.Define(mqcore.LocalQueue, target, attributes("MAXDEPTH=999999999"), mqcore.DefineOptions{}))
		settings := attributes("MAXDEPTH=999999999", "DEFPSIST=YES", "STRMQOS=MUSTDUP", "STREAMQ="+target)
		must(b, conn.Define(mqcore.LocalQueue, source, settings, mqcore.DefineOptions{}))
	}
	return conn
}

// BenchmarkPutAmongQueues times a persistent put and its copy, which must cost
// the same however many queues there are.
func BenchmarkPutAmongQueues(b *testing.B) {
	const source, target = "ORDERS.3", "COPIES.3"
	body := make([]byte, 256)
	for _, by := range []string{"name", "handle"} {
		for _, queues := range []int{10, 10_000} {
			b.Run(fmt.Sprintf("by=%s/queues=%d", by, queues), func(b *testing.B) {
				conn := managerWith(b, queues)
				put := func(msg *message.Message, o mqcore.PutOptions) error { return conn.Put(source, msg, o) }
				if by == "handle" {
					handle, err := conn.Open(source, mqcore.OpenOptions{Output: true})
					must(b, err)
					put = handle.Put
				}
				b.ReportAllocs()
				for b.Loop() {
					must(b, put(message.New(body), mqcore.PutOptions{}))
				}
				status, err := conn.QueueStatus(target)
				if must(b, err); status.Depth != b.N {
					b.Fatalf("%d puts made %d copies", b.N, status.Depth)
				}
			})
		}
	}
}
