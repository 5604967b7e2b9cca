package cases

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/relay"
)

// outage cuts Kafka off from a connector that was delivering, and puts a message.
func outage(t *testing.T) (*rig, *kafkaLink) {
	r, link := relayedRig(t)
	r.create("orders", 1, text)
	r.put("IN", message.NewText("before"))
	r.delivered("orders")
	link.Set(relay.Cut)
	r.put("IN", message.NewText("during"))
	r.await("orders", "to give up on its connection", retrying)
	return r, link
}

func (l *kafkaLink) awaitRefusals(t *testing.T, more int64) {
	t.Helper()
	want := l.Refused() + more
	testenv.Eventually(t, "further attempts", func() error {
		if got := l.Refused(); got < want {
			return fmt.Errorf("there have been %d of %d", got, want)
		}
		return nil
	})
}

func TestAnOutageOfKafkaShowsInStatusAndEndsUnaided(t *testing.T) {
	r, link := outage(t)
	link.awaitRefusals(t, 2)
	mention(t, r.Do("", "status"), "retrying", link.Front)
	mention(t, r.call(http.StatusOK, "GET", "/connectors/orders/status", nil), link.Front)

	link.Set(relay.Up)
	r.put("IN", message.NewText("after"))
	expect(t, "Kafka", values(r.delivered("orders")), "before", "during", "after")
	if status := r.call(http.StatusOK, "GET", "/connectors/orders/status", nil); strings.Contains(status, "trace") {
		t.Errorf("the outage is over, and the status is %s", status)
	}
}

func TestRetriesBackOffAndDoNotEachLogALine(t *testing.T) {
	r, link := outage(t)
	before, began, refused := r.Log(), time.Now(), link.Refused()
	// An attempt opens several connections and the first waits are short, so the
	// rate shows only over some seconds.
	const window, mostPerSecond = 8 * time.Second, 16
	var attempts int64
	testenv.Eventually(t, "the outage to last", func() error {
		if attempts = link.Refused() - refused; attempts < 8 || time.Since(began) < window {
			return fmt.Errorf("there have been %d connections in %v", attempts, time.Since(began))
		}
		return nil
	})
	took := time.Since(began)
	if float64(attempts) > mostPerSecond*took.Seconds() {
		t.Errorf("%d connections in %v, so there is no back-off", attempts, took)
	}
	t.Logf("%d connections took %v", attempts, took)
	if added := strings.TrimPrefix(r.Log(), before); strings.Count(added, "\n") > 2 {
		t.Errorf("%d attempts logged:\n%s", attempts, added)
	}
}

func TestRestartsAndUpdatesLeakNoConnectionOrHandle(t *testing.T) {
	r := newRig(t)
	r.create("orders", 1, text)
	r.put("IN", message.NewText("before"))
	r.delivered("orders")
	handles := func() string {
		q := r.queue("IN")
		result, err := r.Client.MQSC(t.Context(), "DISPLAY CONN(*)")
		testenv.Require(t, err)
		return fmt.Sprintf("%d for input, %d for output, %d connections", q.InputHandles, q.OutputHandles, strings.Count(strings.Join(result.Text, "\n"), " CONN("))
	}
	handlesBefore, filesBefore := handles(), r.OpenFiles()

	bodies := []string{"before"}
	for i := range 100 {
		r.call(http.StatusAccepted, "POST", "/connectors/orders/restart?includeTasks=true", nil)
		r.call(http.StatusOK, "PUT", "/connectors/orders/config", r.config("orders", text, keys{"mq.batch.size": strconv.Itoa(1 + i)}))
		if i%10 == 9 { // so that some of the calls end a session that is connected
			bodies = append(bodies, strconv.Itoa(i))
			r.put("IN", message.NewText(strconv.Itoa(i)))
			r.await("orders", "to drain", drained)
		}
	}
	expect(t, "Kafka", values(r.delivered("orders")), bodies...)
	testenv.Eventually(t, "the counts to return", func() error {
		if now, files := handles(), r.OpenFiles(); now != handlesBefore || files > filesBefore {
			return fmt.Errorf("%s and %d files, against %s and %d", now, files, handlesBefore, filesBefore)
		}
		return nil
	})
}

func TestMQCommitsDoNotWaitForTheOffsetFlushInterval(t *testing.T) {
	t.Parallel()
	broker := sharedBroker(t)
	r := rigWith(t, broker, "bootstrap.servers="+broker.Addr+"\noffset.flush.interval.ms=600000")
	r.create("orders", 1, text)
	bodies := numbers(20)
	for _, body := range bodies {
		r.put("IN", message.NewText(body))
		r.await("orders", "to commit", drained)
		if depth := r.queue("IN").Depth; depth != 0 {
			t.Fatalf("the queue still has %d messages", depth)
		}
	}
	expect(t, "Kafka", values(r.committed("orders")), bodies...)
}

func TestAPublicationWhileStoppedArrivesThroughADurableSubscription(t *testing.T) {
	r := newRig(t)
	r.Do("DEFINE SUB(PRICES) TOPICSTR('prices/#') DEST(IN)\n", "mqsc")
	r.create("prices", 1, text)
	r.call(http.StatusNoContent, "PUT", "/connectors/prices/stop", nil)
	r.Do("1.08\n", "put", "--topic", "prices/eu")
	r.Stop()
	r.Start()
	mention(t, r.call(http.StatusOK, "GET", "/connectors/prices/status", nil), "STOPPED")
	expect(t, "Kafka, while stopped", values(r.committed("prices")))
	r.call(http.StatusAccepted, "PUT", "/connectors/prices/resume", nil)
	expect(t, "Kafka", values(r.delivered("prices")), "1.08")
}

func TestInlineCertificatesFromAProviderWorkAndAreNeverShown(t *testing.T) {
	t.Parallel()
	broker := sharedBroker(t)
	secrets, key := t.TempDir(), readFile(t, broker.ClientCert.KeyFile)
	for name, file := range map[string]string{"ca": broker.Authority.CertFile, "cert": broker.ClientCert.CertFile, "key": broker.ClientCert.KeyFile} {
		testenv.Require(t, os.WriteFile(filepath.Join(secrets, name), []byte(readFile(t, file)), 0o600))
	}
	r := rigWith(t, broker, "bootstrap.servers="+broker.Addr+"\nmqbridge.allowed.brokers="+broker.MutualTLSAddr+
		"\nconfig.providers=dir\nconfig.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider",
		"BRIDGE_CONNECT_ALLOWED_PATHS="+secrets)
	r.allowUser()
	const producer = "producer.override."
	mutualTLS := keys{
		"name": "secure", "mqbridge.transactional.id.prefix": r.prefix,
		producer + "bootstrap.servers": broker.MutualTLSAddr, producer + "security.protocol": "SSL",
		producer + "ssl.truststore.type": "PEM", producer + "ssl.keystore.type": "PEM",
		producer + "ssl.truststore.certificates":    "${dir:" + secrets + ":ca}",
		producer + "ssl.keystore.certificate.chain": "${dir:" + secrets + ":cert}",
		producer + "ssl.keystore.key":               "${dir:" + secrets + ":key}",
	}
	r.create("secure", 1, text, mutualTLS)
	r.put("IN", message.NewText("hello"))
	expect(t, "Kafka", values(r.delivered("secure")), "hello")

	shown := r.call(http.StatusOK, "PUT", "/connector-plugins/MQSourceConnector/config/validate", r.config("secure", text, mutualTLS))
	for _, path := range []string{"?expand=info&expand=status", "/secure", "/secure/config", "/secure/tasks", "/secure/status"} {
		shown += r.call(http.StatusOK, "GET", "/connectors"+path, nil)
	}
	mention(t, shown, mutualTLS[producer+"ssl.keystore.key"])
	if keyLine := strings.Split(key, "\n")[2]; strings.Contains(shown+r.Log(), keyLine) {
		t.Error("a reply or the log shows the key")
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testenv.Require(t, err)
	return string(content)
}
