package history

import (
	"maps"
	"slices"
	"testing"
)

func found(key Key) Message {
	return Message{Body: key.Body(), MsgID: key.MsgID(), CorrelID: key.CorrelID(), ID: key.String()}
}

func numbered(numbers ...uint32) (messages []Message) {
	for _, n := range numbers {
		messages = append(messages, found(Key{0, n}))
	}
	return messages
}

// scene starts out sound: 0 to 3 were committed, 4 and 5 backed out, 6 and 7 are
// in doubt but took effect, 8 was committed, and 0 was got.
type scene struct {
	consumer                 *Client
	queue, exact, loose, odd []Message
}

func (s *scene) get(outcome Outcome, numbers ...uint32) {
	u := s.consumer.Begin(0)
	for _, m := range numbered(numbers...) {
		u.Got(m)
	}
	u.End(outcome)
}

func judge(plant func(*scene)) *Report {
	h := New()
	producer := h.NewClient("producer", "Q")
	for _, unit := range []struct {
		puts    int
		outcome Outcome
	}{{4, Committed}, {2, BackedOut}, {2, Unknown}, {1, Committed}} {
		u := producer.Begin(unit.puts)
		if unit.outcome != Unknown {
			for _, key := range u.Puts() {
				u.Sent(key, key.MsgID())
			}
		}
		u.End(unit.outcome)
	}
	s := &scene{
		consumer: h.NewClient("consumer", "Q"), queue: numbered(1, 2, 3, 6, 7, 8),
		exact: numbered(0, 1, 2, 3, 6, 7, 8), loose: numbered(0, 1, 2, 3, 6, 7, 8), odd: numbered(1, 3, 7),
	}
	s.get(Committed, 0)
	plant(s)
	feed := func(d Destination, messages []Message) {
		o := h.Expect(d)
		for _, m := range messages {
			o.Add(m)
		}
	}
	feed(Destination{Name: "queue", Original: true}, s.queue)
	feed(Destination{Name: "exact"}, s.exact)
	feed(Destination{Name: "loose", AtLeastOnce: true}, s.loose)
	feed(Destination{Name: "odd", Takes: func(k Key) bool { return k.Share()%2 == 1 }}, s.odd)
	feed(Destination{Name: "other", Queues: []string{"OTHER"}}, nil)
	return h.Check()
}

func TestCheckerReportsWhatIsPlantedAndNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		plant func(*scene)
		want  []Kind
	}{
		"a sound run":             {func(*scene) {}, nil},
		"a repeat with its id":    {func(s *scene) { s.loose = append(s.loose, numbered(2, 3)...) }, nil},
		"a backed-out get":        {func(s *scene) { s.get(BackedOut, 1) }, nil},
		"a doubtful get, undone":  {func(s *scene) { s.get(Unknown, 1, 2) }, nil},
		"a doubtful get, applied": {func(s *scene) { s.get(Unknown, 1, 2); s.queue = s.queue[2:] }, nil},
		"two doubtful gets":       {func(s *scene) { s.get(Unknown, 1, 2); s.get(Unknown, 1); s.queue = s.queue[1:] }, nil},
		"a doubtful put, late":    {func(s *scene) { s.exact = numbered(0, 1, 2, 3, 8, 6, 7) }, nil},
		"a doubtful put, undone": {func(s *scene) {
			s.queue, s.exact, s.loose, s.odd = numbered(1, 2, 3, 8), numbered(0, 1, 2, 3, 8), numbered(0, 1, 2, 3, 8), numbered(1, 3)
		}, nil},

		"a loss in a sink":          {func(s *scene) { s.exact = s.exact[:6] }, []Kind{Missing}},
		"a loss on the queue":       {func(s *scene) { s.queue = s.queue[:5] }, []Kind{Missing}},
		"a loss in a share":         {func(s *scene) { s.odd = numbered(7) }, []Kind{Missing}},
		"a loss after a backout":    {func(s *scene) { s.get(BackedOut, 8); s.queue = s.queue[:5] }, []Kind{Missing}},
		"a loss within a unit":      {func(s *scene) { s.exact = s.exact[1:] }, []Kind{Missing, Partial}},
		"a backed-out put, copied":  {func(s *scene) { s.exact = numbered(0, 1, 2, 3, 4, 5, 6, 7, 8) }, []Kind{Resurrected}},
		"a backed-out put, got":     {func(s *scene) { s.get(Committed, 4, 5) }, []Kind{Resurrected}},
		"a duplicate":               {func(s *scene) { s.exact = append(s.exact, s.exact[2]) }, []Kind{Duplicate}},
		"a repeat with another id":  {func(s *scene) { s.loose = append(s.loose, s.loose[2]); s.loose[2].ID = "x" }, []Kind{Duplicate}},
		"half of a doubtful put":    {func(s *scene) { s.exact = numbered(0, 1, 2, 3, 6, 8) }, []Kind{Partial}},
		"half of a doubtful get":    {func(s *scene) { s.get(Unknown, 1, 2); s.queue = s.queue[1:] }, []Kind{Partial}},
		"a doubtful put, uncopied":  {func(s *scene) { s.exact = numbered(0, 1, 2, 3, 8) }, []Kind{Disagreement}},
		"a copy without original":   {func(s *scene) { s.queue = numbered(1, 2, 3, 8) }, []Kind{Disagreement}},
		"a message got twice":       {func(s *scene) { s.get(Committed, 0) }, []Kind{GotTwice}},
		"a got message, queued":     {func(s *scene) { s.get(Committed, 1) }, []Kind{StillQueued}},
		"a swap":                    {func(s *scene) { s.exact = numbered(0, 2, 1, 3, 6, 7, 8) }, []Kind{Disorder}},
		"a swap in a doubtful unit": {func(s *scene) { s.exact = numbered(0, 1, 2, 3, 7, 6, 8) }, []Kind{Disorder}},
		"a changed body":            {func(s *scene) { s.exact[1].Body[40] ^= 1 }, []Kind{Changed}},
		"a changed MsgId":           {func(s *scene) { s.exact[1].MsgID[3]++ }, []Kind{Changed}},
		"a changed, untold MsgId":   {func(s *scene) { s.exact[4].MsgID[3]++ }, []Kind{Changed}},
		"a changed CorrelId":        {func(s *scene) { s.queue[1].CorrelID[3]++ }, []Kind{Changed}},
		"a message never put":       {func(s *scene) { s.exact = append(s.exact, found(Key{0, 9}), Message{}) }, []Kind{Foreign}},
		"another share's message":   {func(s *scene) { s.odd = numbered(1, 2, 3, 7) }, []Kind{Foreign}},
	} {
		t.Run(name, func(t *testing.T) {
			report := judge(c.plant)
			if got := slices.Sorted(maps.Keys(report.Counts)); !slices.Equal(got, c.want) || (report.Err() == nil) != (c.want == nil) {
				t.Errorf("want %v, got %v\n%v", c.want, got, report.Err())
			}
		})
	}
}

func TestEachPartitionHasItsOwnOrder(t *testing.T) {
	h := New()
	h.NewClient("producer", "Q").Begin(4).End(Committed)
	o := h.Expect(Destination{Name: "topic"})
	for _, partition := range [][]Message{numbered(1, 3), numbered(0, 2)} {
		for _, m := range partition {
			o.Add(m)
		}
		o.NextPartition()
	}
	if report := h.Check(); report.Err() != nil || report.Held["topic"] != 4 {
		t.Errorf("held %v: %v", report.Held, report.Err())
	}
}
