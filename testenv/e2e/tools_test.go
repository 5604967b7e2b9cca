package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/testenv"
)

func TestCurlPutIsReadByItsConsumerAndByKcatAndZstdcat(t *testing.T) {
	testenv.RequireTools(t, "curl", "kcat", "zstdcat", "jq")
	server, broker := runBesideKafka(t)
	const (
		text     = `{"order": 42, "to": "Zoë", "total": "9.90 €"}`
		correlID = "0102030405060708090a0b0c0d0e0f101112131415161718"
		curl     = `curl -sSf -H 'ibm-mq-rest-csrf-token: x' `
	)

	msgID := server.Shell(fmt.Sprintf(curl+`-H 'Content-Type: text/plain;charset=utf-8' -H 'ibm-mq-md-persistence: persistent' `+
		`-H 'ibm-mq-md-correlationId: %s' --data-binary '%s' -w '%%header{ibm-mq-md-messageId}' %s`, correlID, text, messageURL(server)))
	if len(msgID) != 48 {
		t.Fatalf("the put answered with the MsgId %q", msgID)
	}
	want := []string{text, msgID, correlID}
	read := func(line string) []string { return strings.Split(strings.TrimSuffix(server.Shell(line), "\n"), "\n") }

	expect(t, sourceQueue, read(curl+`-X DELETE -w '\n%header{ibm-mq-md-messageId}\n%header{ibm-mq-md-correlationId}' `+messageURL(server)), want...)
	expect(t, sourceQueue, browsed(t, server, sourceQueue))

	server.AwaitDrained(kafkaSink, archiveSink)
	inKafka(t, broker) // kcat would stop short of a transaction that is still ending
	// kcat lists headers as name, value, name, value.
	expect(t, "Kafka", read(fmt.Sprintf(`kcat -C -b %s -t %s -X isolation.level=read_committed -e -q -J | `+
		`jq -r '.payload, (.headers | .[index("MQ-MsgId") + 1], .[index("MQ-CorrelId") + 1])'`, broker.Addr, topic)), want...)

	const fields = ` | jq -r '.body, .headers.MsgId, .headers.CorrelId'`
	expect(t, "the open archive", read(`bridge archive cat data/archive`+fields), want...)
	server.Stop()
	expect(t, "the sealed archive", read(`zstdcat data/archive/*/*/*.jsonl.zst`+fields), want...)
}
