package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// A figure is a contender's median, or why it has none.
type figure struct {
	name, unit string
	value      float64
	problem    string
}

func (f figure) String() string {
	if f.problem != "" {
		return f.problem
	}
	return rounded(f.value) + " " + f.unit
}

func rounded(value float64) string {
	if math.Abs(value) >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// A target bounds the ratio of the bridge's figure to the best of its peers', or
// in a row with no peers the figure itself. The zero value is no target.
type target struct {
	bound   float64
	ceiling bool
}

func atLeast(bound float64) target { return target{bound: bound} }
func atMost(bound float64) target  { return target{bound: bound, ceiling: true} }

// A row is one line of the table.
type row struct {
	work   string
	bridge figure
	beside []figure
	target target
	// problem, if set, stands in place of all the figures.
	problem string
}

func (r row) cells() []string {
	if r.problem != "" {
		return []string{r.work, r.problem, "", "", "", "unknown"}
	}
	better, wanted, meets := math.Max, "at least", func(v float64) bool { return v >= r.target.bound }
	if r.target.ceiling {
		better, wanted, meets = math.Min, "at most", func(v float64) bool { return v <= r.target.bound }
	}
	var peers []string
	var best float64
	complete := r.bridge.problem == ""
	for _, peer := range r.beside {
		peers = append(peers, peer.name+": "+peer.String())
		complete = complete && peer.problem == ""
		best = better(cmp.Or(best, peer.value), peer.value)
	}
	judged, unit, ratio := r.bridge.value, r.bridge.unit, ""
	if len(peers) > 0 {
		judged, unit = judged/best, "times"
		if complete {
			ratio = rounded(judged)
		}
	}
	goal, verdict := fmt.Sprintf("%s %g %s", wanted, r.target.bound, unit), "missed"
	switch {
	case r.target == target{}:
		goal, verdict = "", ""
	case !complete:
		verdict = "unknown"
	case meets(judged):
		verdict = "met"
	}
	return []string{r.work, r.bridge.String(), strings.Join(peers, "; "), ratio, goal, verdict}
}

type table struct{ rows []row }

// report adds a row to the table.
func (t *scope) report(r row) { t.table.rows = append(t.table.rows, r) }

func (t *table) String() string {
	var text strings.Builder
	text.WriteString("| Work | Bridge | Beside | Ratio | Target | Result |\n|---|---|---|---|---|---|\n")
	for _, r := range t.rows {
		for _, cell := range r.cells() {
			firstLine, _, _ := strings.Cut(cell, "\n")
			fmt.Fprintf(&text, "| %s ", strings.ReplaceAll(firstLine, "|", `\|`))
		}
		text.WriteString("|\n")
	}
	return text.String()
}
