package file

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/sinks"
)

// moved returns the next leader, on a machine with an empty disk.
func (u uploadRig) moved() uploadRig {
	u.rig = u.succeed()
	u.fs = simdisk.New()
	return u
}

func testDirectOutage(t *testing.T, u uploadRig) {
	u.replicated = true
	check(t, u.open())
	check(t, u.deliver())
	u.inject(refuse)
	if err := u.deliver(); err == nil || errors.Is(err, sinks.ErrUnrecognised) || u.settled != 2 {
		t.Fatalf("in an outage %d are settled, and Deliver gave %v", u.settled, err)
	}
	u.mend()
	next := u.moved()
	check(t, next.drain(6))
	next.expectUploaded(t, 0)
	if warning := next.sink.Warning(); warning != "" {
		t.Errorf("it warns: %s", warning)
	}
}

// testLateRequests holds each request of a delivery on the way to the server, and lets it
// through after the new leader has opened, or after it has delivered. Each round adds to one series.
func testLateRequests(t *testing.T, u uploadRig) {
	u.replicated = true
	for _, early := range []bool{true, false} {
		for hold := int32(1); ; hold++ {
			old := u
			check(t, old.open())
			old.begin()
			var requests atomic.Int32
			held, release, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
			u.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if requests.Add(1) == hold {
					r.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(r.Body))))
					close(held)
					<-release
				}
				server.ServeHTTP(w, r)
			})
			// This orders the old leader's write to the journal before the new leader's read of it.
			save := old.sink.session.Save
			saved := make(chan struct{}, 1)
			old.sink.session.Save = func(state []byte) error { defer func() { saved <- struct{}{} }(); return save(state) }
			go func() { done <- old.send() }()
			<-saved
			select {
			case err := <-done:
				check(t, err)
				u.mend()
				hold = -1
			case <-held:
			}
			if hold < 0 {
				break
			}
			u = old.moved()
			check(t, u.open())
			if !early {
				check(t, u.deliver())
			}
			close(release)
			if err := <-done; err == nil {
				t.Fatal("a deposed leader settled a batch")
			}
			old.close()
			check(t, u.deliver())
			u.close()
			u.mend()
		}
	}
	u.expectUploaded(t, 0)
}

func testIgnoredConditions(t *testing.T, u uploadRig) {
	u.replicated = true
	u.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodPut {
			server.ServeHTTP(w, r)
		}
	})
	check(t, u.open())
	if warning := u.sink.Warning(); !strings.Contains(warning, "ignores If-None-Match") {
		t.Errorf("the warning is %q", warning)
	}
}

func testJoinAndLeave(t *testing.T, u uploadRig) {
	u.settings.MaxSize = 0
	check(t, u.open())
	check(t, u.deliver()) // It stays in an open file.
	u.close()
	u.replicated = true
	check(t, u.drain(6))
	u.expectUploaded(t, 0)

	check(t, u.open())
	u.begin()
	must(u.sink.Deliver(ctx, *u.doubt))
	u.replicated, u.fs = false, simdisk.New()
	check(t, u.drain(12))
	u.expectUploaded(t, 0)
	expect(t, u.fs, "/archive", 8, 9, 10, 11)
	check(t, verify(archive.Dir(u.fs, "/archive")))
}

func testSpoolElsewhere(t *testing.T, u uploadRig) {
	u.settings.MaxSize = 0
	check(t, u.open())
	check(t, u.deliver()) // It stays in an open file.
	u.close()
	next := u.moved()
	if err := next.open(); err == nil || errors.Is(err, sinks.ErrUnrecognised) || !strings.Contains(err.Error(), "let that one lead") {
		t.Fatalf("without the spool, Open gave %v", err)
	}
	next.close()
	next.fs = u.fs
	check(t, next.drain(6))
	next.expectUploaded(t, 0)
}
