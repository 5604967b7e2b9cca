package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	stringConverter = "org.apache.kafka.connect.storage.StringConverter"
	jsonConverter   = "org.apache.kafka.connect.json.JsonConverter"
	plainModule     = "org.apache.kafka.common.security.plain.PlainLoginModule required "
	hidden          = "s3cr3t-value"

	withProviders = "config.providers=f,file,env\nconfig.providers.f.class=" + fileProvider +
		"\nconfig.providers.file.class=" + directoryProvider + "\nconfig.providers.env.class=" + envProvider + "\n"
	withLogin = "producer.security.protocol=SASL_SSL\nproducer.sasl.mechanism=PLAIN\n" +
		"producer.sasl.jaas.config=" + plainModule + `username="worker" password="` + hidden + "\";\n"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func worker(t *testing.T, text string, a Allowed) *Worker {
	t.Helper()
	w, err := ReadWorker(write(t, "worker.properties", "bootstrap.servers=localhost:9092\n"+text), a)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// orders is the config of the testdata files, with more keys and values.
func orders(pairs ...string) Config {
	c := Config{
		"name": "orders", "connector.class": "MQSourceConnector", "tasks.max": "2", "topic": "orders",
		"mq.queue.manager": "QM1", "mq.queue": "ORDERS.COPY", "mq.message.body.jms": "true", "value.converter": stringConverter,
		"mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder",
	}
	for i := 0; i < len(pairs); i += 2 {
		c[pairs[i]] = pairs[i+1]
	}
	return c
}

func remote(pairs ...string) Config {
	return orders(append([]string{nameListKey, "localhost(1415)", "mq.channel.name", "APP"}, pairs...)...)
}

func ownListener(host string, port int) bool { return host == "localhost" && port == 1414 }

func usable(t *testing.T, p *Plan) *Plan {
	t.Helper()
	if len(p.Problems) > 0 {
		t.Fatalf("refused: %v", p.Problems)
	}
	noSecret(t, p)
	return p
}

func refused(t *testing.T, p *Plan, key, cause string) {
	t.Helper()
	noSecret(t, p)
	for _, problem := range p.Problems {
		if problem.Key == key && strings.Contains(problem.Text, cause) {
			return
		}
	}
	t.Errorf("want %s refused with %q, got %v", key, cause, p.Problems)
}

func noSecret(t *testing.T, p *Plan) {
	t.Helper()
	if text := fmt.Sprint(p.Name, p.Problems, p.Warnings, p.Treatments, p.Input); strings.Contains(text, hidden) {
		t.Errorf("the secret shows in %s", text)
	}
}

func treatment(all []Treatment, key string) Treatment {
	for _, t := range all {
		if t.Key == key {
			return t
		}
	}
	return Treatment{Kind: -1}
}
