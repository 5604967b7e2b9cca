package limits

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

var withConnect = bridge.Options{Worker: "bootstrap.servers=127.0.0.1:1\n" +
	"key.converter=org.apache.kafka.connect.storage.StringConverter\nvalue.converter=org.apache.kafka.connect.storage.StringConverter\n"}

func TestOversizedRequestsAreRefused(t *testing.T) {
	r := start(t, "off", withConnect)
	const tooLarge, headerTooLarge = http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge
	for path, length := range map[string]string{messagePath: "104857601", ibmPath: "104857601", recordsPath: "268435457", "/api/v1/mqsc": "1048577"} {
		ask(r.dial(1, r.URL), "POST", path, "Content-Length: "+length, "Content-Type: text/plain", "ibm-mq-rest-csrf-token: x").
			want(t, tooLarge, "over the limit")
	}
	r.post(recordsPath, bytes.Repeat([]byte(`{"body":"a"}`+"\n"), 10_001)).want(t, tooLarge, "10000 records")
	r.call("POST", r.ConnectURL+"/connectors", bytes.NewReader(text(251<<10)), "Content-Type", "application/json").want(t, tooLarge, "250 KiB")
	for url, length := range map[string]int{r.URL: mib, r.MetricsURL: 64 << 10, r.ConnectURL: 64 << 10} {
		ask(r.dial(1, url), "GET", "/", "Padding: "+string(text(length+8<<10))).want(t, headerTooLarge, "Too Large")
	}
	selector := strings.Repeat("a=1 OR ", 1500) + "a=1"
	if result := r.Try("", "tail", "Q", "--selector", selector); result.ExitCode == 0 || !strings.Contains(result.Stderr, "10240") {
		t.Errorf("a long selector gave %.300v", result)
	}
	r.othersGoOn()
}

func TestUnitsOfWorkAreLimitedInNumberAndSize(t *testing.T) {
	r := start(t, "off", bridge.Options{MQSC: "ALTER QMGR MAXUMSGS(2)\n"})
	for range 1000 {
		r.post("/api/v1/units", nil).want(t, http.StatusCreated, "")
	}
	r.post("/api/v1/units", nil).want(t, http.StatusTooManyRequests, "1000 open units")

	conn, q := r.openMQ("Q")
	put := func() error { return q.Put(t.Context(), message.NewText("a"), mqclient.PutOptions{Syncpoint: true}) }
	testenv.Require(t, errors.Join(put(), put()))
	if err := put(); !errors.Is(err, message.ReasonSyncpointLimitReached) {
		t.Errorf("a third put gave %v", err)
	}
	r.othersGoOn()
	testenv.Require(t, conn.Commit(t.Context()))
	r.wantDepth(q, 2)
}

// Under 32 MiB every port takes 256 connections.
const perAddress = 128

func TestAnAddressWithTooManyHTTPConnectionsGets503(t *testing.T) {
	r := start(t, "32MiB", withConnect)
	for url, path := range map[string]string{r.URL: "/api/v1/status", r.MetricsURL: "/healthz", r.ConnectURL: "/connectors"} {
		var last net.Conn
		for range perAddress {
			last = r.dial(2, url)
			ask(last, "GET", path).want(t, http.StatusOK, "")
		}
		ask(r.dial(2, url), "GET", path).want(t, http.StatusServiceUnavailable, "128 from one address")
		ask(r.dial(3, url), "GET", path).want(t, http.StatusOK, "")

		testenv.Require(t, last.Close())
		testenv.Eventually(t, "the closed connection's seat is free", func() error {
			if a := ask(r.dial(2, url), "GET", path); a.status != http.StatusOK {
				return errors.New(a.text)
			}
			return nil
		})
	}
	r.othersGoOn()
}

func TestAnAddressWithTooManyMQSocketsBeforeLoginIsTurnedAway(t *testing.T) {
	r := start(t, "32MiB", bridge.Options{})
	for range perAddress {
		r.dial(2, r.MQAddr)
	}
	if _, err := r.dial(2, r.MQAddr).Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("one socket too many gave %v", err)
	}
	if !strings.Contains(r.Log(), "limitBeforeLoginForAddress=128") {
		t.Error("the log does not give the limit")
	}
	r.othersGoOn()
}
