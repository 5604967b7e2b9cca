package nats

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"mqbridge/testenv"
)

func decode(t *testing.T, text string) Settings {
	t.Helper()
	settings := Settings{URL: "nats://localhost:4222", Subject: "orders"}
	decoder := yaml.NewDecoder(strings.NewReader("{" + text + "}"))
	decoder.KnownFields(true)
	testenv.Require(t, decoder.Decode(&settings))
	return settings
}

func TestValidSettingsAreAccepted(t *testing.T) {
	for _, text := range []string{
		``,
		`url: "tls://a, NATS://[::1]:4222/", subject: mq.größe, stream: MQ, streamCreation: {replicas: 3}, value: Text, headers: IDs`,
		`username: u, password: p, tls: {enabled: true}`,
	} {
		if err := decode(t, text).Validate(); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestBadSettingsAreNamedWithoutShowingSecrets(t *testing.T) {
	for text, want := range map[string]string{
		`url: ""`:                         "url is missing",
		`url: "localhost:4222"`:           "must look like nats://",
		`url: "nats://a,http://b"`:        "address 2",
		`url: "nats://u:hunter2@a"`:       "holds credentials",
		`subject: ""`:                     "subject is missing",
		`subject: "orders.*"`:             "wildcard",
		`subject: "a..b"`:                 "joined by dots",
		`subject: "a\r\nPUB b"`:           "no space",
		`subject: $JS.API.STREAM.PURGE.A`: "belongs to NATS",
		`stream: a.b`:                     "not a stream's name",
		`streamCreation: {replicas: 6}`:   "from 1 to 5",
		`value: json`:                     "bytes, text or record",
		`headers: some`:                   "all or ids",
		`username: u`:                     "username needs password",
		`password: hunter2`:               "username is missing",
		`token: hunter2, credsFile: a`:    "keep one way",
		`token: hunter2, tokenFile: a`:    "both set",
		`nkey: hunter2`:                   "starts with SU",
		`creds: hunter2`:                  "JWT and seed",
		`credsFile: absent`:               "credsFile",
		`tls: {key: hunter2}`:             "tls.cert is missing",
	} {
		_, err := New(decode(t, text))
		if shown := fmt.Sprint(err); !strings.Contains(shown, want) || strings.Contains(shown, "hunter2") {
			t.Errorf("%s: got %v, want %q and no secret", text, err, want)
		}
	}
}

func TestNotesFollowTheSettings(t *testing.T) {
	for text, c := range map[string]struct{ want, unwanted string }{
		``: {"$JS.API.STREAM.CREATE.ORDERS", "Warning"},
		`stream: A, streamCreation: {disabled: true}`: {"$JS.API.STREAM.MSG.GET.A", "CREATE"},
		`token: hunter2`: {"_INBOX.>", "hunter2"},
		`token: hunter2, tls: {insecureSkipVerify: true}`: {"pose as NATS", "hunter2"},
	} {
		notes := strings.Join(decode(t, text).Notes("events"), "\n")
		if !strings.Contains(notes, c.want) || strings.Contains(notes, c.unwanted) {
			t.Errorf("the notes for {%s} should have %q and not %q:\n%s", text, c.want, c.unwanted, notes)
		}
	}
}
