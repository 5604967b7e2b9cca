package queue

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
)

const target = "TEST"

type rig struct {
	*testing.T
	dir     string
	manager *mqcore.Manager
	conn    *mqcore.Conn
}

func newRig(t *testing.T, attributes mqcore.Attributes) *rig {
	r := &rig{T: t, dir: t.TempDir()}
	r.start()
	t.Cleanup(func() { _ = r.manager.Close() })
	r.must(r.conn.Define(mqcore.LocalQueue, target, attributes, mqcore.DefineOptions{}))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() {
	log, err := journal.Open(r.dir, journal.Options{SegmentBytes: 256 << 10})
	r.must(err)
	r.manager, err = mqcore.OpenLog(log, mqcore.Options{Logger: slog.New(slog.DiscardHandler)})
	r.must(err)
	r.conn, err = r.manager.Connect(mqcore.Identity{Privileged: true})
	r.must(err)
}

func (r *rig) alter(kind mqcore.ObjectType, name, attribute, value string) {
	r.must(r.conn.Alter(kind, name, mqcore.Attributes{attribute: value}, mqcore.AlterOptions{}))
}

func (r *rig) open(settings Settings, inDoubt *sinks.Batch) (sinks.Sink, int) {
	settings.Name = target
	s, err := New(r.manager, settings)
	r.must(err)
	receipt, err := s.Open(r.Context(), sinks.Session{Name: "test", InDoubt: inDoubt})
	r.must(err)
	return s, receipt.Held
}

func (r *rig) browse() (records []*message.Record) {
	q, err := r.conn.Open(target, mqcore.OpenOptions{Browse: true})
	r.must(err)
	defer q.Close()
	for {
		record, err := q.Browse(r.Context(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			return records
		}
		r.must(err)
		records = append(records, record)
	}
}

func batchOf(persistence ...int32) sinks.Batch {
	batch := sinks.Batch{Token: "token"}
	for i, p := range persistence {
		m := message.NewText(fmt.Sprint(i))
		m.Persistence = p
		batch.Records = append(batch.Records, &message.Record{ID: fmt.Sprint("id", i), Message: *m})
	}
	return batch
}

// labelled notes each record's id in a property, as a put makes a new one, and
// can leave the target room for only part of a batch.
type labelled struct {
	sinks.Sink
	*rig
	failMidway *bool
}

func (l labelled) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	batch.Records = slices.Clone(batch.Records)
	for i, r := range batch.Records {
		marked := *r
		marked.Properties = []message.Property{{Name: "id", Value: r.ID}}
		batch.Records[i] = &marked
	}
	if *l.failMidway {
		*l.failMidway = false
		l.alter(mqcore.LocalQueue, target, "MAXDEPTH", fmt.Sprint(len(l.browse())+len(batch.Records)/2))
		defer l.alter(mqcore.LocalQueue, target, "MAXDEPTH", "5000")
	}
	return l.Sink.Deliver(ctx, batch)
}

// The suite keeps its queue manager to itself, so the target is on a second one.
func TestContract(t *testing.T) {
	sinktest.Run(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
		t.Parallel()
		r, failMidway := newRig(t, mqcore.Attributes{"MAXMSGL": "1000"}), false
		r.alter(mqcore.QMgr, "", "MAXUMSGS", "2")
		return sinktest.Destination{
			New: func() (sinks.Sink, error) {
				s, err := New(r.manager, Settings{Name: target})
				return labelled{s, r, &failMidway}, err
			},
			Read: func() ([]*message.Record, error) {
				records := r.browse()
				for _, record := range records {
					record.ID = record.Properties[0].Text()
				}
				return records, nil
			},
			Poison:     message.New(make([]byte, 1001)),
			FailMidway: func() { failMidway = true },
		}
	})
}

func TestARestartFindsHowMuchOfABatchWasPutThoughNonPersistentMembersAreGone(t *testing.T) {
	for room, want := range map[int]int{1: 0, 2: 1, 3: 1, 4: 2} {
		t.Run(fmt.Sprint(room), func(t *testing.T) {
			t.Parallel()
			r, batch := newRig(t, mqcore.Attributes{"MAXDEPTH": fmt.Sprint(room)}), batchOf(0, 1, 0, 1, 1)
			s, _ := r.open(Settings{}, nil)
			_, err := s.Deliver(t.Context(), batch)
			if _, rejected := errors.AsType[*sinks.Rejection](err); rejected || !errors.Is(err, message.ReasonQFull) {
				t.Fatalf("got %v, want an outage", err)
			}
			if _, held := r.open(Settings{}, &batch); held != room {
				t.Errorf("it holds %d before the restart, want %d", held, room)
			}
			r.must(r.manager.Close())
			r.start()
			batch.Records = slices.DeleteFunc(batch.Records, func(r *message.Record) bool { return r.Persistence == 0 })
			if _, held := r.open(Settings{}, &batch); held != want || len(r.browse()) != want {
				t.Errorf("it holds %d and the target has %d, want %d", held, len(r.browse()), want)
			}
		})
	}
}

func TestABatchPassesThroughATargetOfDepthOne(t *testing.T) {
	r, batch := newRig(t, mqcore.Attributes{"MAXDEPTH": "1"}), batchOf(1, 1, 1, 1, 1)
	q, err := r.conn.Open(target, mqcore.OpenOptions{Input: true})
	r.must(err)
	got := make(chan string)
	go func() {
		var bodies []byte
		for range batch.Records {
			if record, err := q.Get(t.Context(), mqcore.GetOptions{Wait: time.Minute}); err == nil {
				bodies = append(bodies, record.Body...)
			}
		}
		got <- string(bodies)
	}()
	for attempt := 0; len(batch.Records) > 0; attempt++ { // as the loop does, should the getter be slow
		batch.Token = fmt.Sprint(attempt)
		s, _ := r.open(Settings{}, nil)
		if _, err := s.Deliver(t.Context(), batch); err != nil && !errors.Is(err, message.ReasonQFull) {
			t.Fatal(err)
		}
		_, held := r.open(Settings{}, &batch)
		batch.Records = batch.Records[held:]
	}
	if bodies := <-got; bodies != "01234" {
		t.Errorf("got %q", bodies)
	}
}

func jmsRequest() *message.Record {
	folder := "<jms><Dst>queue:///ORDERS</Dst><Rto>queue:///CUSTOMER</Rto></jms>"
	folder += strings.Repeat(" ", -len(folder)&3)
	body := []byte("RFH ")
	for _, n := range []int{2, 40 + len(folder), message.EncodingLittleEndian, message.CCSIDUTF8} {
		body = binary.LittleEndian.AppendUint32(body, uint32(n))
	}
	body = append(body, "MQSTR   "...)
	for _, n := range []int{0, message.CCSIDUTF8, len(folder)} {
		body = binary.LittleEndian.AppendUint32(body, uint32(n))
	}
	m := message.NewText(string(body) + folder + "<jms><Rto>payload</Rto></jms>")
	m.Format, m.MsgType, m.Report = message.FormatRFH2, message.TypeRequest, message.ReportPAN
	m.ReplyToQ, m.ReplyToQMgr = "CUSTOMER", "QM2"
	m.MsgID, m.CorrelID, m.Priority, m.Persistence = message.ID{1}, message.ID{2}, 7, message.Persistent
	m.UserIdentifier, m.PutApplName, m.PutTime = "shop", "till", time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	m.Properties = []message.Property{{Name: "region", Value: "EU"}}
	return &message.Record{ID: "id", SourceQueue: "ORDERS", Message: *m}
}

func TestOnlyTheWaysToAnswerAreClearedAndOnlyByDefault(t *testing.T) {
	for _, keep := range []bool{false, true} {
		r, sent, want := newRig(t, nil), jmsRequest(), jmsRequest().Message
		s, _ := r.open(Settings{KeepReplyTo: keep}, nil)
		_, err := s.Deliver(t.Context(), sinks.Batch{Token: "token", Records: []*message.Record{sent}})
		r.must(err)
		if !keep {
			const element = "<Rto>queue:///CUSTOMER</Rto>"
			want.ReplyToQ, want.ReplyToQMgr, want.Report, want.MsgType = "", "QM1", 0, message.TypeDatagram
			want.Body = []byte(strings.Replace(string(want.Body), element, strings.Repeat(" ", len(element)), 1))
		}
		if got := r.browse()[0]; !reflect.DeepEqual(got.Message, want) || got.SourceQueue != target {
			t.Errorf("keepReplyTo %v: got %+v, want %+v", keep, got, want)
		}
		if !reflect.DeepEqual(sent, jmsRequest()) {
			t.Error("the batch was changed")
		}
	}
}

func TestAPositionOfFormat1IsReadAndALaterOneHalts(t *testing.T) {
	if held, err := heldOf(batchOf(1, 0, 1), []byte(`{"v":1,"token":"token","last":"id1","lastPersistent":"id0"}`)); held != 2 || err != nil {
		t.Errorf("got %d, %v", held, err)
	}
	if _, err := heldOf(batchOf(1), []byte(`{"v":2}`)); !errors.Is(err, sinks.ErrUnrecognised) {
		t.Errorf("got %v", err)
	}
}
