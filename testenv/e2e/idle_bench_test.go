package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"mqbridge/testenv"
)

// BenchmarkIdle starts a static, stripped binary on an empty folder, and leaves it
// alone. It reports the worst of its runs: the time until ready, and the RSS and the
// share of one core while idle. Run it with -benchtime 3x.
func BenchmarkIdle(b *testing.B) {
	const idleFor = 5 * time.Second
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	binary := filepath.Join(b.TempDir(), "bridge")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "mqbridge/cmd/bridge")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	var ready, busy time.Duration
	var rssKiB int64
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), binary, "serve")
		cmd.Dir, cmd.Env = b.TempDir(), []string{"BRIDGE_MQ_ADDR=127.0.0.1:0", "BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_METRICS_ADDR=127.0.0.1:0"}
		ready = max(ready, timeUntilReady(b, cmd))
		proc := fmt.Sprintf("/proc/%d", cmd.Process.Pid)
		time.Sleep(time.Second) // for the sinks to open
		before := cpuTime(b, proc)
		time.Sleep(idleFor)
		busy, rssKiB = max(busy, cpuTime(b, proc)-before), max(rssKiB, numberAfter(b, proc+"/status", "VmRSS:"))
		testenv.Require(b, cmd.Process.Signal(syscall.SIGTERM))
		testenv.Require(b, cmd.Wait())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ready.Seconds()*1000, "ms-to-ready")
	b.ReportMetric(float64(rssKiB)/1024, "MiB-RSS")
	b.ReportMetric(100*busy.Seconds()/idleFor.Seconds(), "%-CPU")
}

// timeUntilReady starts cmd, and waits for the line that a server logs once /readyz succeeds.
func timeUntilReady(b *testing.B, cmd *exec.Cmd) time.Duration {
	log, err := cmd.StderrPipe()
	testenv.Require(b, err)
	began := time.Now()
	testenv.Require(b, cmd.Start())
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if last = lines.Text(); strings.Contains(last, "msg=ready") {
			return time.Since(began)
		}
	}
	b.Fatalf("the server ended: %s", last)
	return 0
}

// cpuTime adds up the scheduler's count for each thread, which is finer than the process's clock ticks.
func cpuTime(b *testing.B, proc string) (total time.Duration) {
	threads, err := filepath.Glob(proc + "/task/*/schedstat")
	if err != nil || len(threads) == 0 {
		b.Skip("this kernel keeps no schedstat")
	}
	for _, thread := range threads {
		total += time.Duration(numberAfter(b, thread, ""))
	}
	return total
}

func numberAfter(b *testing.B, path, label string) (n int64) {
	text, err := os.ReadFile(path)
	testenv.Require(b, err)
	_, rest, _ := strings.Cut(string(text), label)
	_, err = fmt.Sscan(rest, &n)
	testenv.Require(b, err)
	return n
}
