package server

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/admin/mqsc"
)

func TestATextIsMergedUnlessItWasSucceededSinceItWasRead(t *testing.T) {
	var a applied
	must(t, json.Unmarshal([]byte(`{"version":1,"digests":["old","current"],"at":"2026-03-01T12:00:00Z"}`), &a))
	before, since := a.At.Add(-time.Hour), a.At.Add(time.Hour)
	for _, c := range []struct {
		digest string
		read   time.Time
		want   bool
	}{
		{"current", before, true}, {"current", since, true},
		{"new", before, true}, {"new", since, true},
		{"old", before, false}, {"old", since, true},
	} {
		if got := !a.isAheadOf(c.digest, c.read); got != c.want {
			t.Errorf("the %s text, read at %v, is wanted: %v", c.digest, c.read, got)
		}
	}
	if back := a.with("old", since); !back.isAt("old") || !back.isAheadOf("current", before) {
		t.Errorf("after a roll-back the record is %+v", back)
	}
}

func TestTheDigestOfScriptsFollowsOnlyTheirCommands(t *testing.T) {
	digest := func(name, text string) string {
		statements, err := mqsc.Split(strings.NewReader(text))
		must(t, err)
		return mqsc.Digest([]mqsc.Script{{Name: name, Statements: statements}})
	}
	plain := digest("a", "DEFINE QLOCAL(A)\n")
	if plain != digest("b", "* orders\r\n\r\nDEFINE QLOCAL(A)\r\n") || plain == digest("a", "DEFINE QLOCAL(B)\n") {
		t.Error("the digest follows something else")
	}
}
