package jetstream

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
)

// refill makes the stream anew from its own messages, as edit changes them.
func (r *rig) refill(edit func([]*js.RawStreamMsg) []*js.RawStreamMsg) {
	r.t.Helper()
	messages, err := testnats.Messages(r.t.Context(), r.admin, StreamName(r.qmgr))
	must(r.t, err)
	r.deleteStream()
	r.create(func(c *js.StreamConfig) { c.FirstSeq = messages[0].Sequence })
	for _, m := range edit(messages) {
		_, err := r.admin.Publish(r.t.Context(), m.Subject, m.Data)
		must(r.t, err)
	}
}

func (r *rig) dropLast(n int) {
	r.refill(func(m []*js.RawStreamMsg) []*js.RawStreamMsg { return m[:len(m)-n] })
}

func TestAStreamThatIsNotTheFoldersHaltsTheMemberAndLeavesTheFolderAlone(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for name, c := range map[string]struct {
		harm func(*rig)
		want string
	}{
		"deleted":    {(*rig).deleteStream, "does not exist"},
		"made empty": {func(r *rig) { r.deleteStream(); r.create(func(*js.StreamConfig) {}) }, "it ends at message 0"},
		"made anew":  {func(r *rig) { r.deleteStream(); r.another(r.t, r.qmgr).history() }, "another of that name"},
		"purged":     {func(r *rig) { must(r.t, r.stream().Purge(r.t.Context())) }, "purged"},
		"part purged": {func(r *rig) {
			must(r.t, r.stream().Purge(r.t.Context(), js.WithPurgeSequence(r.state().FirstSeq+1)))
		}, "purged"},
		"shortened": {func(r *rig) { r.dropLast(3) }, "this data folder has had message"},
		"forked": {func(r *rig) {
			r.dropLast(3)
			fork := r.another(r.t, r.qmgr)
			n := fork.join(simdisk.New(), eager)
			<-n.done
			_, err := replay(n.log)
			must(r.t, err)
			fork.commit(n.log, 5)
			n.stop()
		}, "does not follow"},
		"published to": {func(r *rig) {
			_, err := r.admin.Publish(r.t.Context(), "mqbridge."+escape(r.qmgr)+".log.1", []byte("hello"))
			must(r.t, err)
		}, "not an intact journal record"},
		"holed": {func(r *rig) {
			r.refill(slices.Clone)
			must(r.t, r.stream().DeleteMsg(r.t.Context(), r.state().LastSeq-3))
		}, "deleted from within"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := shared.another(t, name)
			disk := r.history()
			before := contents(t, disk)
			c.harm(r)
			n := r.join(disk, hasty)
			n.halts(c.want)
			wantUntouched(t, n.stop(), before)

			// The documented way back.
			_ = r.admin.DeleteStream(t.Context(), StreamName(r.qmgr))
			must(t, errors.Join(Detach(t.Context(), r.options(disk, patient)), Import(t.Context(), r.options(disk, patient))))
			r.join(simdisk.New(), patient).leads()
		})
	}
}

func TestNoFolderIsBuiltOrRebuiltFromAStreamThatIsNotWhole(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for want, harm := range map[string]func(*rig){
		"purged": func(r *rig) { must(r.t, r.stream().Purge(r.t.Context(), js.WithPurgeSequence(r.state().FirstSeq+1))) },
		"not an intact": func(r *rig) {
			r.refill(func(m []*js.RawStreamMsg) []*js.RawStreamMsg { m[5].Data[headerBytes-1] ^= 1; return m })
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := shared.another(t, want)
			damaged := r.history()
			must(t, damaged.FlipBit(segmentPath(r.kept[0].at.Segment()), 100, 3))
			before := contents(t, damaged)
			harm(r)
			r.join(damaged, eager).halts(want)
			wantUntouched(t, damaged, before)
			r.join(simdisk.New(), eager).halts(want)
		})
	}
}

func TestAStreamThatLostRecordsAfterTheCheckpointIsNoticedToo(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	n := r.join(simdisk.New(), patient).leads()
	r.commit(n.log, 6)
	disk := n.kill()
	r.dropLast(3)
	n = r.join(disk, hasty)
	n.halts("lacks the last records")
	n.stop()

	r.kept = nil
	rival := r.join(simdisk.New(), eager)
	rival.await("a failover", rival.done)
	_, err := replay(rival.log)
	must(t, err)
	rival.stop()
	r.join(disk, eager).halts("gone on without them")
}

func TestALeaderStopsWhenItsStreamIsDeletedOrPurged(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for want, harm := range map[string]func(*rig){
		"does not exist": (*rig).deleteStream,
		"purged":         func(r *rig) { must(r.t, r.stream().Purge(r.t.Context())) },
	} {
		r := shared.another(t, want)
		n := r.join(simdisk.New(), eager).leads()
		harm(r)
		n.await("the log to be lost", n.log.Lost())
		wantErr(t, n.log.Confirm(), journal.ErrFailed, want)
	}
}

func TestSettingsThatWouldLoseRecordsAreRefused(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for want, change := range map[string]func(*js.StreamConfig){
		"max_age":              func(c *js.StreamConfig) { c.MaxAge = time.Hour },
		"discard must":         func(c *js.StreamConfig) { c.MaxBytes, c.Discard = 1<<20, js.DiscardOld },
		"max_msgs must":        func(c *js.StreamConfig) { c.MaxMsgs = 1000 },
		"max_msgs_per_subject": func(c *js.StreamConfig) { c.MaxMsgsPerSubject = 1000 },
		"retention":            func(c *js.StreamConfig) { c.Retention = js.WorkQueuePolicy },
		"retention must":       func(c *js.StreamConfig) { c.Retention = js.InterestPolicy },
		"allow_rollup_hdrs":    func(c *js.StreamConfig) { c.AllowRollup = true },
		"max_msg_size":         func(c *js.StreamConfig) { c.MaxMsgSize = 64 << 10 },
		"deny_purge":           func(c *js.StreamConfig) { c.DenyPurge = true },
		"subjects":             func(c *js.StreamConfig) { c.Subjects = []string{"other"} },
	} {
		r := shared.another(t, want)
		r.create(change)
		r.join(simdisk.New(), patient).halts(want)
	}

	leader := shared.join(simdisk.New(), patient).leads()
	standby := shared.join(simdisk.New(), patient).follows()
	c := shared.stream().CachedInfo().Config
	c.MaxAge = time.Hour
	_, err := shared.admin.UpdateStream(t.Context(), c)
	must(t, err)
	leader.reports("max_age")
	leader.stop()
	standby.halts("max_age")

	small := newRig(t, testnats.Start(t, func(o *server.Options) { o.MaxPayload = 256 << 10 }).URL, 1)
	small.join(simdisk.New(), patient).halts("max_payload")
	small.qmgr, small.replicas = "QM2", 3
	_, err = Init(t.Context(), small.options(simdisk.New(), patient))
	wantErr(t, err, ErrHalted, "BRIDGE_NATS_REPLICAS=1")
}

func wantWarnings(t *testing.T, n *node, want ...string) {
	t.Helper()
	if got := n.Status().Warnings; !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got warnings %q, want %q", got, want)
	}
}

func TestWeakSettingsAreWarnedOf(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	r.create(func(c *js.StreamConfig) { c.Storage = js.MemoryStorage })
	wantWarnings(t, r.join(simdisk.New(), patient).leads(), "in memory", "fewer than 3", "sync_interval cannot be checked")
	r = r.another(t, "QM2")
	r.create(func(c *js.StreamConfig) { c.PersistMode = js.AsyncPersistMode })
	wantWarnings(t, r.join(simdisk.New(), patient).leads(), "fewer than 3", "persist_mode", "sync_interval")
}

func configured(t *testing.T, text string) *testnats.Server {
	return testnats.Start(t, func(o *server.Options) { must(t, o.ProcessConfigString(text)) })
}

func withLogin(url, login string) string { return strings.Replace(url, "//", "//"+login+"@", 1) }

func TestSyncIntervalIsCheckedWhereTheAccountMayAsk(t *testing.T) {
	t.Parallel()
	for interval, want := range map[string][]string{"always": {"fewer than 3"}, "2m": {"fewer than 3", "does not have `sync_interval: always`"}} {
		s := configured(t, `jetstream { sync_interval: "`+interval+`" }
			system_account: SYS
			accounts {
				SYS { exports: [{ service: "$SYS.REQ.SERVER.PING.VARZ", response_type: stream }] }
				APP { jetstream: enabled, users: [{ user: u, password: p }], imports: [{ service: { account: SYS, subject: "$SYS.REQ.SERVER.PING.VARZ" } }] }
			}`)
		wantWarnings(t, newRig(t, withLogin(s.URL, "u:p"), 1).join(simdisk.New(), unhurried).leads(), want...)
	}
}

func TestAWrongLoginAndAMissingPermissionAreNamedAndNoSecretIs(t *testing.T) {
	t.Parallel()
	s := configured(t, `authorization { users: [
		{ user: admin, password: hunter2 }
		{ user: mute, password: hunter2, permissions: { publish: { deny: "mqbridge.*.log.*" } } }
		{ user: least, password: hunter2, permissions: { subscribe: ["_INBOX.>", "mqbridge.QM1.members"], publish: [
			"mqbridge.QM1.>", "$JS.API.INFO", "$JS.API.STREAM.*.MQBRIDGE_QM1", "$JS.API.STREAM.MSG.GET.MQBRIDGE_QM1",
			"$JS.API.CONSUMER.CREATE.MQBRIDGE_QM1.*", "$JS.API.CONSUMER.MSG.NEXT.MQBRIDGE_QM1.*"] } }
	] }`)
	r := newRig(t, withLogin(s.URL, "admin:hunter2"), 1)
	var said bytes.Buffer
	options := func(login string) Options {
		o := r.options(simdisk.New(), patient)
		o.URL, o.Logger, o.Timing.Resend = withLogin(s.URL, login), slog.New(slog.NewTextHandler(&said, nil)), 300*time.Millisecond
		return o
	}
	for login, want := range map[string]string{"admin:hunter2x": "check the login", "admin:hunter2%": "percent-encode", "admin:1/hunter2": "percent-encode"} {
		refusal := r.isRefused(options(login), want)
		fmt.Fprint(&said, refusal)
	}
	r.initOnce(options("least:hunter2"))
	mute := r.joinWith(options("mute:hunter2"))
	mute.reports(`Publish to "mqbridge.QM1.log.1"`)
	status := mute.Status()
	mute.stop()

	least := r.joinWith(options("least:hunter2")).leads()
	r.commit(least.log, 40)
	r.release(least.log)
	r.awaitTrim(1)
	least.stop()
	least = r.joinWith(options("least:hunter2")).leads()
	must(t, least.conn.denied())
	least.stop()

	s.Stop()
	late := r.joinWith(options("admin:hunter2x"))
	late.reports("no connection")
	s.Restart()
	late.reports("check the login")
	late.stop()
	if all := fmt.Sprint(said.String(), status, late.Status()); strings.Contains(all, "hunter2") {
		t.Errorf("the password is in %s", all)
	}
}

func TestAMemberThatJoinsWhileNATSIsDownLeadsOnceItIsUp(t *testing.T) {
	t.Parallel()
	s := testnats.Start(t)
	r := newRig(t, s.URL, 1)
	disk := r.history()
	s.Stop()
	n := r.join(disk, patient)
	n.reports("no connection")
	s.Restart()
	r.commit(n.leads().log, 3)
}

func TestAByteLimitIsAFullDisk(t *testing.T) {
	t.Parallel()
	const limit = 20 * testSegmentBytes
	ofStream := onServer(t)
	ofStream.create(func(c *js.StreamConfig) { c.MaxBytes = limit })
	s := configured(t, fmt.Sprintf(`accounts { APP { jetstream: { max_file: %d }, users: [{ user: u, password: p }] } }`, limit))
	for _, r := range []*rig{ofStream, newRig(t, withLogin(s.URL, "u:p"), 1)} {
		n := r.join(simdisk.New(), unhurried).leads()
		for range 2 {
			var err error
			for err == nil {
				_, err = r.tryCommit(n.log, journal.Ordinary)
			}
			wantErr(t, err, journal.ErrFull, "")
			if used := r.state().Bytes; used < limit/2 || !n.log.Usage().Full {
				t.Fatalf("refused at %d bytes, with %+v", used, n.log.Usage())
			}
			for range 10 {
				_, err = r.tryCommit(n.log, journal.Essential)
				must(t, err)
			}
			n.stop()
			n = r.join(simdisk.New(), unhurried).leads()
			wantErr(t, n.log.Admit(journal.Ordinary, 100), journal.ErrFull, "")
			r.release(n.log)
			testenv.Eventually(t, "room", func() error { return n.log.Admit(journal.Ordinary, 100) })
		}
	}
}

func TestEveryNameHasAStreamOfItsOwn(t *testing.T) {
	t.Parallel()
	shared, seen := onServer(t), map[string]string{}
	for _, name := range []string{"QM1", "qm1", "Qm1", "QM.1", "QM/1", "QM%1", "QM_1", "QM%2E1", "QM_2E1", strings.Repeat("a", maxNameBytes)} {
		folded := strings.ToLower(StreamName(name))
		if other, taken := seen[folded]; taken {
			t.Errorf("%s and %s share a stream", name, other)
		}
		seen[folded] = name
		r := shared.another(t, name)
		r.commit(r.join(simdisk.New(), patient).leads().log, 1)
	}
}

func TestATakeOverOfAStreamThatIsHalfFullDoesNotCallItFull(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	r.create(func(c *js.StreamConfig) { c.MaxBytes = 40 * testSegmentBytes })
	n := r.join(simdisk.New(), unhurried).leads()
	for r.state().Bytes < 25*testSegmentBytes {
		r.commit(n.log, 5)
	}
	if use := r.join(n.stop(), unhurried).leads().log.Usage(); use.Full {
		t.Errorf("with %d bytes in the stream, the usage is %+v", r.state().Bytes, use)
	}
}
