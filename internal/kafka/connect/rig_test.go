package connect

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/goleak"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a server with a queue Q and a Kafka with a topic t. Configs may read files in dir.
type rig struct {
	*testing.T
	dir   string
	kafka *kfake.Cluster
	users *auth.Users
	files []conf.File
	// host is the name of the machine, and replicated makes it a leader.
	host       string
	replicated bool

	log        *os.File
	worker     *conf.Worker
	manager    *mqcore.Manager
	conn       *mqcore.Conn
	sinks      *drain.Set
	connectors *Connectors
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir(), users: auth.New("", ""), kafka: must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t")))}
	t.Cleanup(r.kafka.Close)
	r.log = must(os.Create(filepath.Join(t.TempDir(), "log")))
	t.Cleanup(func() { r.log.Close() })
	r.worker = must(conf.ReadWorker(r.write("worker.properties", "bootstrap.servers="+r.kafka.ListenAddrs()[0]+`
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.converters.ByteArrayConverter
config.providers=file
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
`), conf.Allowed{Paths: []string{r.dir}}))
	r.start()
	t.Cleanup(r.stop)
	r.define("Q")
	return r
}

func (r *rig) start() {
	logger := slog.New(slog.NewTextHandler(r.log, nil))
	var log journal.Log = must(journal.Open(filepath.Join(r.dir, "data"), journal.Options{Logger: logger}))
	if r.replicated {
		log = leaderLog{log}
	}
	r.manager = must(mqcore.OpenLog(log, mqcore.Options{Logger: logger}))
	r.conn = must(r.manager.Connect(mqcore.Identity{Privileged: true}))
	r.connectors = must(Open(Options{
		Manager: r.manager, Worker: r.worker, Users: r.users, Logger: logger, Own: func(host string, _ int) bool { return host == r.host },
	}))
	_, err := r.connectors.Declare(r.files)
	testenv.Require(r, err)
	r.sinks = must(drain.Start(r.manager, r.connectors.Specs(), drain.Options{Logger: logger}))
	testenv.Require(r, r.connectors.Attach(r.Context(), r.sinks))
}

func (r *rig) stop() {
	testenv.Require(r, r.sinks.Stop(context.Background()))
	testenv.Require(r, r.manager.Close())
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	testenv.Require(r, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) define(queue string) {
	testenv.Require(r, r.conn.Define(mqcore.LocalQueue, queue, nil, mqcore.DefineOptions{}))
}

func (r *rig) put(text string) {
	m := message.NewText(text)
	m.Persistence = message.Persistent
	testenv.Require(r, r.conn.Put("Q", m, mqcore.PutOptions{}))
}

func (r *rig) awaitDepth(want int) {
	r.Helper()
	testenv.Eventually(r, "the depth of Q", func() error {
		if depth := must(r.conn.QueueStatus("Q")).Depth; depth != want {
			return fmt.Errorf("it is %d, not %d", depth, want)
		}
		return nil
	})
}

// configWith returns a working config, changed by pairs of key and value.
func configWith(pairs ...string) conf.Config {
	config := conf.Config{
		"connector.class": conf.ConnectorClass, "mq.queue.manager": "QM1", "mq.queue": "Q", "topic": "t",
		"mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder",
	}
	for i := 0; i < len(pairs); i += 2 {
		config[pairs[i]] = pairs[i+1]
	}
	return config
}

func (r *rig) send(line string, body any, adjust ...func(*http.Request)) (int, string) {
	method, path, _ := strings.Cut(line, " ")
	var content io.Reader
	if body != nil {
		content = strings.NewReader(string(must(json.Marshal(body))))
	}
	request, response := httptest.NewRequest(method, "http://localhost"+path, content), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:1"
	for _, change := range adjust {
		change(request)
	}
	r.connectors.Handler().ServeHTTP(response, request)
	return response.Code, response.Body.String()
}

// want makes a call, and returns the reply, which must have the code and all the texts.
func (r *rig) want(line string, body any, code int, texts ...string) string {
	r.Helper()
	got, reply := r.send(line, body)
	for _, text := range append(texts, "") {
		if got != code || !strings.Contains(reply, text) {
			r.Fatalf("%s: got %d %s; want %d with %q", line, got, reply, code, text)
		}
	}
	return reply
}

// awaitStates waits for the states of connector a and of its tasks, and for text in a trace.
func (r *rig) awaitStates(want, text string) {
	r.Helper()
	testenv.Eventually(r, "the status", func() error {
		var status connectorStatus
		reply := r.want("GET /connectors/a/status", nil, 200)
		testenv.Require(r, json.Unmarshal([]byte(reply), &status))
		got := string(status.Connector.State)
		for _, task := range status.Tasks {
			got += " " + string(task.State)
		}
		if got != want || !strings.Contains(reply, text) {
			return fmt.Errorf("got %s; want %s with %q", reply, want, text)
		}
		return nil
	})
}

func (r *rig) logged() string { return string(must(os.ReadFile(r.log.Name()))) }
