package replay

import (
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

var longAgo = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

// payments returns records that differ only in their ids.
func payments(putTime time.Time, ids ...string) (records []*message.Record) {
	for _, id := range ids {
		r := &message.Record{ID: id, QMgr: "QM1", SourceQueue: "Q", Message: *message.NewText("pay")}
		r.MsgID, r.PutTime, r.Persistence = message.ID{1}, putTime, message.Persistent
		records = append(records, r)
	}
	return records
}

func yielding(records []*message.Record, last error) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}
}

func (f *far) replay(preview, records iter.Seq2[*message.Record, error]) (Totals, error) {
	conn, ledger := f.dial(f.Context())
	defer conn.Close()
	defer ledger.Close()
	return RunRemote(f.Context(), conn, records, RemoteOptions{Ledger: ledger, Preview: preview})
}

// replayHere replays to the server's own ledger, with a consumer that keeps up.
func (f *far) replayHere(records []*message.Record, batchSize int) (got []string) {
	ledger := NewLedger(f.manager, time.Now)
	defer ledger.EndRun("run")
	open := func(conn *mqcore.Conn, queue string) (*mqcore.Queue, error) {
		return conn.Open(queue, mqcore.OpenOptions{Output: true})
	}
	for batch := range slices.Chunk(records, batchSize) {
		_, err := ledger.Put(f.Context(), batch, apiclient.ReplayOptions{Run: "run"}, open)
		testenv.Require(f, err)
		got = append(got, f.take()...)
	}
	return got
}

func TestEqualRecordsAreAsManyMessagesAsOneSeriesHas(t *testing.T) {
	ways := map[string]func(*far, []*message.Record) []string{
		"in one batch":    func(f *far, records []*message.Record) []string { return f.replayHere(records, 10) },
		"in a batch each": func(f *far, records []*message.Record) []string { return f.replayHere(records, 1) },
		"remotely": func(f *far, records []*message.Record) []string {
			_, err := f.replay(yielding(records, nil), yielding(records, nil))
			testenv.Require(f, err)
			return f.take()
		},
	}
	for name, c := range map[string]struct {
		records      []*message.Record
		queued, want int
	}{
		"an archive and its import": {payments(longAgo, "aa-1", "dmp1-1"), 0, 1},
		"with the original queued":  {payments(longAgo, "aa-1", "dmp1-1"), 1, 1},
		"twins in both":             {payments(longAgo, "aa-1", "dmp1-1", "dmp1-2", "aa-2"), 0, 2},
		"twins, of which one waits": {payments(longAgo, "aa-1", "aa-2", "dmp1-1", "dmp1-2"), 1, 2},
		"put again after a restart": {payments(longAgo, "aa-1", "bb-7"), 0, 1},
		"two without a put time":    {payments(time.Time{}, "aa-1", "bb-7"), 0, 2},
		"those two, and an import":  {payments(time.Time{}, "aa-1", "bb-7", "dmp1-1", "dmp1-2"), 1, 2},
	} {
		for way, replay := range ways {
			t.Run(name+"/"+way, func(t *testing.T) {
				f := newFar(t)
				for _, r := range c.records[:c.queued] {
					original := r.Message
					testenv.Require(t, f.conn.Put("Q", &original, mqcore.PutOptions{KeepContext: true}))
				}
				if got := replay(f, c.records); len(got) != c.want {
					t.Errorf("the consumer got %d, want %d", len(got), c.want)
				}
			})
		}
	}
}

func TestWhatThePreviewMissedIsLeftForTheNextRun(t *testing.T) {
	for name, cause := range map[string]error{"a read that fails once": errors.New("timeout"), "an archive that is behind": nil} {
		t.Run(name, func(t *testing.T) {
			f := newFar(t)
			records := payments(longAgo, "aa-1", "aa-2")
			records[1].Body = []byte("missed")
			all := yielding(records, nil)
			first, err := f.replay(yielding(records[:1], cause), all)
			if err == nil || cause != nil && !errors.Is(err, cause) || first.Put != 1 || first.Skipped != 0 {
				t.Errorf("got %+v, %v", first, err)
			}
			_, err = f.replay(all, all)
			if got := f.take(); err != nil || !slices.Equal(got, []string{"pay", "missed"}) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}
