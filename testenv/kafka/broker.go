// Package kafka runs a real Apache Kafka broker: one KRaft node on loopback.
//
// A test calls [Run]. A broker takes seconds to start, so tests that leave it
// running do better to share one, as subtests with a topic each.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

// Version is the release of Apache Kafka that runs by default, and Version3 one
// with the older transaction protocol.
const (
	Version  = "4.3.1"
	Version3 = "3.9.1"
)

// Options describe a broker. The zero value is a plain one on a free port.
type Options struct {
	// Version is the release of Apache Kafka, or blank for the default.
	Version string
	// Port is the plain listener's port; 0 takes a free one.
	Port int
	// Secure adds the SASL_SSL and SSL listeners, and an authorizer that
	// denies their users whatever no ACL allows.
	Secure bool
	// Relays adds a plain listener for each address, which the broker advertises
	// as its own. The test must relay from there to the one in Broker.Relayed.
	Relays []string
	// Properties are set in server.properties, over the defaults. Among those,
	// auto.create.topics.enable is false.
	Properties map[string]string
}

// Broker is one Kafka node. One goroutine at a time may start and stop it.
type Broker struct {
	// Addr is the plain listener. Its clients are super users.
	Addr string
	// Relayed are the listeners behind Options.Relays, in the same order.
	Relayed []string

	// The rest is set only with Options.Secure.

	// SASLAddr is SASL_SSL: PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512 for User
	// and Password, and OAUTHBEARER for an UnsecuredToken.
	SASLAddr string
	// MutualTLSAddr is SSL. It demands a certificate from Authority, whose
	// common name is the user.
	MutualTLSAddr string
	// Authority signed the broker's certificate.
	Authority *certs.Authority
	// ClientCert is User's certificate.
	ClientCert certs.Pair

	dir       string
	classPath string
	process   *testenv.Process
}

// Run starts a broker that lasts until the test ends. Without Java or the jars
// it ends the test as testenv.Require does.
func Run(t testing.TB, o Options) *Broker {
	t.Helper()
	b, err := New(t.Context(), t.TempDir(), o)
	testenv.Require(t, err)
	t.Cleanup(func() {
		b.Kill()
		if t.Failed() {
			t.Logf("the end of Kafka's log:\n%s", b.logTail())
		}
	})
	testenv.Require(t, b.Start(t.Context()))
	return b
}

// New prepares a broker, not yet started, in dir. Data already there is kept.
// It returns testenv.ErrUnavailable if Java or the jars cannot be had.
func New(ctx context.Context, dir string, o Options) (*Broker, error) {
	if err := testenv.FindJava(ctx); err != nil {
		return nil, err
	}
	classPath, err := testenv.ClassPath(ctx, "org.apache.kafka:kafka_2.13:"+cmp.Or(o.Version, Version), "org.slf4j:slf4j-simple:1.7.36")
	if err != nil {
		return nil, err
	}
	b := &Broker{dir: dir, classPath: classPath}
	if err := b.configure(o); err != nil {
		return nil, fmt.Errorf("configure Kafka: %w", err)
	}
	format := []string{"format", "--ignore-formatted", "--cluster-id", clusterID(dir), "--config", b.propertiesPath()}
	if o.Secure {
		format = append(format, scramArguments()...)
	}
	if out, err := b.java(ctx, "kafka.tools.StorageTool", format...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("format Kafka's storage: %w\n%s", err, out)
	}
	return b, nil
}

// Start starts the broker and waits until it serves clients. After Stop or
// Kill it comes back with the same data and ports.
func (b *Broker) Start(ctx context.Context) error {
	if b.process != nil {
		return errors.New("start Kafka: it is running already")
	}
	// Otherwise whatever holds the port would answer the readiness probe.
	listener, err := net.Listen("tcp", b.Addr)
	if err != nil {
		return fmt.Errorf("start Kafka: %w", err)
	}
	listener.Close()

	cmd := b.java(context.WithoutCancel(ctx), "kafka.Kafka", b.propertiesPath())
	if b.process, err = testenv.StartProcess(cmd, b.LogPath()); err != nil {
		return fmt.Errorf("start Kafka: %w", err)
	}
	if err := b.process.Await(ctx, b.serving); err != nil {
		b.Kill()
		return fmt.Errorf("start Kafka: %w\n%s", err, b.logTail())
	}
	return nil
}

// Stop shuts the broker down in good order, if it is running.
func (b *Broker) Stop() error {
	if b.process == nil {
		return nil
	}
	err := b.process.Terminate()
	b.process = nil
	const javaExitOnSIGTERM = 143
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && exit.ExitCode() == javaExitOnSIGTERM {
		return nil
	}
	return fmt.Errorf("stop Kafka: %w\n%s", err, b.logTail())
}

// Kill ends the broker with SIGKILL, if it is running.
func (b *Broker) Kill() {
	if b.process != nil {
		b.process.Kill()
		b.process = nil
	}
}

// Done is closed when the running broker exits.
func (b *Broker) Done() <-chan struct{} { return b.process.Done() }

// LogPath is the file that holds the broker's output, from all its runs.
func (b *Broker) LogPath() string { return filepath.Join(b.dir, "kafka.log") }

func (b *Broker) logTail() string { return testenv.Tail(b.LogPath(), 30) }

func (b *Broker) propertiesPath() string { return filepath.Join(b.dir, "server.properties") }

func (b *Broker) serving(ctx context.Context) error {
	// A new client each time, so that no back-off or cached metadata delays the answer.
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr), kgo.RequestRetries(0))
	if err != nil {
		return err
	}
	defer client.Close()
	brokers, err := kadm.NewClient(client).ListBrokers(ctx)
	if err == nil && len(brokers) == 0 {
		return errors.New("the broker is still fenced")
	}
	return err
}

// java trades peak speed for a quick start and a small heap.
func (b *Broker) java(ctx context.Context, class string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "java", append([]string{
		"-Xms128m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
		class,
	}, args...)...)
	cmd.Env = append(os.Environ(), "CLASSPATH="+b.classPath)
	return cmd
}
