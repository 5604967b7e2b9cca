package drain

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"mqbridge/mqcore/message"
)

type preparing struct {
	memory
	prepared atomic.Int64
}

func (s *preparing) Prepare(records []*message.Record) { s.prepared.Add(int64(len(records))) }

func TestOnlyASinkWithoutAFilterSeesMessagesAhead(t *testing.T) {
	for selector, want := range map[string]int64{"": 4, "wanted": 0} {
		t.Run(selector, func(t *testing.T) {
			r, sink := newRig(t), &preparing{}
			all := []string{"a", "b", "c", "d", "e", "f"}
			r.putTagged(all...)
			var err error
			r.set, err = Start(r.m, []Spec{filtered(sink, selector)}, Options{BatchMessages: 2})
			r.must(err)
			r.eventually("the backlog to drain", func() bool { return r.status().Backlog == 0 })
			r.must(r.set.Stop(context.Background()))
			if got := sink.seen().bodies; !slices.Equal(got, all) || sink.prepared.Load() != want {
				t.Errorf("delivered %q and prepared %d, want %q and %d", got, sink.prepared.Load(), all, want)
			}
		})
	}
}
