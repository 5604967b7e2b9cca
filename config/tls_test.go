package config

import (
	"strings"
	"testing"
)

func TestTLSSettingsThatCannotWorkAreRefused(t *testing.T) {
	const pair = "BRIDGE_TLS_CERT=a,BRIDGE_TLS_KEY=b,"
	for environ, want := range map[string]string{
		"BRIDGE_TLS_CERT=a":                                "only one of",
		"BRIDGE_TLS_CLIENT_CA=a":                           "has no certificate",
		"BRIDGE_HTTP_TLS=ON":                               "has no certificate",
		pair + "BRIDGE_HTTP_TLS=true":                      "on or mutual",
		pair + "BRIDGE_HTTP_TLS=off":                       "add http to BRIDGE_PLAINTEXT_PASSWORDS",
		"BRIDGE_PLAINTEXT_PASSWORDS=true":                  "out of mq, http, remote",
		pair + "BRIDGE_HTTP_TLS=mutual":                    "set BRIDGE_TLS_CLIENT_CA",
		"BRIDGE_TLS_CERT=a,BRIDGE_TLS_KEY=-----BEGIN hush": "BRIDGE_TLS_KEY holds PEM text",
		"BRIDGE_MQ_ADDR=localhost(1414)":                   "host:port",
	} {
		_, err := Load(strings.Split(environ, ","))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", environ, err, want)
		}
	}
}

func TestTheMQPortCanBeSwitchedOff(t *testing.T) {
	if s, err := Load([]string{"BRIDGE_MQ_ADDR=Off"}); err != nil || s.MQAddr != "" {
		t.Errorf("got %+v, %v", s, err)
	}
}
