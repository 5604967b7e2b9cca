//go:build linux && amd64

package campaign

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/testenv"
	"mqbridge/testenv/campaign/clients"
	"mqbridge/testenv/campaign/history"
)

var (
	seed         = flag.Uint64("seed", 1, "decides the faults and the clients' units of work")
	faultCount   = flag.Int("faults", len(faults), "how many faults; the first are one of each kind")
	messageCount = flag.Int("messages", 20_000, "the least number of acknowledged puts")
)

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
	if *faultCount < 1 || *messageCount < 1 {
		t.Fatal("-faults and -messages must be at least 1")
	}
	c := &campaign{t: t, history: history.New(), began: time.Now()}
	c.rig = startRig(t)
	c.progress("the rig is up; the seed is %d", *seed)
	witnesses := c.putWitnesses()

	fleet := c.startClients()
	// Faults are spread over the puts, or they would pass unfelt while the bridge is down.
	plan, before := newPlan(c.rig, *seed, *faultCount), c.history.Totals().Puts
	testenv.Require(t, inflict(t.Context(), plan,
		func(ctx context.Context, i int) error { return c.awaitPuts(ctx, before+i**messageCount/len(plan)) },
		func(i int, s step) {
			c.progress("fault %d: %s, %s for %v %s", i+1, s.kind, s.victim, s.hold.Round(time.Millisecond), s.detail)
		}))
	testenv.Require(t, c.awaitPuts(t.Context(), *messageCount))
	c.progress("all is healed")
	c.awaitCommits(fleet)
	testenv.Require(t, fleet.Stop())
	c.progress("the clients have stopped")

	c.drain()
	// A restart backs out the units that clients abandoned, and shows what the journal really holds.
	for _, n := range c.bridges {
		testenv.Require(t, errors.Join(n.kill(), n.start(t.Context())))
	}
	c.drain()
	c.progress("the sinks have drained")

	report := c.check(c.destinations())
	c.progress("checked\n%s", summary(plan, fleet.Totals(), report))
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
func (c *campaign) startClients() *clients.Fleet {
	const downtimeAllowance = 1.4
	planned := time.Duration(*faultCount) * meanGap
	fleet := clients.Start(c.t, c.history, clients.Config{
		URLs: c.urls, MQAddrs: c.mqAddrs, QMgr: "QM1", Channel: channel, Queue: sourceQueue, Seed: *seed,
		RESTProducers: 3, RESTConsumers: 1, IBMREST: 1, JMS: 2, CLI: 1, Binary: c.program,
		Rate: 1 + int(downtimeAllowance*float64(*messageCount)/planned.Seconds()),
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

// drain waits for as long as the sinks' backlog shrinks.
func (c *campaign) drain() {
	for _, n := range c.bridges {
		for last := -1; ; {
			var backlog int
			err := persist(c.t.Context(), func() (err error) {
				backlog, err = n.drained(c.t.Context())
				return err
			})
			if err == nil {
				break
			}
			if backlog == last || backlog == 0 {
				c.t.Fatalf("%s does not drain: %v", n.name, err)
			}
			last = backlog
			c.progress("still draining: %v", err)
		}
	}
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

func summary(plan []step, byClient map[string]history.Totals, report *history.Report) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	counts := map[string]int{}
	for _, s := range plan {
		counts[s.kind]++
	}
	fmt.Fprintln(table, "\nFault\tCount")
	for _, f := range faults {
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
