// Command bench measures the bridge beside its peers, all on loopback, and prints
// medians and ratios as a Markdown table. It needs Linux.
//
// A workload is a file that calls register from init. It starts its servers, has
// alternate run its contenders, and adds rows to the table.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"mqbridge/testenv/bridge"
)

var (
	only       = flag.String("only", "", "run just these workloads, as `NAME,...`")
	rounds     = flag.Int("rounds", 3, "how many times each contender runs")
	runTime    = flag.Duration("time", 2*time.Second, "how long one timed run lasts")
	profileDir = flag.String("profile", "", "save CPU profiles of the bridge in `DIR`")
)

// A workload measures one kind of work, and adds rows with scope.report.
type workload struct {
	name string
	// order places it in the run, and so in the table.
	order int
	// onRequest leaves it out unless -only names it.
	onRequest bool
	run       func(t *scope)
}

var workloads []workload

func register(w workload) { workloads = append(workloads, w) }

func main() {
	log.SetFlags(log.Ltime)
	flag.Parse()
	if flag.NArg() > 0 || *rounds < 1 || *runTime <= 0 {
		log.Fatal("bench takes flags only, and -rounds and -time must be above zero; see -help")
	}
	chosen, err := choose(workloads, *only)
	if err != nil {
		log.Fatal(err)
	}
	if !runAll(chosen) {
		os.Exit(1)
	}
}

func choose(all []workload, list string) ([]workload, error) {
	all = slices.SortedStableFunc(slices.Values(all), func(a, b workload) int { return a.order - b.order })
	if list == "" {
		return slices.DeleteFunc(all, func(w workload) bool { return w.onRequest }), nil
	}
	var names []string
	for _, w := range all {
		names = append(names, w.name)
	}
	var chosen []workload
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// runAll prints the table, and says whether every run was sound. A missed target
// or a missing peer is a result, not a failure.
func runAll(chosen []workload) bool {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := &scope{ctx: ctx, table: &table{}}
	problem := root.within("", func(t *scope) {
		bridge.BuildIn(t.TempDir())
		if *profileDir != "" {
			buildWithProfiler(t)
		}
		bridge.Binary(t)
		for _, w := range chosen {
			if problem := t.within(w.name, w.run); problem != "" {
				t.report(row{work: w.name, problem: problem})
			}
		}
		fmt.Printf("%s Medians of %d rounds; timed runs last %v.\n\n%s", hardware(t), *rounds, *runTime, t.table)
	})
	return problem == "" && !root.Failed()
}
