package connect

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/server/auth"
)

func TestOnlyAdministratorsAndNoForeignPageMayCall(t *testing.T) {
	r := newRig(t)
	expect := func(want int, adjust func(*http.Request)) {
		t.Helper()
		if code, reply := r.send("PUT /connectors/a/topics/reset", nil, adjust); code != want {
			t.Errorf("got %d %s; want %d", code, reply, want)
		}
	}
	expect(403, func(q *http.Request) { q.RemoteAddr = "192.0.2.1:1" })
	expect(403, func(q *http.Request) { q.Host = "rebound.example" })
	expect(403, func(q *http.Request) { q.Header.Set("Origin", "https://page.example") })
	r.users = auth.New("a", "b")
	r.restart()
	expect(401, func(*http.Request) {})
	expect(202, func(q *http.Request) { q.SetBasicAuth("admin", "a") })
	expect(403, func(q *http.Request) { q.SetBasicAuth("app", "b") })
	expect(401, func(q *http.Request) { q.SetBasicAuth("admin", "b") })
}

func TestNoReplyOrStoredValueHoldsAResolvedSecret(t *testing.T) {
	r := newRig(t)
	placeholder := "${file:" + r.write("secrets", "key=HUSH") + ":key}"
	r.files = []conf.File{
		{Name: "a", Config: configWith("mq.queue", placeholder)},
		{Name: "b", Config: configWith("mqbridge.dead.letter.queue", placeholder)},
	}
	r.restart()
	shown := r.logged()
	for i, key := range []string{"mq.password", "mq.queue", "mqbridge.dead.letter.queue", "mq.batch.size", "mq.record.builder", "topic"} {
		config, path := configWith(key, placeholder), fmt.Sprint("/connectors/c", i)
		_, created := r.send("PUT "+path+"/config", config)
		_, tasks := r.send("GET "+path+"/tasks", nil)
		shown += created + tasks + r.want("PUT /connector-plugins/MQSourceConnector/config/validate", config, 200)
	}
	shown += r.want("GET /connectors?expand=status&expand=info", nil, 200, placeholder, "FAILED")
	for _, value := range r.manager.Keys(keySpace) {
		shown += string(value)
	}
	if i := strings.Index(shown, "HUSH"); i >= 0 {
		t.Errorf("the secret shows: %s", shown[max(0, i-200):i+4])
	}
}

func TestAnUnknownKeyIsLoggedWithoutItsValue(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith("mq.pasword", "HUSH"), 201)
	if log := r.logged(); !strings.Contains(log, "level=WARN") || !strings.Contains(log, "mq.pasword") || strings.Contains(log, "HUSH") {
		t.Error(log)
	}
}

func TestWhatIsUnsupportedIsRefusedWithItsCause(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith("mq.ccdt.url", "file:///ccdt.json"), 400, "CCDT is not supported")
	r.want("GET /admin/loggers/", nil, 501, "no Java loggers")
	r.want(putA, configWith(), 201)
	r.want("DELETE /connectors/a/offsets", nil, 400, "bridge replay")
}

func TestLimitsAreEnforced(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith("big", strings.Repeat("x", maxStoredBytes)), 413)
	r.want(putA, configWith("big", strings.Repeat("x", maxStoredBytes/2)), 201)
	r.want("PATCH /connectors/a/config", configWith("bigger", strings.Repeat("x", maxStoredBytes/2)), 413)
	r.want("PUT /connectors/"+strings.Repeat("n", maxNameBytes+1)+"/config", configWith(), 400, "limited")
	for i := 1; i < maxConnectors; i++ {
		r.connectors.show(connector{stored: stored{Name: fmt.Sprint(i)}})
	}
	r.want("PUT /connectors/b/config", configWith(), 400, "limit")
	r.want(putA, configWith(), 200)
}
