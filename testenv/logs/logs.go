// Package logs lets one test of a queue manager run over either log: the local
// journal, or the journal replicated through NATS, where each start after the
// first is a failover by another member.
package logs

import (
	"flag"
	"fmt"
	"log/slog"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv/nats"
	"mqbridge/testenv/relay"
)

var everything = flag.Bool("replicated", false, "run the tests over the replicated log, on three NATS servers")

// sliceName marks, in a test's name, that Slice is running it.
const sliceName = "/replicated/"

// A Site keeps one log across the lives of the queue managers that use it.
// Its methods belong to one goroutine.
type Site interface {
	// Open returns the log as the next queue manager finds it. The last one has been closed.
	Open() (journal.Log, error)
	// HaltAt ends the open log's machine before the nth step that it takes from now
	// towards storing something, counting from 1. Halted reports whether it got there.
	HaltAt(n int)
	Halted() bool
	// PowerCut ends the open log's machine, so that closing the log saves nothing.
	// Luck decides what its disk keeps of that which was not synced.
	PowerCut(luck uint64) error
	// Close ends whatever the site runs. The log has been closed.
	Close()
}

// Options describe a site.
type Options struct {
	// SegmentBytes is the journal's, or 0 for the default.
	SegmentBytes int64
	// Seed decides which kinds of member take over a replicated log.
	Seed uint64
	// Logger, if nil, discards.
	Logger *slog.Logger
}

// Replicated reports whether a test is to run over the replicated log: under
// -replicated, or within Slice.
func Replicated(t testing.TB) bool { return *everything || strings.Contains(t.Name(), sliceName) }

// InSlice reports whether Slice is running the test, which should then keep it short.
func InSlice(t testing.TB) bool { return Replicated(t) && !*everything }

// Slice runs tests again, over the replicated log on one NATS server.
func Slice(t *testing.T, tests ...func(*testing.T)) {
	if *everything {
		t.Skip("-replicated runs them all")
	}
	for _, test := range tests {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(sliceName[1:]+name[strings.LastIndex(name, ".Test")+len(".Test"):], test)
	}
}

// For returns what makes a test's sites. It starts NATS if they need it.
func For(t testing.TB) func(Options) Site {
	t.Helper()
	if !Replicated(t) {
		return func(o Options) Site { return Local(simdisk.New(), o) }
	}
	url, replicas := startNATS(t)
	addr := strings.TrimPrefix(url, "nats://")
	var sites atomic.Int64
	return func(o Options) Site {
		return &cluster{
			options: o, qmgr: fmt.Sprint("QM", sites.Add(1)), replicas: replicas,
			wires: [2]*relay.Relay{relay.To(t, addr), relay.To(t, addr)},
		}
	}
}

func startNATS(t testing.TB) (url string, replicas int) {
	t.Helper()
	if InSlice(t) {
		return nats.Start(t).URL, 1
	}
	// A member must not find a way around its wire.
	return nats.StartCluster(t, 3, func(o *server.Options) { o.Cluster.NoAdvertise = true }).Servers["n1"].URL, 3
}

// Local returns a site with the local journal on a disk. Its steps are the disk's operations.
func Local(disk *simdisk.Disk, o Options) Site { return &local{disk, o} }

type local struct {
	disk    *simdisk.Disk
	options Options
}

func (l *local) Open() (journal.Log, error) {
	return journal.Open("/data", journal.Options{FS: l.disk, SegmentBytes: l.options.SegmentBytes, Logger: l.options.Logger})
}

func (l *local) HaltAt(n int) { l.disk.HaltAt(n) }
func (l *local) Halted() bool { return l.disk.Halted() }
func (l *local) Close()       {}

func (l *local) PowerCut(luck uint64) error {
	l.disk = l.disk.PowerCut(luck)
	return nil
}
