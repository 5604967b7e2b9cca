package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# Orders, and ${NOT_SET} in a comment.
sinks:
  - name: analytics
    queue: ORDERS.COPY
    deadLetterQueue: ORDERS.REJECTED
    kafka: {brokers: ["localhost:9092"], topic: orders, key: CorrelId}
  - name: recovery
    queue: ORDERS.COPY
    file:
      dir: /var/archive
      maxAge: 90s
      maxSize: 1MiB
`

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, environ ...string) *Settings {
	t.Helper()
	s, err := Load(environ)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func configFile(t *testing.T, text string) string {
	return "BRIDGE_CONFIG=" + write(t, "sinks.yaml", text)
}

func TestDefaults(t *testing.T) {
	s := mustLoad(t, "BRIDGE_DATA_DIR=", "BRIDGE_KAFKA_BROKERS=a:1, b:2", "MQ_QMGR_NAME=QM2")
	got := fmt.Sprint([]any{s.QMgr, s.DataDir, s.MQAddr, s.HTTPAddr, s.MetricsAddr, s.Sinks[0].File.Dir, s.Sinks[1].Kafka.Brokers, s.Sinks[1].Kafka.Topic})
	if want := "[QM2 ./data 127.0.0.1:1414 127.0.0.1:9080 127.0.0.1:9157 data/archive [a:1 b:2] mq.stream]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if s := mustLoad(t, configFile(t, "# nothing yet\n")); len(s.Sinks) != 0 || len(s.Warnings) != 1 {
		t.Errorf("an empty file gave %+v", s.Sinks)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := mustLoad(t, configFile(t, sample)).Sinks
	if k, f := want[0].Kafka, want[1].File; k.Key != "CorrelId" || f.MaxAge != 90*time.Second || f.MaxSize != 1<<20 || want[1].Line != 7 {
		t.Fatalf("got %+v, %+v and %+v", want, k, f)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"CRLF and BOM": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":       utf16,
		"letter case":  strings.NewReplacer("deadLetterQueue", "deadletterqueue", "sinks", "Sinks").Replace(sample),
		"a last ---":   sample + "---\n",
	} {
		if got := mustLoad(t, configFile(t, text)).Sinks; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestEveryKindOfSinkLoadsAndBuilds(t *testing.T) {
	s := mustLoad(t, configFile(t, `sinks:
  - name: analytics
    queue: ORDERS.COPY
    deadLetterQueue: ORDERS.REJECTED
    kafka: {brokers: ["localhost:9092"], topic: orders, key: CorrelId}
  - name: recovery
    queue: ORDERS.COPY
    file: {dir: /var/archive}
  - name: staging
    queue: ORDERS.COPY
    maxBacklog: 1000
    sample: 0.01
    mask: {keep: [orderId, total]}
    http: {url: "https://staging.example.com/orders"}
  - name: events
    queue: ORDERS.COPY
    nats: {url: "nats://localhost:4222", subject: orders}
  - {name: test, queue: ORDERS.COPY, toQueue: {name: TEST.ORDERS}}
`))
	for i, want := range []string{"kafka", "file", "http", "nats", "queue"} {
		if kind, sink, err := s.Sinks[i].Build(nil); kind != want || sink == nil || err != nil {
			t.Errorf("got %s and %v, want %s", kind, err, want)
		}
	}
	if staging := s.Sinks[2]; staging.MaxBacklog != 1000 || staging.Sample != 0.01 || len(staging.Mask.Keep) != 2 {
		t.Errorf("got %+v", staging)
	}
}

func TestVariablesAreFilledInAsText(t *testing.T) {
	const password = "null: [a, 'b'] # ${X}\n- c"
	s := mustLoad(t, "BROKERS=a:1,b:2", "BRIDGE_PW="+password, "N=3", "EMPTY=", "BRIDGE_PLAINTEXT_PASSWORDS=sinks", configFile(t, `
sinks:
  - name: ${NAME:-one}
    queue: Q${EMPTY}
    kafka: &shared
      brokers: ${BROKERS}
      topicCreation: {partitions: ${N}}
      sasl: {mechanism: PLAIN, username: $${literal}, password: ${BRIDGE_PW}}
  - name: two
    queue: Q
    kafka: {topic: other, <<: *shared}
`))
	k := s.Sinks[1].Kafka
	got := fmt.Sprint([]any{s.Sinks[0].Name, s.Sinks[0].Kafka.Topic, k.Topic, k.Brokers, k.TopicCreation.Partitions, k.SASL.Username, s.Warnings})
	if want := "[one mq.stream other [a:1 b:2] 3 ${literal} []]"; got != want || k.SASL.Password != password {
		t.Errorf("got %s and %q, want %s", got, string(k.SASL.Password), want)
	}
}

func TestAFaultInTheFileIsReportedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"maxAge", "maxAeg", `:11: unknown key "maxAeg"; the keys here are dir, maxSize, maxAge`},
		{"    deadLetterQueue: ORDERS.REJECTED", "    samples: 0.1", `:5: unknown key "samples"; the keys here are name, queue, deadLetterQueue, from, selector,`},
		{"deadLetterQueue: ORDERS.REJECTED", "sample: 0", ":5: sample: give a share above 0"},
		{"deadLetterQueue: ORDERS.REJECTED", "sample: 1%", ":5: sample: give a number"},
		{"deadLetterQueue: ORDERS.REJECTED", "sample: 10", ":5: sample: 10 is not a share"},
		{"deadLetterQueue: ORDERS.REJECTED", "selector: a =", ":5: selector: "},
		{"deadLetterQueue: ORDERS.REJECTED", "selector: ${S:-}", ":5: selector: it is blank"},
		{"deadLetterQueue: ORDERS.REJECTED", "mask: {hash: [card]}", ":5: mask: "},
		{"deadLetterQueue: ORDERS.REJECTED", "maxBacklog: -1", ":5: maxBacklog: it is negative"},
		{"90s", "90", ":11: maxAge: give a time with its unit"},
		{"90s", "-1s", ":11: file: maxAge is negative"},
		{"1MiB", "big", `:12: maxSize: "big" is not a size`},
		{"maxSize: 1MiB", "DIR: /x", ":12: dir is given twice"},
		{"recovery", "analytics", ":7: the sink on line 3 is named analytics too"},
		{"recovery", "a/b", `:7: name: "a/b" cannot name a sink`},
		{"/var/archive", "${ARCHIVE}", ":10: the variable ARCHIVE is not set"},
		{"/var/archive", "[a]", ":10: dir takes a single value"},
		{"topic: orders", "topic: ${T:-}", ":6: kafka: topic is missing"},
		{"topic: orders", "topic: a b", ":6: kafka: topic"},
		{"key: CorrelId", "topicCreation: {partitions: 1.5}", ":6: partitions: give a whole number"},
		{"key: CorrelId", "sasl: {password:hunter2}", `:6: put a space after the colon of "password"`},
		{"key: CorrelId", "sasl: hunter2", ":6: sasl takes keys with values"},
		{"    deadLetterQueue: ORDERS.REJECTED", "    file: {dir: x}", ":3: a sink has one destination"},
		{"    queue: ORDERS.COPY\n    dead", "    dead", ":3: the sink has no queue"},
		{"      dir", "\tdir", ":10: found character that cannot start any token"},
		{"1MiB\n", "1MiB\n---\nsinks: []\n", ":14: a second YAML document"},
		{"    file:", "    file: &loop\n      <<: *loop", "once its aliases are followed"},
		{"# Orders", strings.Repeat("#", maxFileBytes), " is over the limit"},
	} {
		_, err := Load([]string{configFile(t, strings.Replace(sample, c.old, c.new, 1))})
		if text := fmt.Sprint(err); !strings.Contains(text, "sinks.yaml") || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("got %.300v, want %s", err, c.want)
		}
	}
}

func TestAFaultInTheEnvironmentNamesItsVariable(t *testing.T) {
	for want, environ := range map[string][]string{
		"BRIDGE_HTTP_ADDR":                      {"BRIDGE_HTTP_ADDR=9080"},
		"BRIDGE_QMGR":                           {"BRIDGE_QMGR=a b"},
		"BRIDGE_KAFKA_BROKERS":                  {"BRIDGE_KAFKA_BROKERS=localhost"},
		"BRIDGE_CONFIG":                         {"BRIDGE_CONFIG=" + filepath.Join(t.TempDir(), "none")},
		"BRIDGE_NATS_URL: address 2":            {"BRIDGE_NATS_URL=nats://localhost:4222,http://localhost"},
		"BRIDGE_APP_PASSWORD_FILE are both set": {"BRIDGE_APP_PASSWORD=a", "BRIDGE_APP_PASSWORD_FILE=b"},
		"BRIDGE_ADMIN_PASSWORD_FILE: ":          {"BRIDGE_ADMIN_PASSWORD_FILE=" + write(t, "empty", "\n")},
	} {
		if _, err := Load(environ); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	s := mustLoad(t, "BRIDGE_KAFKA_BROKER=a:1", "BRIDGE_SERVICE_PORT=1", "BRIDGE_PASSWORD=x")
	if len(s.Warnings) != 1 || !strings.HasPrefix(s.Warnings[0], "BRIDGE_KAFKA_BROKER ") {
		t.Errorf("warnings are %q", s.Warnings)
	}
}

func TestSecretsComeFromFilesAndAreNeverPrinted(t *testing.T) {
	s := mustLoad(t, "BRIDGE_ADMIN_PASSWORD_FILE="+write(t, "password", "\uFEFFhunter2\r\n"))
	if s.AdminPassword != "hunter2" || strings.Contains(fmt.Sprintf("%+v %#v", s, s), "hunter2") {
		t.Errorf("the password is %q in %+v", string(s.AdminPassword), s)
	}
}

func TestAClientFallsBackOnTheServersSettings(t *testing.T) {
	const admin, app = "BRIDGE_ADMIN_PASSWORD=a", "BRIDGE_APP_PASSWORD=b"
	for want, environ := range map[string][]string{
		"http://127.0.0.1:9080 admin ":  nil,
		"http://127.0.0.1:81 admin a":   {admin, app, "BRIDGE_HTTP_ADDR=:81"},
		"http://[::1]:82 app b":         {app, "BRIDGE_HTTP_ADDR=[::1]:82"},
		"http://localhost:83 app b":     {admin, app, "BRIDGE_USER=app", "BRIDGE_URL=http://localhost:83", "BRIDGE_HTTP_ADDR=:1"},
		"http://127.0.0.1:9080 admin c": {admin, "BRIDGE_PASSWORD_FILE=" + write(t, "password", "c\n")},
	} {
		c, err := LoadClient(environ)
		if got := c.URL + " " + c.User + " " + string(c.Password); err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	if _, err := LoadClient([]string{admin, "BRIDGE_USER=app"}); err == nil {
		t.Error("app was given the password of admin")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample)
	f.Add("sinks: [&a {<<: *a, kafka: {sasl: {extensions: {${A}: $${B}}}}}]")
	f.Fuzz(func(t *testing.T, text string) {
		d := &decoder{file: "f", env: environment{used: map[string]bool{}}, lines: map[string]int{}}
		d.decodeText(text, &document{})
		for _, problem := range d.problems {
			if !strings.HasPrefix(problem.Error(), "f:") {
				t.Errorf("%q does not name the file", problem)
			}
		}
	})
}
