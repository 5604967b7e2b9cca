// Package connect runs real Kafka Connect, in distributed mode on loopback, with
// IBM's MQ source connector. Its tests hold the bridge to what that pair does.
package connect

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

// JarVariable names the variable that holds the path of IBM's connector, as one
// jar with its dependencies.
const JarVariable = "TESTENV_MQ_CONNECTOR_JAR"

// ConnectorClass is the class of IBM's connector.
const ConnectorClass = "com.ibm.eventstreams.connect.mqsource.MQSourceConnector"

var artifacts = []string{
	"org.apache.kafka:connect-runtime:" + kafka.Version,
	"org.apache.kafka:connect-json:" + kafka.Version,
	"org.apache.kafka:connect-transforms:" + kafka.Version,
	"org.slf4j:slf4j-simple:1.7.36",
}

// Options describe a worker.
type Options struct {
	// Broker is the Kafka that the worker uses. Several workers may share one.
	Broker *kafka.Broker
	// ExactlyOnce sets exactly.once.source.support.
	ExactlyOnce bool
	// Worker holds properties over the defaults. Among those, keys and values go
	// through JsonConverter, as in the worker file that Kafka ships.
	Worker map[string]string
}

// Worker is a Connect cluster of one process.
type Worker struct {
	// URL is where the REST API is served.
	URL string
	// LogPath is the file that holds the worker's warnings and errors.
	LogPath string
	// PID is the JVM's process id.
	PID int
}

// RequireJar returns the path of IBM's connector, or skips the test. It skips
// under TESTENV_REQUIRE too, as the tests have no way to fetch the jar.
func RequireJar(t testing.TB) string {
	t.Helper()
	jar := os.Getenv(JarVariable)
	if jar == "" {
		t.Skipf("set %s to the path of IBM's kafka-connect-mq-source jar with its dependencies", JarVariable)
	}
	jar, err := filepath.Abs(jar)
	if err == nil {
		_, err = os.Stat(jar)
	}
	if err != nil {
		t.Fatalf("%s: %v", JarVariable, err)
	}
	return jar
}

// Run starts a worker that lasts until the test ends, and waits until it is
// healthy. Without IBM's jar it skips the test, as RequireJar does.
func Run(t testing.TB, o Options) *Worker {
	t.Helper()
	jar := RequireJar(t)
	testenv.Require(t, testenv.FindJava(t.Context()))
	classPath, err := testenv.ClassPath(t.Context(), artifacts...)
	testenv.Require(t, err)

	dir := t.TempDir()
	port, err := testenv.ReservePort()
	testenv.Require(t, err)
	w := &Worker{URL: "http://" + testenv.Loopback(port), LogPath: filepath.Join(dir, "connect.log")}
	writeProperties(t, filepath.Join(dir, "worker.properties"), o.properties(w.URL, fmt.Sprint("connect-", port)))

	java := exec.Command("java",
		"-Xms128m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"org.apache.kafka.connect.cli.ConnectDistributed", "worker.properties")
	java.Dir = dir
	// The connector comes last, so that Connect's own libraries win over those that it bundles.
	java.Env = append(os.Environ(), "CLASSPATH="+strings.Join([]string{classPath, pluginManifest(t), jar}, string(filepath.ListSeparator)))
	process, err := testenv.StartProcess(java, w.LogPath)
	testenv.Require(t, err)
	w.PID = process.PID()
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("the end of Kafka Connect's log:\n%s", testenv.Tail(w.LogPath, 30))
		}
	})
	if err := process.Await(t.Context(), w.healthy); err != nil {
		t.Fatalf("start Kafka Connect: %v", err)
	}
	return w
}

func (o Options) properties(url, group string) map[string]string {
	properties := map[string]string{
		"bootstrap.servers":         o.Broker.Addr,
		"listeners":                 url,
		"group.id":                  group,
		"plugin.discovery":          "service_load",
		"key.converter":             "org.apache.kafka.connect.json.JsonConverter",
		"value.converter":           "org.apache.kafka.connect.json.JsonConverter",
		"offset.storage.partitions": "1",
		"status.storage.partitions": "1",
	}
	for _, store := range []string{"config", "offset", "status"} {
		properties[store+".storage.topic"] = group + "-" + store
		properties[store+".storage.replication.factor"] = "1"
	}
	if o.ExactlyOnce {
		properties["exactly.once.source.support"] = "enabled"
	}
	maps.Copy(properties, o.Worker)
	return properties
}

// pluginManifest returns a class path folder that declares the connector as a
// service. IBM's jar does not, and scanning every class for it is slow.
func pluginManifest(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	services := filepath.Join(root, "META-INF", "services")
	testenv.Require(t, os.MkdirAll(services, 0o755))
	testenv.Require(t, os.WriteFile(filepath.Join(services, "org.apache.kafka.connect.source.SourceConnector"), []byte(ConnectorClass), 0o644))
	return root
}

func writeProperties(t testing.TB, path string, properties map[string]string) {
	t.Helper()
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", name, properties[name])
	}
	testenv.Require(t, os.WriteFile(path, []byte(text.String()), 0o600))
}

func (w *Worker) healthy(ctx context.Context) error {
	_, err := send(ctx, http.MethodGet, w.URL+"/health", "")
	return err
}

// send makes a REST call that must succeed, and returns the body of the reply.
func send(ctx context.Context, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reply)
	}
	return reply, err
}
