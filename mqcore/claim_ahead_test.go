package mqcore_test

import (
	"strings"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestTakeReturnsWhatWasReadAheadAndWhatCameSince(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	claim := f.claim("sink", "Q")
	for _, body := range []string{"a", "b", "c"} {
		f.put("Q", body)
	}
	f.takes(claim, 1, "a")
	ahead := claim.ReadAhead(10, 1<<20)
	equal(t, "the messages read ahead", strings.Join(bodies(ahead), ""), "bc")
	equal(t, "the messages held", claim.Status().Held, 1)
	f.put("Q", "d")
	f.settle(claim, 1)
	records, err := claim.Take(ended(), 10, 1<<20)
	f.must(err)
	equal(t, "the next batch", strings.Join(bodies(records), ""), "bcd")
	equal(t, "its first record", records[0], ahead[0])
}

func TestReadingAheadNeverChangesWhatIsTaken(t *testing.T) {
	for name, c := range map[string]struct {
		settled   int
		meanwhile func(*fixture)
		want      []string
	}{
		"a released message": {0, func(*fixture) {}, []string{"a"}},
		"an urgent message":  {1, func(f *fixture) { f.put("Q", "urgent", priority(9)) }, []string{"urgent", "b"}},
		"a restart":          {1, func(f *fixture) { f.restart() }, []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.define("Q", "")
			claim := f.claim("sink", "Q")
			f.put("Q", "a")
			f.put("Q", "b")
			f.takes(claim, 1, "a")
			equal(t, "the messages read ahead", len(claim.ReadAhead(10, 1<<20)), 1)
			f.settle(claim, c.settled)
			c.meanwhile(f)
			f.takes(f.claim("sink", "Q"), 10, c.want...)
		})
	}
}

func TestReadingAheadStopsAtAMessageThatExpires(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	claim := f.claim("sink", "Q")
	f.put("Q", "a")
	mortal := message.New([]byte("b"))
	mortal.Expiry = 6000
	f.must(f.conn.Put("Q", mortal, mqcore.PutOptions{}))
	equal(t, "the messages read ahead", strings.Join(bodies(claim.ReadAhead(10, 1<<20)), ""), "a")
}
