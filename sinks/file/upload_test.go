package file

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"mqbridge/internal/archive"
	"mqbridge/internal/archive/s3"
	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/sinks"
	"mqbridge/testenv"
	seaweed "mqbridge/testenv/s3"
)

// uploadRig is a rig that uploads to a real server, through a proxy that can fail.
type uploadRig struct {
	*rig
	server *seaweed.Server
	prefix string
	// fault, if set, handles each request, and may pass it on to the server.
	fault *atomic.Pointer[fault]
}

type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

func refuse(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusForbidden)
}

func (u uploadRig) inject(f fault) { u.fault.Store(&f) }
func (u uploadRig) mend()          { u.fault.Store(nil) }

func newUploadRig(t *testing.T, server *seaweed.Server, fsys vfs.FS, prefix string) uploadRig {
	u := uploadRig{newRig(fsys), server, prefix, new(atomic.Pointer[fault])}
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(server.Endpoint)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := u.fault.Load(); f != nil {
			(*f)(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	t.Cleanup(u.close)
	u.settings.MaxSize = 1
	u.settings.Upload = Upload{
		URL: "s3://" + seaweed.Bucket + "/" + prefix, Endpoint: proxy.URL, Region: "us-east-1",
		AccessKeyID: seaweed.AccessKeyID, SecretAccessKey: seaweed.SecretAccessKey,
	}
	return u
}

// expectUploaded checks that the bucket verifies, and holds the records from first to the last settled.
func (u uploadRig) expectUploaded(t *testing.T, first int) {
	t.Helper()
	direct := u.settings.Upload
	direct.Endpoint = u.server.Endpoint
	bucket := must(s3.Open(direct))
	defer bucket.Close()
	folder := archive.InBucket(ctx, bucket)
	check(t, verify(folder))
	var got, want []string
	for record, err := range archive.Select(ctx, folder, archive.Selection{}, archive.Observer{}) {
		check(t, err)
		got = append(got, record.ID)
	}
	for n := first; n < u.settled; n++ {
		want = append(want, strconv.Itoa(n))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the bucket holds %v, want %v", got, want)
	}
}

func (u uploadRig) maintainUntil(t *testing.T, what string, done func() bool) {
	testenv.Eventually(t, what, func() error {
		next := must(u.sink.Maintain(ctx, u.now))
		if done() {
			return nil
		}
		if next.IsZero() {
			t.Fatal("the sink has work to do, and asks for no call")
		}
		u.now = next
		return errors.New("not yet")
	})
}

func TestUploads(t *testing.T) {
	server := seaweed.Start(t)
	for name, test := range map[string]func(*testing.T, uploadRig){
		"an outage is shown, and stops neither archiving nor later uploads": testOutage,
		"a silent server holds up no batch and no stop":                     testSilentServer,
		"a disk that filled in an outage empties itself":                    testFullDisk,
		"each lost reply is harmless":                                       testLostReplies,
		"a power cut at any operation loses and doubles nothing":            testPowerCuts,
		"another object under the name halts the sink and is kept":          testTakenName,
		"a restored machine halts":                                          testRestoredMachine,
		"a new target starts at the oldest file that is left":               testNewTarget,
		"files in an earlier dir are still uploaded":                        testEarlierDir,
		"a file that has gone is never taken for uploaded":                  testVanishedFile,
		"a leader settles only what the bucket holds":                       testDirectOutage,
		"a deposed leader's late request is harmless":                       testLateRequests,
		"a spool on the imported machine waits for it to lead":              testSpoolElsewhere,
		"a server that ignores conditions is named":                         testIgnoredConditions,
		"a series goes on when it joins a cluster and leaves it":            testJoinAndLeave,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newUploadRig(t, server, simdisk.New(), strings.ReplaceAll(name, " ", "-")))
		})
	}
}

func testOutage(t *testing.T, u uploadRig) {
	u.settings.Retention.MaxSize = 1
	u.inject(refuse)
	check(t, u.open())
	u.play(t, "bs bs bs")
	u.maintainUntil(t, "a warning", func() bool { return strings.Contains(u.sink.Warning(), "not yet uploaded") })
	if err := u.sink.Finish(ctx); err == nil || errors.Is(err, sinks.ErrUnrecognised) {
		t.Fatalf("Finish gave %v", err)
	}
	expect(t, u.fs, "/archive", 0, 1, 2, 3, 4, 5)

	u.mend()
	u.maintainUntil(t, "an empty folder", func() bool { return len(u.files()) == 0 && u.sink.Warning() == "" })
	u.expectUploaded(t, 0)
	check(t, verify(archive.Dir(u.fs, "/archive")))
}

func testSilentServer(t *testing.T, u uploadRig) {
	u.inject(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	check(t, u.open())
	u.play(t, "bs bs bs")
	brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	if err := u.sink.Finish(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Finish gave %v", err)
	}
	u.close()
	u.mend()
	check(t, u.drain(8))
	u.expectUploaded(t, 0)
}

// smallDisk is full while it holds three sealed files.
type smallDisk struct{ vfs.FS }

func (d smallDisk) FreeSpace(dir string) (int64, error) {
	files, err := sealedFiles(d.FS, dir, "Q", "one")
	return int64(3 - len(files)), err
}

func testFullDisk(t *testing.T, u uploadRig) {
	u.fs, u.settings.Retention.MaxSize = smallDisk{u.fs}, 1
	u.inject(refuse)
	if err := u.drain(10); err == nil || !strings.Contains(err.Error(), "minFree") || !strings.Contains(err.Error(), "not yet uploaded") {
		t.Fatalf("got %v", err)
	}
	u.mend()
	check(t, u.drain(10))
	u.expectUploaded(t, 0)
}

func testLostReplies(t *testing.T, base uploadRig) {
	for lost := int32(1); ; lost++ {
		u := newUploadRig(t, base.server, simdisk.New(), fmt.Sprint(base.prefix, "/", lost))
		var writes atomic.Int32
		u.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodGet || r.Method == http.MethodHead || writes.Add(1) != lost {
				server.ServeHTTP(w, r)
				return
			}
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		})
		if err := u.drain(4); err != nil {
			check(t, u.drain(4))
		}
		u.expectUploaded(t, 0)
		if writes.Load() < lost {
			return
		}
	}
}

func testPowerCuts(t *testing.T, base uploadRig) {
	for step := 1; ; step++ {
		disk := simdisk.New()
		u := newUploadRig(t, base.server, disk, fmt.Sprint(base.prefix, "/", step))
		u.settings.Retention.MaxSize = 1
		disk.HaltAt(step)
		err := u.drain(4)
		cut := disk.Halted()
		if !cut {
			check(t, err)
		}
		u.rig = u.on(disk.PowerCut(uint64(step)))
		check(t, u.drain(4))
		u.expectUploaded(t, 0)
		expect(t, u.fs, "/archive")
		check(t, verify(archive.Dir(u.fs, "/archive")))
		if !cut {
			return
		}
	}
}

func testTakenName(t *testing.T, u uploadRig) {
	u.inject(refuse)
	if err := u.drain(2); err == nil {
		t.Fatal("the upload was not refused")
	}
	key := path.Join(u.prefix, u.files()[0].Path)
	must(u.server.Client.PutObject(ctx, seaweed.Bucket, key, strings.NewReader("other"), 5, minio.PutObjectOptions{}))
	// The first look misses it, as when it is written just afterwards.
	var looked atomic.Bool
	u.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodHead && !looked.Swap(true) {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		server.ServeHTTP(w, r)
	})
	for range 2 {
		if err := u.drain(2); !errors.Is(err, sinks.ErrUnrecognised) {
			t.Fatalf("got %v", err)
		}
	}
	if size := must(u.server.Client.StatObject(ctx, seaweed.Bucket, key, minio.StatObjectOptions{})).Size; size != 5 {
		t.Fatalf("the object was replaced by one of %d bytes", size)
	}
}

func testRestoredMachine(t *testing.T, u uploadRig) {
	restored := u.backup()
	check(t, u.drain(4))
	restored.fs, restored.now = simdisk.New(), epoch.Add(day)
	if err := restored.drain(2); !errors.Is(err, sinks.ErrUnrecognised) {
		t.Fatalf("got %v", err)
	}
	u.expectUploaded(t, 0)
}

func testNewTarget(t *testing.T, u uploadRig) {
	target := u.settings.Upload
	u.settings.Upload, u.settings.Retention.MaxAge = Upload{}, Age(36*time.Hour)
	u.sealDaily(t, 4)
	u.settings.Upload = target
	check(t, u.drain(10))
	u.expectUploaded(t, 4)

	u.settings.Upload.URL += "-2"
	check(t, u.drain(10))
	u.expectUploaded(t, 4)
}

func testEarlierDir(t *testing.T, u uploadRig) {
	u.inject(refuse)
	for _, dir := range []string{"/archive", "/other"} {
		u.settings.Dir = dir
		if err := u.drain(u.settled + 2); err == nil {
			t.Fatal("the upload was not refused")
		}
	}
	u.mend()
	check(t, u.drain(6))
	u.expectUploaded(t, 0)
}

func testVanishedFile(t *testing.T, u uploadRig) {
	u.inject(refuse)
	if err := u.drain(2); err == nil {
		t.Fatal("the upload was not refused")
	}
	u.mend()
	name := u.lastFile()
	check(t, u.fs.Rename(name, "/archive/aside"))
	if err := u.drain(4); err == nil || !strings.Contains(err.Error(), "one-0000000001 is no longer in /archive") {
		t.Fatalf("got %v", err)
	}
	check(t, u.fs.Rename("/archive/aside", name))
	check(t, u.drain(4))
	u.expectUploaded(t, 0)
}
