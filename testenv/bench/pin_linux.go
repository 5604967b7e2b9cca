package main

import (
	"errors"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"mqbridge/testenv"
)

// pinClients keeps this process on one core until t ends. Servers must have been
// started, as they would inherit that.
func pinClients(t *scope) {
	var all, one unix.CPUSet
	testenv.Require(t, unix.SchedGetaffinity(0, &all))
	for cpu, found := 0, 0; found < all.Count(); cpu++ {
		if all.IsSet(cpu) {
			found++
			one.Zero()
			one.Set(cpu)
		}
	}
	procs := runtime.GOMAXPROCS(1)
	confineThreads(t, &one)
	t.Cleanup(func() {
		confineThreads(t, &all)
		runtime.GOMAXPROCS(procs)
	})
}

func confineThreads(t *scope, cores *unix.CPUSet) {
	threads, err := os.ReadDir("/proc/self/task")
	testenv.Require(t, err)
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		testenv.Require(t, err)
		if err := unix.SchedSetaffinity(id, cores); !errors.Is(err, unix.ESRCH) {
			testenv.Require(t, err)
		}
	}
}
