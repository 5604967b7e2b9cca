package mqclient

import (
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"testing"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/ibmclient"
)

func TestMain(m *testing.M) { bridge.Main(m) }

// rig is a server with a channel and a queue for each manner, both named by objectName.
type rig struct {
	*ibmclient.Server
	relayTLS *tls.Config
}

func objectName(manner int) string { return fmt.Sprintf("DEV.CALLS.%d", manner) }

func newRig(t *testing.T) rig {
	var script string
	for i, m := range manners {
		script += fmt.Sprintf(`DEFINE QLOCAL(%[1]s)
DEFINE CHANNEL(%[1]s) CHLTYPE(SVRCONN) %[2]s
SET CHLAUTH(%[1]s) TYPE(BLOCKUSER) USERLIST('nobody')
`, objectName(i), m.channelAttributes())
	}
	server := ibmclient.Serve(t, bridge.Options{MQSC: script})
	for _, target := range []*ibmclient.Target{&server.Plain, &server.TLS} {
		// Only an administrator may set a message's context.
		target.User, target.Password = "admin", target.AdminPassword
		// With its usual buffer of 4 KiB, Java gets a large message twice: the first time to learn its length.
		target.Flags = []string{"-Dcom.ibm.mq.jmqi.defaultMaxMsgSize=65536"}
	}
	// The server's own certificate, with which the relay stands in for it.
	relayTLS, err := tlsconfig.Load(tlsconfig.Settings{
		CAFile: server.Authority.CertFile, CertFile: server.Certificate.CertFile, KeyFile: server.Certificate.KeyFile, ServerName: "127.0.0.1",
	})
	testenv.Require(t, err)
	return rig{server, relayTLS}
}

func (m manner) channelAttributes() string {
	if m.tls {
		return m.attributes + " SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(OPTIONAL)"
	}
	return m.attributes
}

func (r rig) relay(t *testing.T, m manner) *relay {
	if m.tls {
		return startRelay(t, r.MQAddr, r.relayTLS, m.rewrite)
	}
	return startRelay(t, r.MQAddr, nil, m.rewrite)
}

// recordOurs runs everyCall against the server in one manner.
func (r rig) recordOurs(t *testing.T, m manner, name string) ([]segment, mqclient.Info) {
	relay := r.relay(t, m)
	settings := mqclient.Settings{
		Addrs: []string{relay.addr}, QMgr: r.Plain.QMgr, Channel: name, User: r.Plain.User, Password: secret.Value(r.Plain.Password),
	}
	if m.tls {
		settings.TLS.CAFile = r.Authority.CertFile
	}
	info := everyCall(t, settings, name)
	return relay.recording(), info
}

func (r rig) recordIBMs(t *testing.T, jvm *ibmclient.JVM, m manner, name string) []segment {
	relay := r.relay(t, m)
	_, port, err := net.SplitHostPort(relay.addr)
	testenv.Require(t, err)
	jvm.Run(t, "everyCall", port, name, name, strconv.Itoa(largeLength))
	return withoutHousekeeping(relay.recording())
}

func TestClientFollowsWhatTheServerAnswers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i, m := range manners {
		t.Run(m.name, func(t *testing.T) {
			recording, info := r.recordOurs(t, m, objectName(i))
			if info.ProtocolLevel != m.level {
				t.Errorf("the level is %d, want %d", info.ProtocolLevel, m.level)
			}
			if start := kinds(requestsIn(recording)[:3]); start != "01 01 08" {
				t.Errorf("the client starts with %s, want two offers and its user id", start)
			}
			longest := map[bool]int{}
			for n, s := range recording[1:] {
				if s.order() != m.order {
					t.Errorf("segment %d, of type %02X, has byte order %d, want %d", n+1, byte(s.kind()), s.order(), m.order)
				}
				if s.flags()&mqwire.FlagsWhole == mqwire.FlagFirst {
					longest[s.fromClient] = max(longest[s.fromClient], len(s.raw))
				}
			}
			if longest[true] != m.segmentSize || longest[false] != m.segmentSize {
				t.Errorf("the large message went in segments of %d and came in segments of %d, want %d", longest[true], longest[false], m.segmentSize)
			}
		})
	}
}

func TestRequestsAreThoseOfIBMsClient(t *testing.T) {
	if testing.Short() {
		t.Skip("runs IBM's client")
	}
	t.Parallel()
	program, r := ibmclient.Newest.Compile(t, "calls"), newRig(t)
	jvms := map[bool]*ibmclient.JVM{false: program.Start(t, r.Plain), true: program.Start(t, r.TLS)}
	for i, m := range manners {
		t.Run(m.name, func(t *testing.T) {
			ibms := r.recordIBMs(t, jvms[m.tls], m, objectName(i))
			ours, _ := r.recordOurs(t, m, objectName(i))
			t.Run("fields", func(t *testing.T) { compareRequests(t, m, ours, ibms) })
			if !m.dissected {
				return
			}
			t.Run("tshark", func(t *testing.T) {
				testenv.RequireTools(t, "tshark", "text2pcap")
				compareDissections(t, ours, ibms)
			})
		})
	}
}
