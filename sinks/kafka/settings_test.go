package kafka

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"mqbridge/testenv"
)

func decode(t *testing.T, text string) Settings {
	t.Helper()
	settings := Settings{Brokers: []string{"localhost:9092"}, Topic: "orders"}
	decoder := yaml.NewDecoder(strings.NewReader("{" + text + "}"))
	decoder.KnownFields(true)
	testenv.Require(t, decoder.Decode(&settings))
	return settings
}

func TestValidSettingsAreAccepted(t *testing.T) {
	for _, text := range []string{
		``,
		`brokers: ["[::1]:9092", "b:9092"], key: "property:region", value: Text, headers: IDs, compression: ZSTD`,
		`delivery: exactly-once, transactionalIdPrefix: team.a-, stateTopic: team.state, topicCreation: {partitions: 6, replicationFactor: 3}`,
		`tls: {enabled: true}, sasl: {mechanism: scram-sha-512, username: u, password: p}`,
		`sasl: {mechanism: OAUTHBEARER, tokenUrl: "https://id.test/token", clientId: c, clientSecret: s, scopes: [kafka], extensions: {a: b}}`,
	} {
		if err := decode(t, text).Validate(); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestBadSettingsAreNamedWithoutShowingSecrets(t *testing.T) {
	for text, want := range map[string]string{
		`brokers: []`:                            "brokers is missing",
		`brokers: [localhost]`:                   "entry 1 must be one host:port",
		`brokers: ["a:1", "a:1,b:2"]`:            "entry 2",
		`brokers: ["kafka://u:hunter2@a:1"]`:     "no scheme",
		`topic: ""`:                              "topic is missing",
		`topic: a/b`:                             "not a Kafka topic name",
		`stateTopic: orders`:                     "a topic of their own",
		`stateTopic: ..`:                         "stateTopic",
		`transactionalIdPrefix: "a b"`:           "transactionalIdPrefix",
		`key: region`:                            "property:NAME",
		`value: json`:                            "bytes, text or record",
		`headers: some`:                          "all or ids",
		`delivery: at-most-once`:                 "exactly-once or at-least-once",
		`compression: brotli`:                    "lz4 or zstd",
		`topicCreation: {partitions: -1}`:        "cannot be negative",
		`tls: {key: hunter2}`:                    "tls.cert is missing",
		`sasl: {username: u, password: hunter2}`: "sasl.mechanism",
		`sasl: {mechanism: GSSAPI}`:              "use PLAIN",
		`sasl: {mechanism: PLAIN, password: p}`:  "sasl.username is missing",
		`sasl: {mechanism: PLAIN, username: u}`:  "sasl.password is missing",
		`sasl: {mechanism: PLAIN, token: t}`:     "remove the OAUTHBEARER settings",
		`sasl: {mechanism: OAUTHBEARER}`:         "either token",
		`sasl: {mechanism: OAUTHBEARER, token: hunter2, clientId: c}`:                    "either token",
		`sasl: {mechanism: OAUTHBEARER, tokenFile: absent}`:                              "sasl.tokenFile",
		`sasl: {mechanism: OAUTHBEARER, tokenUrl: id.test}`:                              "sasl.tokenUrl",
		`sasl: {mechanism: OAUTHBEARER, tokenUrl: "https://id.test"}`:                    "sasl.clientId is missing",
		`sasl: {mechanism: OAUTHBEARER, tokenUrl: "https://id.test", clientId: c}`:       "sasl.clientSecret is missing",
		`sasl: {mechanism: PLAIN, username: u, password: hunter2, passwordFile: absent}`: "both set",
	} {
		settings := decode(t, text)
		_, err := New(settings)
		wantError(t, err, want)
		if shown := fmt.Sprintf("%v %+v %#[2]v", err, settings.SASL); strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows the secret: %s", text, shown)
		}
	}
}

func TestNotesFollowTheSettings(t *testing.T) {
	for text, c := range map[string]struct{ want, unwanted string }{
		``:                                {"isolation.level=read_committed", "Warning"},
		`transactionalIdPrefix: a-`:       {"--transactional-id a-analytics- --resource-pattern-type prefixed", "mqbridge-"},
		`delivery: at-least-once`:         {"MQ-Id", "mqbridge.state"},
		`topicCreation: {disabled: true}`: {"--operation Write --topic orders", "Create"},
		`tls: {insecureSkipVerify: true}`: {"pose as a broker", "MQ-Id"},
		`sasl: {mechanism: plain, password: hunter2}`: {"--operation Write", "hunter2"},
	} {
		notes := strings.Join(decode(t, text).Notes(sinkName), "\n")
		if !strings.Contains(notes, c.want) || strings.Contains(notes, c.unwanted) {
			t.Errorf("the notes for {%s} should have %q and not %q:\n%s", text, c.want, c.unwanted, notes)
		}
	}
}
