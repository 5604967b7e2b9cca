package store

import (
	"math"
	"reflect"
	"testing"
	"time"

	"mqbridge/mqcore/message"
)

func fullMessage() *message.Message {
	return &message.Message{
		Descriptor: message.Descriptor{
			Report: 1, MsgType: 2, Feedback: 3, Encoding: 4, CCSID: 5, Format: "F", Priority: 6, Persistence: 1,
			MsgID: message.ID{1}, CorrelID: message.ID{23: 2}, ReplyToQ: "Q", ReplyToQMgr: "M",
			UserIdentifier: "U", AccountingToken: [32]byte{5: 3}, ApplIdentityData: "I",
			PutApplType: -1, PutApplName: "N", PutTime: time.Date(1969, 1, 2, 3, 4, 5, 60e6, time.UTC), ApplOriginData: "O",
			GroupID: message.ID{4}, MsgSeqNumber: 7, Offset: 8, MsgFlags: 9, OriginalLength: -1,
		},
		Properties: []message.Property{
			{Name: "a"}, {Name: "b", Value: true}, {Name: "c", Value: int8(-1)}, {Name: "d", Value: int16(-300)},
			{Name: "e", Value: int32(math.MinInt32)}, {Name: "f", Value: int64(math.MaxInt64)}, {Name: "g", Value: float32(1.5)},
			{Name: "h", Value: -2.25}, {Name: "i", Value: "é"}, {Name: "j", Value: []byte{0, 255}},
		},
		Body: []byte("body"),
	}
}

func TestContentKeepsEveryField(t *testing.T) {
	for replayOf, want := range map[string]*message.Message{"": fullMessage(), "run-7": fullMessage(), "run-8": {Body: []byte{}}} {
		data := append(AppendHeader(nil, Origin{Run{9}, 300, replayOf}, &want.Descriptor, want.Properties), want.Body...)
		got := &message.Message{}
		origin, err := ReadContent(data, got)
		if err != nil || origin != (Origin{Run{9}, 300, replayOf}) || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, origin %v, error %v\nwant %+v", got, origin, err, want)
		}
		if putTime := ReadPutTime(data); !putTime.Equal(want.PutTime) {
			t.Errorf("put time %v, want %v", putTime, want.PutTime)
		}
	}
}

func FuzzRecordsNeverPanic(f *testing.F) {
	m := fullMessage()
	f.Add(AppendHeader(nil, Origin{}, &m.Descriptor, m.Properties))
	s := New()
	entry := Entry{Place: NewPlace(4, s.NextSeq()), Content: s.Contents.Add(Extent{At: 1 << 32, Size: 9}), Persistent: true}
	ref := Ref{1, entry.Place, true}
	commit, _ := s.AppendCommit([]byte{kindCommit, 0}, &Commit{
		Clears: []QueueID{3}, Removals: []Ref{ref}, Backouts: []Backout{{ref, 2}},
		Adds: []Add{{1, entry}, {2, entry}}, Keys: []KeyChange{{Space: "s", Name: "n", Value: []byte("v")}},
	})
	f.Add(commit)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ReadContent(data, &message.Message{})
		replayer := Replayer{State: New()}
		if replayer.Apply(1<<32, data) != nil {
			return
		}
		// Replaying a commit twice is what a crash during reclaiming leads to.
		if err := replayer.Apply(1<<32, data); err != nil {
			t.Errorf("the second replay failed: %v", err)
		}
	})
}
