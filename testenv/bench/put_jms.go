package main

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"mqbridge/testenv"
	"mqbridge/testenv/ibmclient"
)

const (
	jmsThreads    = 16
	artemisServer = "org.apache.artemis:artemis-jakarta-server:2.57.0"
	// jitWarmUpRuns is how many runs' worth of puts a new JVM makes before any is timed.
	jitWarmUpRuns = 4
)

var (
	//go:embed testdata/JmsPuts.java
	jmsPutsSource []byte
	//go:embed testdata/Artemis.java
	artemisSource []byte
)

func init() {
	register(workload{name: "put-jms", order: 3, run: func(t *scope) {
		results := alternate(t, bridgeJMSContender(), artemisContender())
		reportPutRates(t, "Put with a copy from JMS, 16 threads", atLeast(1.5), results[0], results[1])
	}})
}

func bridgeJMSContender() contender {
	system := &bridgePuts{copied: true}
	var client *javaProgram
	var warmUp int
	return contender{
		name: "bridge",
		start: func(t *scope) []int {
			pids := system.start(t)
			client = startJava(t, ibmclient.Newest.Artifact, jmsPutsSource, "ibm", system.server.ConnName(), putChannel)
			warmUp, _ = jmsPutFor(t, client, jitWarmUpRuns**runTime)
			return append(pids, client.pid)
		},
		run: func(t *scope) sample {
			system.prepare(t)
			stopProfile := profile(t, system.server.PID())
			puts, rate := jmsPutFor(t, client, *runTime)
			stopProfile()
			awaitDepths(t, warmUp+puts, system.depths)
			warmUp = 0 // the queues are cleared after each run
			return sample{putsPerSecond: rate}
		},
	}
}

func artemisContender() contender {
	var server, client *javaProgram
	depths := func(t *scope) []int {
		held := make([]int, 2)
		server.ask(t, "depths", &held[0], &held[1])
		return held
	}
	measure := func(t *scope, length time.Duration) float64 {
		puts, rate := jmsPutFor(t, client, length)
		awaitDepths(t, puts, depths)
		server.ask(t, "clear")
		return rate
	}
	return contender{
		name: "Artemis",
		start: func(t *scope) []int {
			addr := testenv.FreeAddr(t)
			server = startJava(t, artemisServer, artemisSource, addr)
			client = startJava(t, artemisServer, jmsPutsSource, "artemis", addr)
			tuneArtemis(t, server, func(length time.Duration) float64 { return measure(t, length) })
			return []int{server.pid, client.pid}
		},
		run: func(t *scope) sample { return sample{putsPerSecond: measure(t, *runTime)} },
	}
}

// tuneArtemis warms the JVMs up, and leaves the broker on the fastest of its journal
// settings. The default would hold each sync back for 3 ms, however fast the disk.
func tuneArtemis(t *scope, server *javaProgram, measure func(time.Duration) (rate float64)) {
	var settings, best string
	var bestRate float64
	server.ask(t, "settings", &settings)
	for i, setting := range strings.Split(settings, ",") {
		server.ask(t, "start "+setting)
		if i == 0 {
			measure(jitWarmUpRuns * *runTime)
		}
		rate := measure(*runTime / 2)
		t.Logf("journal:buffer timeout in ns %s, %.0f %s", setting, rate, putsPerSecond)
		if rate > bestRate {
			best, bestRate = setting, rate
		}
	}
	server.ask(t, "start "+best)
	measure(*runTime / 2)
}

// jmsPutFor returns how many puts were acknowledged, untimed ones included, and the rate.
func jmsPutFor(t *scope, client *javaProgram, length time.Duration) (acknowledged int, rate float64) {
	client.ask(t, fmt.Sprint(originalsQueue, " ", jmsThreads, putBodyBytes, length.Nanoseconds()), &acknowledged, &rate)
	return acknowledged, rate
}

// A javaProgram answers each line of its input with a line on descriptor 3,
// where no library's logging can get in the way.
type javaProgram struct {
	pid      int
	commands io.Writer
	answers  *os.File
}

func startJava(t *scope, artifact string, source []byte, args ...string) *javaProgram {
	testenv.Require(t, testenv.FindJava(t.Context()))
	testenv.RequireTools(t, "javac")
	classPath, err := testenv.ClassPath(t.Context(), artifact)
	testenv.Require(t, err)
	file := filepath.Join(t.TempDir(), "Main.java")
	testenv.Require(t, os.WriteFile(file, source, 0o600))

	cmd := exec.Command("java", "-XX:+UseParallelGC", "-Xms512m", "-Djava.library.path=.", "-cp", classPath, file)
	cmd.Args = append(cmd.Args, args...)
	commands, err := cmd.StdinPipe()
	testenv.Require(t, err)
	answers, theirEnd, err := os.Pipe()
	testenv.Require(t, err)
	defer theirEnd.Close()
	t.Cleanup(func() { answers.Close() })
	cmd.ExtraFiles = []*os.File{theirEnd}
	return &javaProgram{pid: startServer(t, cmd).PID(), commands: commands, answers: answers}
}

// ask sends a command, and scans the answer into the values given.
func (p *javaProgram) ask(t *scope, command string, values ...any) {
	_, err := fmt.Fprintln(p.commands, command)
	testenv.Require(t, err)
	testenv.Require(t, p.answers.SetReadDeadline(time.Now().Add(testenv.Patience+2*jitWarmUpRuns**runTime)))
	answer, err := bufio.NewReader(p.answers).ReadString('\n')
	if err == nil {
		_, err = fmt.Sscan(answer, values...)
	}
	if err != nil {
		t.Fatalf("Java's answer to %q: %v", command, err)
	}
}
