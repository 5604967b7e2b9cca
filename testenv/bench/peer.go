package main

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"

	"mqbridge/testenv"
)

// startServer runs a program until t ends, and shows the end of its log if t has failed.
func startServer(t *scope, cmd *exec.Cmd) *testenv.Process {
	cmd.Dir = t.TempDir()
	logPath := filepath.Join(cmd.Dir, "output.log")
	process, err := testenv.StartProcess(cmd, logPath)
	testenv.Require(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", cmd.Args[0], testenv.Tail(logPath, 30))
		}
	})
	return process
}

func reservePort(t *scope) string {
	port, err := testenv.ReservePort()
	testenv.Require(t, err)
	return strconv.Itoa(port)
}

// accepts is a readiness check for Process.Await.
func accepts(addr string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
