package http

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func TestTheValueAndItsTypeFollowTheSettings(t *testing.T) {
	record := texts("\xc8\x89")[0] // "Hi" in EBCDIC, which happens to be valid UTF-8 too
	record.CCSID = 37
	ids := fmt.Sprintf(`[{"headers":{"MQ-CorrelId":"%s","MQ-Id":"id-0","MQ-MsgId":"%s"},`, record.CorrelID, record.MsgID)
	whole := strings.TrimSpace(string(record.AppendJSON(nil)))
	for _, c := range []struct {
		value             string
		batchMessages     int
		contentType, body string
	}{
		{"", 0, "application/octet-stream", "\xc8\x89"},
		{"Text", 0, "text/plain; charset=utf-8", "Hi"},
		{"record", 0, "application/json", whole},
		{"bytes", 5, "application/json", ids + `"valueBase64":"yIk="}]`},
		{"text", 5, "application/json", ids + `"value":"Hi"}]`},
		{"record", 5, "application/json", ids + `"value":` + whole + `}]`},
	} {
		server := newReceiver(t, status(http.StatusOK))
		(&rig{t: t, settings: server.settings(Settings{Value: c.value, BatchMessages: c.batchMessages, Headers: "ids"})}).mustDeliver(record)
		if a := server.seen()[0]; string(a.body) != c.body || a.header.Get("Content-Type") != c.contentType {
			t.Errorf("got %s as %s, want %+v", a.body, a.header.Get("Content-Type"), c)
		}
	}
}

func TestAnEmptyMessageIsDelivered(t *testing.T) {
	server := newReceiver(t, status(http.StatusOK))
	for _, batchMessages := range []int{0, 1} {
		(&rig{t: t, settings: server.settings(Settings{BatchMessages: batchMessages})}).mustDeliver(texts("")...)
	}
	if seen := server.seen(); len(seen[0].body) != 0 || !strings.HasSuffix(string(seen[1].body), `"value":""}]`) {
		t.Errorf("got %q and %q", seen[0].body, seen[1].body)
	}
}

func TestAPropertyCannotForgeAHeader(t *testing.T) {
	record := texts("a")[0]
	record.ReplyToQ = "Q\r\nX-Forged: 1"
	for _, name := range []string{"Authorization", "Idempotency-Key", "webhook-signature", "MQ-MsgId", "Content-Length", "x\r\nX-Forged"} {
		record.Properties = append(record.Properties, message.Property{Name: name, Value: "1\r\nX-Forged: 1"})
	}
	server := newReceiver(t, status(http.StatusOK))
	(&rig{t: t, settings: server.settings(Settings{})}).mustDeliver(record)
	a := server.seen()[0]
	for name, want := range map[string][]string{
		"X-Forged": nil, "Authorization": nil, "Webhook-Signature": nil, "Content-Length": {"1"},
		"MQ-MsgId": {record.MsgID.String()}, "Idempotency-Key": {`"` + a.header.Get("Webhook-Id") + `"`}, "MQ-ReplyToQ": {"Q%0D%0AX-Forged: 1"},
		"MQ-Usr-MQ-MsgId": {"1%0D%0AX-Forged: 1"}, "MQ-Usr-x%0D%0AX-Forged": {"1%0D%0AX-Forged: 1"},
	} {
		if got := a.header.Values(name); !slices.Equal(got, want) {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestSignaturesMatchTheStandardsOwnExample(t *testing.T) {
	signer, err := Settings{SigningSecret: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"}.signer()
	testenv.Require(t, err)
	header := http.Header{}
	signer.sign(header, "msg_p5jXN8AQM9LWM0D4loKWxJek", []byte(`{"test": 2432232314}`), time.Unix(1614265330, 0))
	if got := header.Get("Webhook-Signature"); got != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Errorf("got %s", got)
	}
}

func TestEachAttemptIsSignedAfreshWithEveryKey(t *testing.T) {
	keys := []string{strings.Repeat("o", 24), strings.Repeat("n", 32)}
	var secrets Secret
	for _, key := range keys {
		secrets += Secret("whsec_" + base64.StdEncoding.EncodeToString([]byte(key)) + "\r\n")
	}
	server := newReceiver(t, nil)
	server.answerWith(func(w http.ResponseWriter, _ arrival) {
		server.answer = status(http.StatusOK)
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	(&rig{t: t, settings: server.settings(Settings{SigningSecret: secrets, MaxRetryAfter: time.Second})}).mustDeliver(texts("a")...)
	seen := server.seen()
	for _, a := range seen {
		var want []string
		for _, key := range keys {
			mac := hmac.New(sha256.New, []byte(key))
			fmt.Fprintf(mac, "%s.%s.%s", a.header.Get("webhook-id"), a.header.Get("webhook-timestamp"), a.body)
			want = append(want, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		}
		if got := a.header.Get("webhook-signature"); got != strings.Join(want, " ") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if seen[0].key != seen[1].key || seen[0].header.Get("webhook-timestamp") == seen[1].header.Get("webhook-timestamp") {
		t.Errorf("want one key and two timestamps, got %v and %v", seen[0].header, seen[1].header)
	}
}

func TestSecretFilesAreReadAtEachOpenHoweverTheyWereSaved(t *testing.T) {
	server, dir := newReceiver(t, status(http.StatusOK)), t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		testenv.Require(t, os.WriteFile(path, []byte("\uFEFF\r\n"+text+" \r\n\r\n"), 0o600))
		return path
	}
	r := &rig{t: t, settings: Settings{URLFile: write("url", strings.ToUpper(server.URL)), CustomHeaders: []Header{
		{Name: "authorization", ValueFile: write("token", "Bearer old")}, {Name: "content-type", Value: "application/xml"},
	}}}
	sink := r.newSink()
	write("token", "Bearer new")
	_, err := r.deliverWith(sink, time.Minute, texts("a"))
	testenv.Require(t, err)
	if h := server.seen()[0].header; h.Get("Authorization") != "Bearer new" || !slices.Equal(h.Values("Content-Type"), []string{"application/xml"}) {
		t.Errorf("got %v", h)
	}
}

func TestBadSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	const url = "http://127.0.0.1/" + token
	for want, settings := range map[string]Settings{
		"url is missing":        {},
		"url must be like":      {URL: "127.0.0.1/" + token},
		"percent-encoded":       {URL: url + "%zz"},
		"both set":              {URL: url, URLFile: "url.txt"},
		"use https://":          {URL: url, TLS: TLS{Enabled: true}},
		"unknown value mode":    {URL: url, Value: "json"},
		"unknown header set":    {URL: url, Headers: "none"},
		"signingSecret must be": {URL: url, SigningSecret: token},
		"at least 24 bytes":     {URL: url, SigningSecret: "whsec_AAAA"},
		"entry 1 needs a name":  {URL: url, CustomHeaders: []Header{{Name: "Authorization: " + token}}},
		"sets mq-msgid itself":  {URL: url, CustomHeaders: []Header{{Name: "mq-msgid", Value: "1"}}},
		"value is missing":      {URL: url, CustomHeaders: []Header{{Name: "X-Key"}}},
		"line break":            {URL: url, CustomHeaders: []Header{{Name: "X-Key", Value: token + "\nX: 1"}}},
		"batchMessages is 5001": {URL: url, BatchMessages: 5001},
		"set batchMessages too": {URL: url, BatchBytes: 1},
		"timeout is 30ns":       {URL: url, Timeout: 30},
		"maxRetryAfter is 1h":   {URL: url, MaxRetryAfter: time.Hour},
		"maxRejections cannot":  {URL: url, MaxRejections: -1},
	} {
		_, err := New(settings)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, token) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
