package main

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"syscall"
)

// SIGUSR1 starts a CPU profile. SIGUSR2 saves it under the process's id.
func init() {
	start, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(start, syscall.SIGUSR1)
	signal.Notify(stop, syscall.SIGUSR2)
	path := filepath.Join(os.Getenv("BENCH_PROFILE_DIR"), fmt.Sprint(os.Getpid()))
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	go func() {
		for range start {
			var profile bytes.Buffer
			must(pprof.StartCPUProfile(&profile))
			<-stop
			pprof.StopCPUProfile()
			must(os.WriteFile(path+".part", profile.Bytes(), 0o644))
			must(os.Rename(path+".part", path))
		}
	}()
}
