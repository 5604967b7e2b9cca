//go:build linux && amd64

package campaign

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"mqbridge/testenv"
)

// process is a server that faults can strike: a daemon, or one of NATS's.
type process interface {
	Kill() error
	Restart(context.Context) error
	Freeze() error
	Thaw() error
}

// daemon is a server process that keeps its folder and ports across restarts.
type daemon struct {
	name     string
	command  func() *exec.Cmd
	readyURL string
	logPath  string
	// process is nil from a kill to the next start.
	process atomic.Pointer[testenv.Process]
	frozen  atomic.Bool
}

func startDaemon(t *testing.T, name, readyURL string, command func() *exec.Cmd) *daemon {
	d := &daemon{name: name, command: command, readyURL: readyURL}
	d.logPath = filepath.Join(t.ArtifactDir(), strings.ReplaceAll(name, " ", "")+".log")
	t.Cleanup(func() {
		if err := d.Kill(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", name, testenv.Tail(d.logPath, 30))
		}
	})
	testenv.Require(t, d.Restart(t.Context()))
	return d
}

func (d *daemon) Restart(ctx context.Context) error {
	if err := d.Kill(); err != nil {
		return err
	}
	process, err := testenv.StartProcess(d.command(), d.logPath)
	if err == nil {
		d.process.Store(process)
		err = process.Await(ctx, d.ready)
	}
	if err != nil {
		return fmt.Errorf("start %s: %w", d.name, err)
	}
	return nil
}

func (d *daemon) ready(ctx context.Context) error {
	_, err := probe(ctx, d.readyURL)
	return err
}

// alive fails if the process has ended without a kill.
func (d *daemon) alive() error {
	if process := d.process.Load(); process != nil {
		select {
		case <-process.Done():
			if d.process.Load() == process {
				return fmt.Errorf("%s ended by itself", d.name)
			}
		default:
		}
	}
	return nil
}

func (d *daemon) Kill() error {
	err := d.alive()
	if process := d.process.Swap(nil); process != nil {
		process.Kill()
	}
	return err
}

// stop ends the process in order, and fails unless it exits 0.
func (d *daemon) stop() error {
	if err := d.alive(); err != nil {
		return err
	}
	return d.process.Swap(nil).Terminate()
}

func (d *daemon) Freeze() error {
	d.frozen.Store(true)
	return d.signal(syscall.SIGSTOP)
}

func (d *daemon) Thaw() error {
	defer d.frozen.Store(false)
	return d.signal(syscall.SIGCONT)
}

func (d *daemon) signal(signal syscall.Signal) error {
	if err := d.alive(); err != nil {
		return err
	}
	return syscall.Kill(d.process.Load().PID(), signal)
}

// probe returns the headers of a URL that answers 200.
func probe(ctx context.Context, url string) (http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return response.Header, nil
}
