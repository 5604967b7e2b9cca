package server

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

func TestTheConnectPortKeepsItsTLSAndItsConnectorsThroughARecovery(t *testing.T) {
	authority, err := certs.NewAuthority(t.TempDir())
	must(t, err)
	pair, err := authority.Issue("bridge")
	must(t, err)
	pem, err := os.ReadFile(authority.CertFile)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}

	r := start(t, "BRIDGE_CONNECT_ADDR=127.0.0.1:0", "BRIDGE_CONNECT_WORKER="+workerFile(t, ""),
		"BRIDGE_HTTP_TLS=on", "BRIDGE_TLS_CERT="+pair.CertFile, "BRIDGE_TLS_KEY="+pair.KeyFile)
	put := func(name string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, "https://"+r.info.ConnectAddr.String()+"/connectors/"+name+"/config",
			strings.NewReader(`{"connector.class": "MQSource", "topic": "t", "mq.queue.manager": "QM1", "mq.queue": "DEV.QUEUE.2",
				"mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"}`))
		must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			t.Log(err)
			return 0
		}
		must(t, response.Body.Close())
		return response.StatusCode
	}
	if status := put("orders"); status != http.StatusCreated {
		t.Fatalf("creating a connector answered %d", status)
	}

	r.disk.Inject(simdisk.Fault{Ops: simdisk.OpSync})
	if put("other") == http.StatusCreated { // it gets no answer if a sink meets the fault first
		t.Error("a connector was created on a broken disk")
	}
	eventually(t, "the stop", func() bool { return r.probe(t, "/readyz") == http.StatusServiceUnavailable })
	r.reopen <- nil
	eventually(t, "the recovery", func() bool { return r.probe(t, "/readyz") == http.StatusOK })
	if status := put("orders"); status != http.StatusOK {
		t.Errorf("updating the connector after a recovery answered %d", status)
	}
}

func TestAStandaloneAPIIsOnLoopbackUnlessTheWorkerSaysOtherwise(t *testing.T) {
	for keys, want := range map[string]string{
		"":                          "127.0.0.1:8083",
		"rest.port=8084":            "127.0.0.1:8084",
		"listeners=http://:8083":    ":8083",
		"listeners=http://mq1:8085": "mq1:8085",
	} {
		worker, err := conf.ReadWorker(workerFile(t, keys), conf.Allowed{})
		must(t, err)
		if got := standaloneAddr(worker); got != want {
			t.Errorf("with %q the API is at %s, want %s", keys, got, want)
		}
	}
}

// workerFile names a broker that is never there.
func workerFile(t *testing.T, keys string) string {
	const converter = "=org.apache.kafka.connect.storage.StringConverter\n"
	path := filepath.Join(t.TempDir(), "worker.properties")
	must(t, os.WriteFile(path, []byte("bootstrap.servers="+testenv.FreeAddr(t)+"\nkey.converter"+converter+"value.converter"+converter+keys), 0o600))
	return path
}
