package nats

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"

	"mqbridge/testenv"
)

// Process is one nats-server process. It keeps its ports and its store across
// restarts, and is killed when the test ends. Its methods return errors, so any
// goroutine may call them.
type Process struct {
	// Name is what JetStream calls the server.
	Name string
	// Addr is where clients connect, as "host:port", and URL is the same as a URL.
	Addr, URL string
	// MonitorURL is the root of the server's monitoring pages.
	MonitorURL string
	// StoreDir is the folder that holds the server's streams.
	StoreDir string

	program, configPath, logPath string
	// running is nil from a kill to the next start.
	running atomic.Pointer[testenv.Process]
}

// PID returns the process id, or 0 after a kill.
func (p *Process) PID() int {
	if running := p.running.Load(); running != nil {
		return running.PID()
	}
	return 0
}

// Alive fails if the process has ended without a kill.
func (p *Process) Alive() error {
	if running := p.running.Load(); running != nil {
		select {
		case <-running.Done():
			if p.running.Load() == running {
				return fmt.Errorf("the NATS server %s ended by itself", p.Name)
			}
		default:
		}
	}
	return nil
}

// Kill sends SIGKILL and waits for the exit. It fails only as Alive does.
func (p *Process) Kill() error {
	err := p.Alive()
	if running := p.running.Swap(nil); running != nil {
		running.Kill()
	}
	return err
}

// Wipe kills the server and empties its store, as a replaced disk would.
func (p *Process) Wipe() error {
	if err := p.Kill(); err != nil {
		return err
	}
	return os.RemoveAll(p.StoreDir)
}

// Restart kills the server if need be, and returns once it accepts clients
// again. It does not wait for a quorum: Processes.Healthy does.
func (p *Process) Restart(ctx context.Context) error {
	if err := p.Kill(); err != nil {
		return err
	}
	running, err := testenv.StartProcess(exec.Command(p.program, "--config", p.configPath), p.logPath)
	if err == nil {
		p.running.Store(running)
		err = running.Await(ctx, func(ctx context.Context) error {
			return p.monitor(ctx, "/healthz?js-enabled-only=true", new(struct{}))
		})
	}
	if err != nil {
		return fmt.Errorf("start the NATS server %s: %w", p.Name, err)
	}
	return nil
}

// Freeze stops the process with its connections open, until Thaw.
func (p *Process) Freeze() error { return p.signal(syscall.SIGSTOP) }

// Thaw lets a frozen process carry on.
func (p *Process) Thaw() error { return p.signal(syscall.SIGCONT) }

func (p *Process) signal(signal syscall.Signal) error {
	if err := p.Alive(); err != nil {
		return err
	}
	pid := p.PID()
	if pid == 0 {
		return fmt.Errorf("the NATS server %s is not running", p.Name)
	}
	return syscall.Kill(pid, signal)
}

// monitor decodes a monitoring page, and fails unless its status is 200.
func (p *Process) monitor(ctx context.Context, path string, page any) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.MonitorURL+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the NATS server %s answered %s: %s", p.Name, response.Status, body)
	}
	return json.Unmarshal(body, page)
}
