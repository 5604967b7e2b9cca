// Package nats runs real NATS servers with JetStream on loopback, alone or as a
// cluster: inside the test process, which is quick, or as processes of their own,
// which can be killed and frozen.
package nats

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/testenv"
)

// Server is one NATS server. It keeps its ports and its store across restarts,
// and stops when the test ends.
type Server struct {
	// URL is where clients connect.
	URL string

	t       testing.TB
	options *server.Options
	running *server.Server
}

// Start runs a server, after each of configure has had its way with the options.
func Start(t testing.TB, configure ...func(*server.Options)) *Server {
	t.Helper()
	s := newServer(t, configure)
	s.Restart()
	return s
}

func newServer(t testing.TB, configure []func(*server.Options)) *Server {
	t.Helper()
	port := reservePort(t)
	s := &Server{URL: "nats://" + testenv.Loopback(port), t: t, options: &server.Options{
		Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true,
		// The defaults of 2 seconds fail logins on a loaded machine.
		AuthTimeout: testenv.Patience.Seconds(), TLSTimeout: testenv.Patience.Seconds(),
	}}
	for _, change := range configure {
		change(s.options)
	}
	t.Cleanup(s.Stop)
	return s
}

func reservePort(t testing.TB) int {
	t.Helper()
	port, err := testenv.ReservePort()
	testenv.Require(t, err)
	return port
}

// StoreDir is the folder that holds the server's streams.
func (s *Server) StoreDir() string { return s.options.StoreDir }

// Stop shuts the server down, if it is running, and waits for that.
func (s *Server) Stop() {
	if s.running != nil {
		s.running.Shutdown()
		s.running.WaitForShutdown()
		s.running = nil
	}
}

// Restart stops the server if need be, and returns once it accepts clients again.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	running, err := server.NewServer(s.options.Clone())
	testenv.Require(s.t, err)
	s.running = running
	running.Start()
	if !running.ReadyForConnections(testenv.Patience) {
		s.t.Fatalf("the NATS server at %s did not start", s.URL)
	}
}

// Cluster is servers that replicate streams among themselves.
type Cluster struct {
	// URL lists every server's address, with commas between them.
	URL string
	// Servers has each server by the name under which JetStream reports it.
	Servers map[string]*Server
}

// StartCluster runs size servers, and returns once they can place a stream on all of them.
func StartCluster(t testing.TB, size int, configure ...func(*server.Options)) *Cluster {
	t.Helper()
	c := &Cluster{Servers: map[string]*Server{}}
	var urls, routes []string
	for i := range size {
		s := newServer(t, configure)
		s.options.ServerName = fmt.Sprint("n", i+1)
		s.options.Cluster.Name, s.options.Cluster.Host, s.options.Cluster.Port = "test", "127.0.0.1", reservePort(t)
		c.Servers[s.options.ServerName] = s
		urls, routes = append(urls, s.URL), append(routes, "nats://"+testenv.Loopback(s.options.Cluster.Port))
	}
	c.URL = strings.Join(urls, ",")
	for _, s := range c.Servers {
		s.options.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		s.Restart()
	}
	testenv.Eventually(t, "the NATS cluster to form", func() error {
		for _, s := range c.Servers {
			if s.running.JetStreamIsLeader() && len(s.running.JetStreamClusterPeers()) == size {
				return nil
			}
		}
		return fmt.Errorf("no server leads all %d", size)
	})
	return c
}

// Connect returns a client that outlasts restarts, and closes when the test ends.
func Connect(t testing.TB, url string, options ...nats.Option) jetstream.JetStream {
	t.Helper()
	patient := []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(10 * time.Millisecond), nats.Timeout(testenv.Patience)}
	conn, err := nats.Connect(url, append(patient, options...)...)
	testenv.Require(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	testenv.Require(t, err)
	return js
}

// Messages returns all that a stream holds, in order, without consuming any.
func Messages(ctx context.Context, js jetstream.JetStream, name string) ([]*jetstream.RawStreamMsg, error) {
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	var messages []*jetstream.RawStreamMsg
	for next := uint64(1); uint64(len(messages)) < stream.CachedInfo().State.Msgs; {
		m, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(">"))
		if err != nil {
			return nil, err
		}
		messages, next = append(messages, m), m.Sequence+1
	}
	return messages, nil
}
