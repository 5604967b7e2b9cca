package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
)

// Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Try runs `bridge args...` with the server's settings, and returns its result.
func (s *Server) Try(stdin string, args ...string) Result {
	s.t.Helper()
	return s.run(s.env, stdin, Binary(s.t), args...)
}

// Do is Try for a command that must succeed. It returns the standard output.
func (s *Server) Do(stdin string, args ...string) string {
	s.t.Helper()
	return s.mustSucceed("bridge "+strings.Join(args, " "), s.Try(stdin, args...))
}

// Shell runs a command line, which must succeed, as a user would in a new
// terminal in the server's working folder. It returns the standard output.
func (s *Server) Shell(line string) string {
	s.t.Helper()
	testenv.RequireTools(s.t, "bash")
	return s.mustSucceed(line, s.run(CleanEnv(s.t), "", "bash", "-e", "-o", "pipefail", "-c", line))
}

// Status returns what `bridge status --json` prints.
func (s *Server) Status() apiclient.Status {
	s.t.Helper()
	var status apiclient.Status
	testenv.Require(s.t, json.Unmarshal([]byte(s.Do("", "status", "--json")), &status))
	return status
}

// ConnName returns MQAddr as MQ's clients spell it: host(port).
func (s *Server) ConnName() string { return strings.Replace(s.MQAddr, ":", "(", 1) + ")" }

// AwaitSink waits until the sink of a kind, such as "kafka", meets a condition.
func (s *Server) AwaitSink(kind, what string, met func(apiclient.SinkStatus) bool) (sink apiclient.SinkStatus) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprintf("the %s sink %s", kind, what), func() error {
		status, err := s.Client.Status(s.t.Context())
		testenv.Require(s.t, err)
		for _, sink = range status.Sinks {
			if sink.Kind == kind && met(sink) {
				return nil
			}
		}
		return fmt.Errorf("the sinks are %+v", status.Sinks)
	})
	return sink
}

// AwaitDrained waits until the sinks of the kinds given have settled every message.
func (s *Server) AwaitDrained(kinds ...string) {
	s.t.Helper()
	for _, kind := range kinds {
		s.AwaitSink(kind, "to drain", func(sink apiclient.SinkStatus) bool {
			return sink.Backlog == 0 && sink.State == "running"
		})
	}
}

func (s *Server) run(env []string, stdin, program string, args ...string) Result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), testenv.Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, env, 10*time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		s.t.Fatalf("%s: %v\n%s", cmd, errors.Join(err, ctx.Err()), &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

func (s *Server) mustSucceed(command string, result Result) string {
	s.t.Helper()
	if result.ExitCode != 0 {
		s.t.Fatalf("%s: exit code %d\n%.2000s%s", command, result.ExitCode, result.Stdout, result.Stderr)
	}
	return result.Stdout
}
