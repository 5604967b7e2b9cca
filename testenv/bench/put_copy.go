package main

import (
	"strconv"
	"strings"
	"time"

	"mqbridge/testenv"
)

const (
	archiveLag  = "% of the run's puts"
	plainPutCPU = "µs without STREAMQ"
	// copyTurns is how many pieces a run of copyCostContender is cut into.
	copyTurns = 20
)

func init() { register(workload{name: "copy", order: 4, run: measureCopyCost}) }

func measureCopyCost(t *scope) {
	results := alternate(t,
		putContender("no STREAMQ", &bridgePuts{}, manyPutters),
		copyCostContender(),
		archivedContender())
	plain, cost, archived := results[0], results[1], results[2]
	uncopied := cost.median(plainPutCPU, "µs")
	uncopied.name = plain.name
	t.report(row{
		work: "Cost of the copy, 64 connections", target: atMost(1.1),
		bridge: cost.median(putCPU, putCPU), beside: []figure{uncopied},
	})
	reportPutRates(t, "Put with a copy, and archive it", atLeast(0.8), archived, plain)
	t.report(row{work: "Not yet archived when the puts stop", bridge: archived.median(archiveLag, archiveLag), target: atMost(5)})
}

// copyCostContender has a bridge with STREAMQ and one without take short turns. A
// machine's speed can drift by more between two whole runs than the copy costs.
func copyCostContender() contender {
	systems := [...]*bridgePuts{{copied: true}, {}}
	start := func(t *scope) []int { return append(systems[0].start(t), systems[1].start(t)...) }
	return contender{name: "copied", start: start, run: func(t *scope) sample {
		var sides [len(systems)]struct {
			putters      []putFunc
			warmUp, puts int
			cpuBefore    time.Duration
		}
		for i, system := range systems {
			system.prepare(t)
			sides[i].putters = connectPutters(t, system, manyPutters)
			sides[i].warmUp, _ = putFor(t, sides[i].putters, *runTime/4)
			sides[i].cpuBefore = cpuTime(t, system.server.PID())
		}
		defer profile(t, systems[0].server.PID())()
		for range copyTurns {
			for i := range sides {
				puts, _ := putFor(t, sides[i].putters, *runTime/copyTurns)
				sides[i].puts += puts
			}
		}
		costs := sample{}
		for i, measure := range [...]string{putCPU, plainPutCPU} {
			cpu := cpuTime(t, systems[i].server.PID()) - sides[i].cpuBefore
			costs[measure] = float64(cpu.Microseconds()) / float64(sides[i].puts)
		}
		for i, system := range systems {
			awaitDepths(t, sides[i].warmUp+sides[i].puts, system.depths)
		}
		return costs
	}}
}

// archivedContender stops its clock only when the archive has every copy, so a
// sink that falls behind cannot flatter the rate.
func archivedContender() contender {
	system := &bridgePuts{copied: true, archived: true}
	var allPuts int
	return contender{name: "archived", start: system.start, run: func(t *scope) sample {
		system.prepare(t)
		putters := connectPutters(t, system, manyPutters)
		warmUp, _ := putFor(t, putters, *runTime/4)
		catchUp(t, system)

		stopProfile, began := profile(t, system.server.PID()), time.Now()
		puts, _ := putFor(t, putters, *runTime)
		behind := catchUp(t, system)
		took := time.Since(began)
		stopProfile()

		awaitDepths(t, warmUp+puts, system.depths)
		allPuts += warmUp + puts
		if held := strings.TrimSpace(system.server.Shell("bridge archive cat archive | wc -l")); held != strconv.Itoa(allPuts) {
			t.Fatalf("the archive holds %s messages, and %d were acknowledged", held, allPuts)
		}
		return sample{putsPerSecond: float64(puts) / took.Seconds(), archiveLag: 100 * float64(behind) / float64(puts)}
	}}
}

// catchUp waits until the archive has no backlog, and returns the one that it had.
// It is on the clock, so it polls more often than testenv.Eventually.
func catchUp(t *scope, system *bridgePuts) (behind int) {
	for deadline := time.Now().Add(testenv.Patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		status, err := system.server.Client.Status(t.Context())
		testenv.Require(t, err)
		if status.Sinks[0].Backlog == 0 {
			return behind
		}
		behind = max(behind, status.Sinks[0].Backlog)
	}
	t.Fatalf("the archive has not caught up after %v", testenv.Patience)
	return behind
}
