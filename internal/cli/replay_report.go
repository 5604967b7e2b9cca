package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/replay"
)

const (
	// A terminal has a bar that is drawn over, and a log a line now and then.
	barInterval = 100 * time.Millisecond
	logInterval = 10 * time.Second
	barCells    = 24
)

// replayReport is all that a replay prints. The archive's reader and the sender both call it.
type replayReport struct {
	out              io.Writer
	terminal, dryRun bool

	mu             sync.Mutex
	totals         replay.Totals
	share          float64
	barShown       bool
	shown, delayed time.Time
}

func newReplayReport(out io.Writer, dryRun bool) *replayReport {
	r := &replayReport{out: out, dryRun: dryRun, shown: time.Now()}
	if file, isFile := out.(*os.File); isFile {
		info, err := file.Stat()
		r.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return r
}

func (r *replayReport) say(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.printLine(fmt.Sprintf(format, args...))
}

func (r *replayReport) warn(text string) { r.say("warning: %s", text) }

func (r *replayReport) printLine(text string) {
	if r.barShown {
		fmt.Fprint(r.out, "\r\x1b[K")
		r.barShown = false
	}
	fmt.Fprintln(r.out, text)
}

// unarchived warns of copies that the window may cover and that no archive has yet.
func (r *replayReport) unarchived(sinks []apiclient.SinkStatus, until time.Time) {
	for _, s := range sinks {
		if s.Kind == "file" && s.Backlog > 0 && (until.IsZero() || s.OldestPut.Before(until)) {
			r.say("warning: sink %s (%s) has not yet archived %s on %s, put from %s on; replay again when it has, to add those",
				s.Name, s.State, countMessages(s.Backlog), s.Queue, s.OldestPut.UTC().Format(time.RFC3339))
		}
	}
}

func (r *replayReport) repeating(repeat apiclient.Repeat) {
	if repeat.Resumed {
		r.say("resuming the --again of %s, and skipping what it has put", repeat.Begun.Format(time.RFC3339))
	}
}

func (r *replayReport) read(done, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.share = min(float64(done)/float64(max(total, 1)), 1)
	r.draw()
}

func (r *replayReport) progress(totals replay.Totals, waiting error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.totals.Put, r.totals.Skipped = totals.Put, totals.Skipped
	if waiting != nil && time.Since(r.delayed) >= time.Minute {
		r.delayed = time.Now()
		r.printLine("waiting: " + printable(waiting.Error()))
	}
	r.draw()
}

func (r *replayReport) draw() {
	if since := time.Since(r.shown); since < barInterval || !r.terminal && since < logInterval {
		return
	}
	r.shown = time.Now()
	text := fmt.Sprintf("%3.0f%% read, %d put, %d skipped", 100*r.share, r.totals.Put, r.totals.Skipped)
	if r.dryRun {
		text = fmt.Sprintf("%3.0f%% read, %d to put, %d to skip", 100*r.share, r.totals.Put, r.totals.Skipped)
	}
	if !r.terminal {
		r.printLine(strings.TrimSpace(text))
		return
	}
	fmt.Fprintf(r.out, "\r[%-*s] %s\x1b[K", barCells, strings.Repeat("=", int(r.share*barCells)), text)
	r.barShown = true
}

func (r *replayReport) finish(totals replay.Totals, v *revision, whole bool) {
	replayed, skipped := "replayed", "skipped"
	if r.dryRun {
		replayed, skipped = "would replay", "skip"
	}
	summary := replayed + " " + countMessages(totals.Put)
	queues := slices.Sorted(maps.Keys(totals.Queues))
	if len(queues) == 1 {
		summary += " to " + printable(queues[0])
	}
	summary += fmt.Sprintf(", and %s %d already replayed", skipped, totals.AlreadyReplayed())
	for _, other := range []struct {
		count int
		cause string
	}{{totals.Queued, "still queued"}, {totals.Expired, "expired"}, {totals.Masked, "masked"}} {
		if other.count > 0 {
			summary += fmt.Sprintf(", %d %s", other.count, other.cause)
		}
	}
	r.say("%s", summary)
	for _, queue := range queues {
		if len(queues) > 1 {
			r.say("  %d to %s", totals.Queues[queue], printable(queue))
		}
	}
	if whole && totals.Put+totals.Skipped == 0 {
		r.warn("nothing in the archive matches the selection")
	}
	if totals.Put > 0 && v.unlimited > 0 {
		r.say("note: %d of those selected had an expiry in the archive that may not be the original's, and get none; --expiry keep restores it", v.unlimited)
	}
}
