package conf

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"mqbridge/internal/support/plaintext"
)

// Real configs belong to others, so they are kept outside the repository: in CONNECTOR_SAMPLES, or in a folder beside it.
func TestPublishedConfigsLoadOrNameTheCause(t *testing.T) {
	dir := cmp.Or(os.Getenv("CONNECTOR_SAMPLES"), "../../../../../shared/samples/connectors")
	paths, _ := filepath.Glob(filepath.Join(dir, "*.[jpy][sra]*"))
	if len(paths) == 0 {
		t.Skip("set CONNECTOR_SAMPLES to a folder of connector configs")
	}
	causes := map[string][2]string{
		"ibm-mq-source.properties":           {"mq.queue", "required"},
		"ibm-mq-source.json":                 {"mq.queue", "<QUEUE>"},
		"ibm-mq-source-exactly-once.json":    {"mq.queue", "<QUEUE>"},
		"ibm-strimzi-kafkaconnector.yaml":    {"mq.queue", "<QUEUE>"},
		"xml-builder-to-json.yaml":           {"mq.record.builder", "XmlMQRecordBuilder"},
		"tutorial-mtls-config-provider.yaml": {"mq.password", "allowed paths"},
	}
	// Several log in to another machine without TLS.
	w := worker(t, withProviders, Allowed{Plaintext: plaintext.Allowed{plaintext.Remote}})
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			files, err := ReadConnectors(path)
			if err != nil {
				t.Fatal(err)
			}
			c := files[0].Config
			plan := w.Plan(c, ownListener, false)
			t.Log(plan.Problems, plan.Warnings)
			cause, known := causes[filepath.Base(path)]
			if !known {
				usable(t, plan)
				return
			}
			refused(t, plan, cause[0], cause[1])

			// With its blanks filled in and pointed at the bridge, only a custom builder stands in the way.
			c["topic"], c["mq.queue"], c["mq.queue.manager"], c[nameListKey] = "orders", "ORDERS", "QM1", "localhost(1414)"
			c[stateQueueKey] = "STATE"
			if cause[0] != "mq.record.builder" {
				usable(t, w.Plan(c, ownListener, false))
			}
		})
	}
}
