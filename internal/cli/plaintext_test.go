package cli

import (
	"fmt"
	"strings"
	"testing"
)

// These build the clients that the commands use, and connect to nothing.
func TestCommandsSendNoPasswordBeyondLoopbackWithoutTLS(t *testing.T) {
	t.Setenv("BRIDGE_PASSWORD", "hush")
	t.Setenv("BRIDGE_REMOTE_PASSWORD", "hush")
	for _, c := range []struct {
		host, allowed string
		secure, fine  bool
	}{
		{host: "mq.example.com"},
		{host: "192.0.2.1", allowed: "mq,sinks,replication"},
		{host: "localhost.example.com"},
		{host: "mq.example.com", allowed: "HTTP, remote", fine: true},
		{host: "mq.example.com", secure: true, fine: true},
		{host: "LocalHost", fine: true},
		{host: "127.0.0.2", fine: true},
		{host: "[::1]", fine: true},
	} {
		scheme := map[bool]string{false: "http", true: "https"}[c.secure]
		t.Setenv("BRIDGE_PLAINTEXT_PASSWORDS", c.allowed)
		t.Setenv("BRIDGE_URL", "http://127.0.0.1:9080,"+scheme+"://"+c.host)
		_, httpErr := new(globals).client()
		_, remoteErr := remoteFlags{ConnName: "localhost," + c.host + "(1414)", Channel: "C", User: "app", TLS: c.secure}.settings()
		for link, err := range map[string]error{"http": httpErr, "remote": remoteErr} {
			refused := strings.Contains(fmt.Sprint(err), "add "+link+" to BRIDGE_PLAINTEXT_PASSWORDS")
			if c.fine && err != nil || !c.fine && !refused {
				t.Errorf("%s with %+v: %v", link, c, err)
			}
		}
	}
}
