//go:build linux && amd64

package campaign

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/testenv"
	"mqbridge/testenv/campaign/clients"
	"mqbridge/testenv/campaign/history"
	"mqbridge/testenv/nats"
)

var (
	seed         = flag.Uint64("seed", 1, "decides the faults and the clients' units of work")
	faultCount   = flag.Int("faults", 0, "how many faults; the first are one of each kind, and 0 means just those")
	bridgeCount  = flag.Int("bridges", 3, "how many bridges the replicated form has")
	messageCount = flag.Int("messages", 20_000, "the least number of acknowledged puts")
)

// trimmedAfter is a number of puts that fills several of the journal's segments.
const trimmedAfter = 200_000

// campaign is one run.
type campaign struct {
	*rig
	t       *testing.T
	history *history.History
	began   time.Time
}

func TestCampaignLosesAndDoublesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the campaign has no shorter form than its default")
	}
	if *faultCount < 0 || *messageCount < 1 || *bridgeCount < 2 {
		t.Fatal("-faults must be at least 0, -messages at least 1, and -bridges at least 2")
	}
	path := filepath.Join(t.TempDir(), "bridge")
	program := sync.OnceValues(func() (string, error) { return path, buildBridge(path) })
	var building sync.WaitGroup
	t.Cleanup(building.Wait)
	building.Go(func() { _, _ = program() }) // each form reports the error
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			c := &campaign{t: t, history: history.New(), began: time.Now()}
			c.rig = startRig(t, f, program)
			c.run()
		})
	}
}

func (c *campaign) run() {
	t := c.t
	witnesses := c.putWitnesses()
	c.progress("the rig is up; the seed is %d", *seed)

	plan := newPlan(c.rig, *seed, cmp.Or(*faultCount, len(c.faults())))
	fleet := c.startClients(len(plan))
	// Faults are spread over the puts, or they would pass unfelt while the bridge is down.
	before := c.history.Totals().Puts
	testenv.Require(t, c.inflict(t.Context(), plan,
		func(ctx context.Context, i int) error { return c.awaitPuts(ctx, before+i**messageCount/len(plan)) },
		func(i int, s step) {
			c.progress("fault %d: %s, %s for %v %s", i+1, s.kind, strings.Join(s.victims, " and "), s.hold.Round(time.Millisecond), s.detail)
		}))
	testenv.Require(t, c.awaitPuts(t.Context(), *messageCount))
	c.progress("all is healed")
	c.awaitCommits(fleet)
	testenv.Require(t, fleet.Stop())
	c.progress("the clients have stopped")

	c.drain()
	// A restart backs out the units that clients abandoned, and shows what the journal really holds.
	if c.replicated {
		c.checkTrimming()
		// Only the stream is left.
		for _, n := range c.bridges {
			testenv.Require(t, n.wipe())
		}
	}
	testenv.Require(t, c.bridges[0].Restart(t.Context()))
	c.drain()
	c.progress("the sinks have drained")

	report := c.check(c.destinations())
	c.progress("checked\n%s", summary(c.faults(), plan, fleet.Totals(), report))
	t.Logf("the HTTP receiver saw %d requests again", c.webhook.repeated())
	testenv.Require(t, report.Err())
	if *messageCount <= plantLimit {
		t.Run("the checker catches a planted loss and a planted duplicate", func(t *testing.T) { c.plant(t, witnesses) })
	}
}

func (c *campaign) progress(format string, args ...any) {
	c.t.Helper()
	c.t.Logf("%5.1fs %8d puts  %s", time.Since(c.began).Seconds(), c.history.Totals().Puts, fmt.Sprintf(format, args...))
}

// startClients returns once each client has committed, so that a slow JVM misses no fault.
func (c *campaign) startClients(faults int) *clients.Fleet {
	planned := time.Duration(faults) * c.meanGap
	fleet := clients.Start(c.t, c.history, clients.Config{
		URLs: c.urls, MQAddrs: c.mqAddrs, Replicated: len(c.urls) > 1, QMgr: qmgr, Channel: channel, Queue: sourceQueue, Seed: *seed,
		RESTProducers: 3, RESTConsumers: 1, IBMREST: 1, JMS: 2, CLI: 1, Binary: c.program,
		Rate: 1 + int(c.downtimeAllowance*float64(*messageCount)/planned.Seconds()),
	})
	c.awaitCommits(fleet)
	return fleet
}

// awaitCommits fails unless every client commits from now on. The count of puts
// cannot show that one has hung, as the REST producers reach it alone.
func (c *campaign) awaitCommits(fleet *clients.Fleet) {
	before := fleet.Totals()
	testenv.Eventually(c.t, "a commit from each client", func() error {
		for name, totals := range fleet.Totals() {
			if totals.Committed == before[name].Committed {
				return fmt.Errorf("%s has none after its first %d", name, totals.Committed)
			}
		}
		return nil
	})
}

func (c *campaign) awaitPuts(ctx context.Context, count int) error {
	return persist(ctx, func() error {
		if puts := c.history.Totals().Puts; puts < count {
			return fmt.Errorf("only %d of %d puts are acknowledged", puts, count)
		}
		return nil
	})
}

func (c *campaign) leader() seat {
	leader, err := c.awaitLeader(c.t.Context())
	testenv.Require(c.t, err)
	return leader
}

// drain waits for as long as the sinks' backlog shrinks.
func (c *campaign) drain() {
	for last := -1; ; {
		var backlog int
		err := persist(c.t.Context(), func() error {
			leader, err := c.find(c.t.Context(), apiclient.RoleLeader)
			if err == nil {
				backlog, err = drained(leader.Status)
			}
			return err
		})
		if err == nil {
			return
		}
		if backlog == last || backlog == 0 {
			c.t.Fatalf("the sinks do not drain: %v", err)
		}
		last = backlog
		c.progress("still draining: %v", err)
	}
}

// checkTrimming fails a long run unless the stream has lost its start.
func (c *campaign) checkTrimming() {
	js := nats.Connect(c.t, c.cluster.URL)
	testenv.Eventually(c.t, "the stream to be trimmed", func() error {
		ctx, cancel := context.WithTimeout(c.t.Context(), statusTime)
		defer cancel()
		stream, err := js.Stream(ctx, jetstream.StreamName(qmgr))
		if err != nil {
			return err
		}
		state := stream.CachedInfo().State
		if state.FirstSeq <= 1 && *messageCount >= trimmedAfter {
			return fmt.Errorf("it has all its %d records", state.Msgs)
		}
		c.progress("after %d failovers the stream holds records %d to %d, in %d MiB", c.leader().epoch(), state.FirstSeq, state.LastSeq, state.Bytes>>20)
		return nil
	})
}

// check reads destinations into the history, and returns the verdict on all that it has read.
func (c *campaign) check(destinations []destination) *history.Report {
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Patience+time.Duration(c.history.Totals().Puts)*200*time.Microsecond)
	defer cancel()
	reading, ctx := errgroup.WithContext(ctx)
	for _, d := range destinations {
		holding := c.history.Expect(d.Destination)
		reading.Go(func() error {
			if err := d.read(ctx, holding.Add); err != nil {
				return fmt.Errorf("read %s: %w", d.Name, err)
			}
			return nil
		})
	}
	testenv.Require(c.t, reading.Wait())
	return c.history.Check()
}

func summary(kinds []fault, plan []step, byClient map[string]history.Totals, report *history.Report) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	counts := map[string]int{}
	for _, s := range plan {
		counts[s.kind]++
	}
	fmt.Fprintln(table, "\nFault\tCount")
	for _, f := range kinds {
		fmt.Fprintf(table, "%s\t%d\n", f.name, counts[f.name])
	}
	fmt.Fprintf(table, "all\t%d\n", len(plan))

	fmt.Fprintln(table, "\nClient\tUnits committed\tBacked out\tUnknown\tMessages put\tGot")
	row := func(name string, n history.Totals) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", name, n.Committed, n.BackedOut, n.Unknown, n.Puts, n.Gets)
	}
	for _, name := range slices.Sorted(maps.Keys(byClient)) {
		row(name, byClient[name])
	}
	row("all", report.Totals)

	fmt.Fprintln(table, "\nDestination\tMessages")
	for _, name := range slices.Sorted(maps.Keys(report.Held)) {
		fmt.Fprintf(table, "%s\t%d\n", name, report.Held[name])
	}
	table.Flush()
	return text.String()
}
