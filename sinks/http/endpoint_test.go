package http

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"mqbridge/sinks"
	"mqbridge/testenv"
)

func outcome(err error) string {
	_, rejected := errors.AsType[*sinks.Rejection](err)
	switch {
	case err == nil:
		return "delivered"
	case rejected:
		return "rejected"
	case errors.Is(err, sinks.ErrUnrecognised):
		return "halted"
	}
	return "outage"
}

func TestOnlyA2xxCountsAsDelivered(t *testing.T) {
	login := newReceiver(t, status(http.StatusOK))
	for _, c := range []struct {
		want     string
		attempts int
		codes    []int
	}{
		{"delivered", 1, []int{200, 201, 202, 204}},
		{"outage", 1, []int{300, 301, 302, 303, 304, 307, 308, 401, 402, 403, 404, 405, 451}},
		{"outage", 1 + quickRetries, []int{408, 409, 425, 429, 500, 501, 503}},
		{"rejected", 1, []int{400, 413, 415, 422, 431}},
		{"halted", 1, []int{410}},
	} {
		for _, code := range c.codes {
			server := newReceiver(t, func(w http.ResponseWriter, _ arrival) {
				w.Header().Set("Location", login.URL+"/"+token)
				http.Error(w, token, code)
			})
			r, records := &rig{t: t, settings: server.settings(Settings{})}, texts("a")
			_, err := r.deliver(records...)
			if outcome(err) != c.want || len(server.seen()) != c.attempts || strings.Contains(fmt.Sprint(err), token) {
				t.Errorf("%d: got %v after %d attempts, want %s after %d", code, err, len(server.seen()), c.want, c.attempts)
			}
			if err != nil && r.held(records...) != 0 {
				t.Errorf("%d: the message counts as held", code)
			}
		}
	}
	if len(login.seen()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestRetryAfterIsObeyedUpToALimit(t *testing.T) {
	const limit = 30 * time.Second
	e := &endpoint{maxRetryAfter: limit}
	for value, least := range map[string]time.Duration{
		"2": 2 * time.Second, "86400": limit, "9223372037": limit, "Fri, 31 Dec 9999 23:59:59 GMT": limit,
		"99999999999999999999": minRetryWait, "-5": minRetryWait, "soon": minRetryWait,
	} {
		got := e.wait(0, &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {value}}})
		if got < least || got > min(least+minRetryWait, limit) {
			t.Errorf("Retry-After %s gives %v, want about %v", value, got, least)
		}
	}
}

func TestAHugeRetryAfterSlowsTheSinkButDoesNotStallIt(t *testing.T) {
	const limit = 20 * time.Millisecond
	server := newReceiver(t, func(w http.ResponseWriter, _ arrival) {
		w.Header().Set("Retry-After", "31536000")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	r := &rig{t: t, settings: server.settings(Settings{MaxRetryAfter: limit})}
	sink := r.newSink()
	if _, err := r.deliverWith(sink, time.Minute, texts("a")); !strings.Contains(fmt.Sprint(err), "503") {
		t.Fatalf("got %v, want the 503", err)
	}
	server.answerWith(status(http.StatusOK))
	_, err := r.deliverWith(sink, time.Minute, texts("a"))
	testenv.Require(t, err)
	seen := server.seen()
	for i := 1; i < len(seen); i++ {
		if gap := seen[i].at.Sub(seen[i-1].at); gap < limit {
			t.Errorf("attempt %d came after only %v", i+1, gap)
		}
	}
}

func TestErrorsNameTheCauseButNeverTheURLsToken(t *testing.T) {
	raw := func(reply string) *receiver {
		return newReceiver(t, func(w http.ResponseWriter, _ arrival) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = conn.Write([]byte(reply))
				_ = conn.Close()
			}
		})
	}
	released := make(chan struct{})
	defer close(released)
	silent := newReceiver(t, func(http.ResponseWriter, arrival) { <-released })
	notTLS := newReceiver(t, status(http.StatusOK)).settings(Settings{})
	notTLS.URL = "https" + notTLS.URL[len("http"):]
	for _, c := range []struct {
		want     string
		settings Settings
	}{
		{"connection refused", Settings{URL: Secret("http://me:" + token + "@" + testenv.FreeAddr(t) + "/" + token), MaxRetryAfter: time.Millisecond}},
		{"not valid HTTP", raw(token + "\r\n\r\n").settings(Settings{})},
		{"not valid HTTP", raw("HTTP/1.1 302 Found\r\nLocation: /%zz/" + token + "\r\n\r\n").settings(Settings{})},
		{"404 Not Found", raw("HTTP/1.1 404 " + token + "\r\n\r\n").settings(Settings{})},
		{"raise timeout", silent.settings(Settings{Timeout: 100 * time.Millisecond})},
		{"does not speak TLS", notTLS},
	} {
		_, err := (&rig{t: t, settings: c.settings}).deliver(texts("a")...)
		if text := fmt.Sprintf("%+v", err); outcome(err) != "outage" || !strings.Contains(text, c.want) || strings.Contains(text, token) {
			t.Errorf("got %v, want an outage that says %q", err, c.want)
		}
	}
}

func TestTLSVerifiesTheReceiverAndProvesTheSink(t *testing.T) {
	server := unstartedReceiver(t, status(http.StatusOK))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	testenv.Require(t, err)
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	keyPEM := Secret(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	for settings, want := range map[TLS]string{
		{Cert: certPEM, Key: keyPEM}: "tls.caFile", {CA: certPEM}: "post to", {CA: certPEM, Cert: certPEM, Key: keyPEM}: "<nil>",
	} {
		if _, err := (&rig{t: t, settings: server.settings(Settings{TLS: settings})}).deliver(texts("a")...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if n := len(server.seen()); n != 1 {
		t.Errorf("%d requests got through, want 1", n)
	}
}
