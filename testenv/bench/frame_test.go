package main

import (
	"slices"
	"testing"
)

func TestRowIsJudgedAgainstTheBestPeer(t *testing.T) {
	peers := []figure{{value: 10}, {value: 20}}
	for name, c := range map[string]struct {
		row            row
		ratio, verdict string
	}{
		"faster than the fastest":  {row{bridge: figure{value: 80}, beside: peers, target: atLeast(4)}, "4", "met"},
		"faster than the slowest":  {row{bridge: figure{value: 60}, beside: peers, target: atLeast(4)}, "3", "missed"},
		"dearer than the cheapest": {row{bridge: figure{value: 15}, beside: peers, target: atMost(1.1)}, "1.5", "missed"},
		"no peers":                 {row{bridge: figure{value: 3}, target: atMost(5)}, "", "met"},
		"a missing peer":           {row{bridge: figure{value: 80}, beside: append(peers, figure{problem: "absent"}), target: atLeast(4)}, "", "unknown"},
	} {
		if cells := c.row.cells(); cells[3] != c.ratio || cells[5] != c.verdict {
			t.Errorf("%s: got %q, want ratio %q and %q", name, cells, c.ratio, c.verdict)
		}
	}
}

func TestContendersTakeTurnsAndOneThatFailsDropsOut(t *testing.T) {
	var events []string
	root, values := &scope{ctx: t.Context()}, []float64{9, 1, 4}
	results := alternate(root,
		contender{name: "sound", run: func(*scope) sample {
			events = append(events, "sound")
			value := values[0]
			values = values[1:]
			return sample{"rate": value}
		}},
		contender{name: "absent", start: func(t *scope) []int { t.Skip("no such program"); return nil }},
		contender{name: "lossy", run: func(t *scope) sample {
			t.Cleanup(func() { events = append(events, "lossy cleaned up") })
			t.Fatal("lost one")
			return nil
		}})
	if want := []string{"sound", "lossy cleaned up", "sound", "sound"}; !slices.Equal(events, want) {
		t.Errorf("the events were %q, want %q", events, want)
	}
	for i, want := range []string{"4 a second", "not run: no such program", "failed: lost one"} {
		if got := results[i].median("rate", "a second").String(); got != want {
			t.Errorf("%s shows %q, want %q", results[i].name, got, want)
		}
	}
	if !root.Failed() {
		t.Error("a failed contender left the run sound")
	}
}
