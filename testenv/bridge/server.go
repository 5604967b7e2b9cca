// Package bridge runs the real bridge binary on free loopback ports.
package bridge

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

// Options describe a server. The zero value is `bridge serve` with no set-up.
type Options struct {
	// Config is the text of the YAML file, and MQSC that of the start-up script.
	Config, MQSC string
	// AdminPassword and AppPassword are those of the built-in users.
	AdminPassword, AppPassword string
	// TLS gives the server a certificate from a new Authority, which it trusts for
	// clients' certificates too. That turns HTTPS on, and TLS for MQ clients if there is a password,
	// unless Env sets BRIDGE_PLAINTEXT_PASSWORDS.
	TLS bool
	// Worker is the text of a Kafka Connect worker file. With it, the Connect API is served.
	Worker string
	// Connectors are the texts of .properties files. With any, the command is `bridge connect`.
	Connectors []string
	// Env holds further NAME=value settings, for the server and its commands alike.
	Env []string
}

// Server is a `bridge serve` that keeps its folder and ports across restarts.
// Its methods fail the test that made it, and belong to that test's goroutine.
type Server struct {
	// URL is where REST is served, and MetricsURL where /healthz and /readyz are.
	URL, MetricsURL string
	// ConnectURL is where the Connect API is, if Options.Worker is set.
	ConnectURL string
	// MQAddr is the host:port for MQ clients.
	MQAddr string
	// Authority and Certificate, whose common name is "bridge", are set by Options.TLS.
	Authority   *certs.Authority
	Certificate certs.Pair
	// Dir is the working folder, and DataDir the data folder within it.
	Dir, DataDir string
	// Client calls /api/v1 as the commands do: as admin, or else app. It is safe for concurrent use.
	Client *apiclient.Client

	t       testing.TB
	env     []string
	args    []string
	logPath string
	process *testenv.Process
}

// Run starts a server and waits until it is ready. It is killed when the test
// ends, and its log is shown if the test has failed.
func Run(t testing.TB, o Options) *Server {
	t.Helper()
	s := New(t, o)
	s.Start()
	return s
}

// New is Run without the start.
func New(t testing.TB, o Options) *Server {
	t.Helper()
	dir, httpAddr, metricsAddr := t.TempDir(), testenv.FreeAddr(t), testenv.FreeAddr(t)
	s := &Server{
		MQAddr: testenv.FreeAddr(t), MetricsURL: "http://" + metricsAddr,
		Dir: dir, DataDir: filepath.Join(dir, "data"),
		t: t, args: []string{"serve"}, logPath: filepath.Join(dir, "serve.log"),
	}
	s.env = append(CleanEnv(t),
		"BRIDGE_MQ_ADDR="+s.MQAddr,
		"BRIDGE_HTTP_ADDR="+httpAddr,
		"BRIDGE_METRICS_ADDR="+metricsAddr,
		"BRIDGE_ADMIN_PASSWORD="+o.AdminPassword,
		"BRIDGE_APP_PASSWORD="+o.AppPassword)
	if o.TLS {
		s.setCertificates()
	}
	s.setFile("BRIDGE_CONFIG", "bridge.yaml", o.Config)
	s.setFile("BRIDGE_MQSC", "startup.mqsc", o.MQSC)
	if o.Worker != "" {
		s.setConnect(o)
	}
	s.env = append(s.env, o.Env...)

	client, err := config.LoadClient(s.env)
	testenv.Require(t, err)
	s.URL = client.URL
	if strings.HasPrefix(s.URL, "https:") {
		s.ConnectURL = strings.Replace(s.ConnectURL, "http:", "https:", 1)
	}
	s.Client, err = apiclient.New(apiclient.Options{URL: s.URL, User: client.User, Password: string(client.Password), TLS: client.TLS})
	testenv.Require(t, err)
	t.Cleanup(s.finish)
	return s
}

// CleanEnv returns the environment of a new shell: the binary is on PATH, and
// none of the bridge's settings is set.
func CleanEnv(t testing.TB) []string {
	t.Helper()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "BRIDGE_") || strings.HasPrefix(entry, "MQ_")
	})
	path := filepath.Dir(Binary(t)) + string(filepath.ListSeparator) + os.Getenv("PATH")
	return append(env, "PATH="+path, "no_proxy=127.0.0.1,localhost", "GORACE=atexit_sleep_ms=0")
}

func (s *Server) setCertificates() {
	var err error
	s.Authority, err = certs.NewAuthority(s.t.TempDir())
	testenv.Require(s.t, err)
	s.Certificate, err = s.Authority.Issue("bridge")
	testenv.Require(s.t, err)
	command, err := s.Authority.Issue("bridge-command")
	testenv.Require(s.t, err)
	s.env = append(s.env,
		"BRIDGE_TLS_CERT="+s.Certificate.CertFile, "BRIDGE_TLS_KEY="+s.Certificate.KeyFile, "BRIDGE_TLS_CLIENT_CA="+s.Authority.CertFile,
		"BRIDGE_CA="+s.Authority.CertFile, "BRIDGE_CERT="+command.CertFile, "BRIDGE_KEY="+command.KeyFile)
}

func (s *Server) setConnect(o Options) {
	const worker = "worker.properties"
	addr := testenv.FreeAddr(s.t)
	s.ConnectURL, s.env = "http://"+addr, append(s.env, "BRIDGE_CONNECT_ADDR="+addr)
	s.setFile("BRIDGE_CONNECT_WORKER", worker, o.Worker)
	if len(o.Connectors) > 0 {
		s.args = []string{"connect", worker}
	}
	for i, text := range o.Connectors {
		name := fmt.Sprintf("connector%d.properties", i+1)
		testenv.Require(s.t, os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600))
		s.args = append(s.args, name)
	}
}

func (s *Server) setFile(variable, name, text string) {
	if text != "" {
		path := filepath.Join(s.Dir, name)
		testenv.Require(s.t, os.WriteFile(path, []byte(text), 0o600))
		s.env = append(s.env, variable+"="+path)
	}
}

// Start starts the server, or starts it again, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	s.start("/readyz")
}

// Join is Start for a replicated server, which may lead or stand by.
func (s *Server) Join() {
	s.t.Helper()
	s.start("/startupz")
}

// AwaitLead waits until a replicated server leads, and is ready.
func (s *Server) AwaitLead() {
	s.t.Helper()
	testenv.Require(s.t, s.await("/readyz"))
}

// Setenv changes a setting for the commands, and for the server from its next start.
func (s *Server) Setenv(name, value string) { s.env = append(s.env, name+"="+value) }

// Signal sends the server a signal, such as SIGSTOP.
func (s *Server) Signal(signal syscall.Signal) {
	s.t.Helper()
	testenv.Require(s.t, syscall.Kill(s.process.PID(), signal))
}

func (s *Server) start(probe string) {
	s.t.Helper()
	if s.process != nil {
		s.t.Fatal("the bridge is running already")
	}
	cmd := exec.Command(Binary(s.t), s.args...)
	cmd.Dir, cmd.Env = s.Dir, s.env
	var err error
	if s.process, err = testenv.StartProcess(cmd, s.logPath); err == nil {
		err = s.await(probe)
	}
	if err != nil {
		s.t.Fatalf("start the bridge: %v", err)
	}
}

func (s *Server) await(path string) error {
	return s.process.Await(s.t.Context(), func(ctx context.Context) error { return s.Probe(ctx, path) })
}

// Probe fails unless a path of the metrics port, such as /healthz, answers 200.
func (s *Server) Probe(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.MetricsURL+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", path, response.Status)
	}
	return nil
}

// Kill ends the server with SIGKILL. It fails the test if the server had ended by itself.
func (s *Server) Kill() {
	s.t.Helper()
	select {
	case <-s.process.Done():
		s.t.Error("the bridge ended by itself")
	default:
		s.process.Kill()
	}
	s.process = nil
}

// Stop ends the server with SIGTERM, and fails the test unless it exits 0.
func (s *Server) Stop() {
	s.t.Helper()
	err := s.process.Terminate()
	s.process = nil
	if err != nil {
		s.t.Fatalf("stop the bridge: %v", err)
	}
}

// Log returns all that the server has printed, over all its runs.
func (s *Server) Log() string {
	s.t.Helper()
	text, err := os.ReadFile(s.logPath)
	testenv.Require(s.t, err)
	return string(text)
}

// RSS returns the server's resident memory in bytes.
func (s *Server) RSS() int64 {
	s.t.Helper()
	testenv.RequireTools(s.t, "ps")
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.process.PID())).Output()
	testenv.Require(s.t, err)
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
	testenv.Require(s.t, err)
	return kibibytes << 10
}

func (s *Server) finish() {
	if s.process != nil {
		s.Kill()
	}
	log, err := os.ReadFile(s.logPath)
	if err != nil {
		return // it never started
	}
	// A killed process cannot report a race by its exit status.
	if _, race, found := strings.Cut(string(log), "WARNING: DATA RACE"); found {
		s.t.Errorf("the bridge has a data race:%.8000s", race)
	}
	if s.t.Failed() {
		s.t.Logf("the end of the log of %s:\n%s", s.URL, testenv.Tail(s.logPath, 60))
	}
}
