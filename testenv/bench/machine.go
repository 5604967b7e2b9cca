package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"mqbridge/testenv"
)

// hardware describes the machine, and the file system that holds the servers' data.
func hardware(t *scope) string {
	out, err := exec.Command("df", "--output=fstype", os.TempDir()).Output()
	testenv.Require(t, err)
	fileSystem := strings.Fields(string(out))[1]
	if fileSystem == "tmpfs" {
		fileSystem += " (where a sync does nothing: set TMPDIR to a folder on a disk)"
	}
	var kibibytes float64
	_, err = fmt.Sscan(procField(t, "/proc/meminfo", "MemTotal"), &kibibytes)
	testenv.Require(t, err)
	return fmt.Sprintf("%d cores (%s), %.0f GiB, %s, %s.",
		runtime.NumCPU(), procField(t, "/proc/cpuinfo", "model name"), kibibytes/(1<<20), fileSystem, runtime.Version())
}

// procField returns the value in the first "name: value" line of a file.
func procField(t *scope, path, name string) string {
	text, err := os.ReadFile(path)
	testenv.Require(t, err)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}

// cpuTime returns the user and system time that a process has used, to 10 ms.
func cpuTime(t *scope, pid int) time.Duration {
	const tick, userTimeField = 10 * time.Millisecond, 11
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	testenv.Require(t, err)
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(fields[userTimeField]+" "+fields[userTimeField+1], &user, &system)
	testenv.Require(t, err)
	return (user + system) * tick
}

// freeze suspends servers that testenv.StartProcess started, until thaw.
func freeze(t *scope, pids ...int) { signalGroups(t, syscall.SIGSTOP, pids) }
func thaw(t *scope, pids ...int)   { signalGroups(t, syscall.SIGCONT, pids) }

func signalGroups(t *scope, signal syscall.Signal, leaders []int) {
	for _, pid := range leaders {
		if err := syscall.Kill(-pid, signal); err != nil {
			t.Errorf("signal process %d: %v", pid, err)
		}
	}
}
