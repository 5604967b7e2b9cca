package file

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

func realRig(dir string) *rig {
	r := newRig(vfs.OS)
	r.settings.Dir = dir
	return r
}

func TestFileIsSealedWhenItIsDue(t *testing.T) {
	midnight := time.Date(2026, 12, 26, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct{ start, due, now time.Time }{
		"by age":              {epoch, epoch.Add(5 * time.Minute), epoch.Add(5 * time.Minute)},
		"at midnight":         {midnight.Add(-time.Minute), midnight, midnight},
		"the clock goes back": {epoch, epoch.Add(5 * time.Minute), epoch.Add(-time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(simdisk.New())
			r.now = c.start
			check(t, r.open())
			check(t, r.deliver())
			check(t, r.open()) // the age outlasts a restart
			if next := must(r.sink.Maintain(ctx, c.due.Add(-time.Second))); !next.Equal(c.due) || r.files()[0].Sealed {
				t.Fatalf("due at %v, with files %v", next, r.files())
			}
			if next := must(r.sink.Maintain(ctx, c.now)); !next.IsZero() {
				t.Fatalf("still due at %v", next)
			}
			check(t, r.audit())
		})
	}
}

func TestFileIsSealedOnceItReachesMaxSize(t *testing.T) {
	r := crashRig(simdisk.New())
	check(t, r.drain(10))
	var counts []int64
	for _, f := range r.files() {
		counts = append(counts, must(archive.ReadSeal(archive.Dir(r.fs, "/archive"), f)).Count)
	}
	if fmt.Sprint(counts) != "[4 4 2]" {
		t.Fatalf("files of %v records", counts)
	}
}

func TestIdleSinkWritesNoFile(t *testing.T) {
	r := newRig(simdisk.New())
	check(t, r.drain(0))
	if files := snapshot(r.fs, "/archive"); len(files) != 0 {
		t.Fatalf("found %v", files)
	}
}

func TestSinkPausesAtTheFloorAndResumes(t *testing.T) {
	disk := simdisk.New()
	disk.SetCapacity(1<<20 + 2000)
	r := newRig(disk)
	r.settings.MinFree = 1 << 20
	for range 2 {
		err := r.drain(10)
		if err == nil || errors.Is(err, sinks.ErrUnrecognised) || !strings.Contains(err.Error(), "minFree (1MiB)") || r.settled != 4 {
			t.Fatalf("settled %d, then %v", r.settled, err)
		}
	}
	disk.SetCapacity(2 << 20)
	check(t, r.drain(10))
	check(t, r.audit())
}

func TestBridgesWithIdenticalSettingsShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var group errgroup.Group
	for _, identity := range []string{"one", "two", "three"} {
		r := realRig(dir)
		r.identity, r.settings.MaxSize = identity, 2500
		group.Go(func() error { return errors.Join(r.drain(6), r.drain(10)) })
	}
	check(t, group.Wait())
	got := must(archived(vfs.OS, dir))
	for i := range 30 {
		if len(got) != 30 || got[i] != i%10 {
			t.Fatalf("the archive holds %v", got)
		}
	}
}

func TestStandardToolsReadSealedFiles(t *testing.T) {
	for _, tool := range []string{"zstdcat", "jq", "sha256sum"} {
		if _, err := exec.LookPath(tool); err != nil {
			if os.Getenv("TESTENV_REQUIRE") == "1" {
				t.Fatal(err)
			}
			t.Skip(err)
		}
	}
	r := realRig(t.TempDir())
	r.settings.MaxSize = 2500
	check(t, r.drain(6))
	shell := func(script string) string {
		cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-ec", script, "bash", r.lastFile())
		cmd.Dir = r.settings.Dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		return string(out)
	}
	if sealed, actual := shell(`tail -c 512 "$1" | jq -r .sha256`), shell(`head -c $(($(wc -c <"$1") - 528)) "$1" | sha256sum`); sealed[:64] != actual[:64] {
		t.Errorf("the seal says %s of a file whose hash is %s", sealed, actual)
	}

	check(t, r.open())
	defer r.close()
	check(t, r.deliver()) // an open file, outside the glob
	var want strings.Builder
	for n := range 6 {
		fmt.Fprintf(&want, "%048x %048x\n", n, 0xff)
	}
	if got := shell(`zstdcat */*/*.jsonl.zst | jq -r '.headers | .MsgId + " " + .CorrelId'`); got != want.String() {
		t.Errorf("got\n%swant\n%s", got, &want)
	}
}

func BenchmarkDeliver1KiB(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	batch := sinks.Batch{Token: "token"}
	for n := range 1000 {
		var body []byte
		for len(body) < 1024 {
			body = fmt.Appendf(body, `{"sku":"A%06d","quantity":%d,"price":%.2f},`, random.IntN(1e6), random.IntN(20), random.Float64()*100)
		}
		r := record(n)
		r.Body, r.Format, r.CCSID = body[:1024], message.FormatString, message.CCSIDUTF8
		batch.Records = append(batch.Records, r)
	}
	r := realRig(b.TempDir())
	check(b, r.open())
	defer r.close()
	b.SetBytes(1000 * 1024)
	b.ReportAllocs()
	for b.Loop() {
		must(r.sink.Deliver(ctx, batch))
	}
	b.ReportMetric(float64(1000*b.N)/b.Elapsed().Seconds(), "msgs/s")
}
