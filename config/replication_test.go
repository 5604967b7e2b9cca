package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestReplicationNeedsOnlyAURLAndAName(t *testing.T) {
	if s := mustLoad(t); s.Replication != nil || s.QMgr != "" {
		t.Errorf("a server on one disk has %+v", s)
	}
	s := mustLoad(t, "MQ_QMGR_NAME=PAY", "BRIDGE_NATS_URL=nats://a:4222/, b:4222")
	if r := s.Replication; r.URL != "nats://a:4222,nats://b:4222" || r.Replicas != 3 || r.Instance != thisHost() || s.QMgr != "PAY" || len(s.Warnings) > 0 {
		t.Errorf("got %s in %+v, with %q", string(r.URL), r, s.Warnings)
	}
}

func TestAVariableTakesThePlaceOfItsKeyInTheReplicationBlock(t *testing.T) {
	file := configFile(t, sample+"replication:\n  url: nats://file:1\n  replicas: 5\n  instance: one\n  tls: {serverName: nats}\n")
	if r := mustLoad(t, "BRIDGE_QMGR=PAY", file).Replication; r.URL != "nats://file:1" || r.Replicas != 5 || r.Instance != "one" || r.TLS.ServerName != "nats" {
		t.Errorf("the file alone gives %+v", r)
	}
	r := mustLoad(t, "BRIDGE_QMGR=PAY", file, "BRIDGE_NATS_URL_FILE="+write(t, "url", "\uFEFFnats://a:1\r\nnats://b:2\r\n"), "BRIDGE_INSTANCE=two").Replication
	if r.URL != "nats://a:1,nats://b:2" || r.Replicas != 5 || r.Instance != "two" {
		t.Errorf("with variables it gives %s in %+v", string(r.URL), r)
	}
}

func TestALoginInTheNATSURLIsNeverPrinted(t *testing.T) {
	const withLogins = "BRIDGE_NATS_URL=nats://mq:hunter2@a:1,tls://hunter2@b:2"
	if _, err := Load([]string{withLogins}); !strings.Contains(fmt.Sprint(err), "a:1 without TLS") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a login without TLS gives %v", err)
	}
	r := mustLoad(t, "BRIDGE_QMGR=PAY", withLogins, "BRIDGE_PLAINTEXT_PASSWORDS=replication").Replication
	if text := fmt.Sprintf("%+v %#v %v", r, r, r.Servers()); strings.Contains(text, "hunter2") || !strings.HasSuffix(text, "[nats://a:1 tls://b:2]") {
		t.Error(text)
	}
	for _, url := range []string{"nats://mq:hunter2/x@a:1", "nats://mq:hunter2%@a:1", "nats://mq:1#hunter2@a:1", "http://mq:hunter2@a:1", "nats://mq:hunter2,x@a:1",
		"nats://hunter2,x@a:1", "nats://hunter2 x@a:1", "nats://mq:123,hunter2@a:1"} {
		if _, err := Load([]string{"BRIDGE_NATS_URL=" + url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestAFaultInReplicationNamesItsSetting(t *testing.T) {
	for setting, want := range map[string]string{
		"BRIDGE_NATS_REPLICAS=0":                    "from 1 to 5",
		"BRIDGE_NATS_REPLICAS=three":                "from 1 to 5",
		"BRIDGE_INSTANCE=a b":                       "BRIDGE_INSTANCE",
		"BRIDGE_NATS_URL_FILE=x":                    "both set",
		"BRIDGE_NATS_CREDS_FILE=none":               "BRIDGE_NATS_CREDS_FILE",
		"BRIDGE_NATS_CREDS_FILE=-----BEGIN NATS":    "save that in a file",
		"BRIDGE_NATS_TLS_CA=" + write(t, "ca", "x"): "BRIDGE_NATS_TLS_CA",
	} {
		if _, err := Load([]string{"BRIDGE_NATS_URL=nats://a:1", setting}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", setting, err)
		}
	}
	// A variable that is missing must not leave a payment queue on one disk unnoticed.
	if _, err := Load([]string{configFile(t, "replication: {url: '${NATS:-}'}")}); !strings.Contains(fmt.Sprint(err), "no server") {
		t.Errorf("a blank url gives %v", err)
	}
	for _, setting := range []string{"BRIDGE_NATS_URL=", "BRIDGE_NATS_REPLICAS=3"} {
		if s := mustLoad(t, setting); !strings.Contains(fmt.Sprint(s.Warnings), "this disk alone") {
			t.Errorf("%s warns of %q", setting, s.Warnings)
		}
	}
}
