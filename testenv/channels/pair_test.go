package channels

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/relay"
)

func TestMain(m *testing.M) { bridge.Main(m) }

const nearScript = `
ALTER QMGR CHLEV(ENABLED)
DEFINE QLOCAL(QMB) USAGE(XMITQ) MAXDEPTH(999999)
DEFINE QREMOTE(ORDERS.COPY) RNAME(ORDERS.IN) RQMNAME(QMB) XMITQ(QMB)
DEFINE QLOCAL(ORDERS) MAXDEPTH(999999) DEFPSIST(YES) STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP)
DEFINE CHANNEL(A.TO.B) CHLTYPE(SDR) CONNAME('%s') XMITQ(QMB) BATCHSZ(7)
START CHANNEL(A.TO.B)
`

const farScript = `
DEFINE QLOCAL(ORDERS.IN) MAXDEPTH(999999)
DEFINE CHANNEL(A.TO.B) CHLTYPE(RCVR)
`

// A pair is two bridges: ORDERS on a streams over the link to ORDERS.IN on b.
type pair struct {
	a, b *bridge.Server
	link *relay.Relay
}

// runPair takes the text of b's configuration file.
func runPair(t *testing.T, farConfig string) pair {
	t.Helper()
	if testing.Short() {
		t.Skip("runs real servers")
	}
	b := bridge.Run(t, bridge.Options{MQSC: farScript, Config: farConfig, Env: []string{"BRIDGE_QMGR=QMB"}})
	link := relay.To(t, b.MQAddr)
	return pair{bridge.Run(t, bridge.Options{MQSC: fmt.Sprintf(nearScript, connName(link.Front)), Env: []string{"BRIDGE_QMGR=QMA"}}), b, link}
}

// connName spells host:port as MQSC does.
func connName(addr string) string { return strings.Replace(addr, ":", "(", 1) + ")" }

// cut closes every connection, and lets new ones work.
func (p pair) cut() {
	p.link.Set(relay.Cut)
	p.link.Set(relay.Up)
}

// mqsc runs a command, and checks that its answer holds each of the texts.
func mqsc(t *testing.T, server *bridge.Server, command string, wants ...string) {
	t.Helper()
	testenv.Require(t, answers(t, server, command, wants...))
}

// awaitMQSC repeats a command until it does.
func awaitMQSC(t *testing.T, server *bridge.Server, command string, wants ...string) {
	t.Helper()
	testenv.Eventually(t, command, func() error { return answers(t, server, command, wants...) })
}

func answers(t *testing.T, server *bridge.Server, command string, wants ...string) error {
	result, err := server.Client.MQSC(t.Context(), command)
	if err != nil {
		return err
	}
	text := strings.Join(result.Text, "\n")
	for _, want := range wants {
		if !strings.Contains(text, want) {
			return fmt.Errorf("the answer to %s lacks %q:\n%s", command, want, text)
		}
	}
	return nil
}

// awaitChannel waits until the server's one channel meets a condition.
func awaitChannel(t *testing.T, server *bridge.Server, what string, met func(apiclient.ChannelStatus) bool) (found apiclient.ChannelStatus) {
	t.Helper()
	testenv.Eventually(t, "the channel "+what, func() error {
		status, err := server.Client.Status(t.Context())
		testenv.Require(t, err)
		if len(status.Channels) != 1 || !met(status.Channels[0]) {
			return fmt.Errorf("the channels are %+v", status.Channels)
		}
		found = status.Channels[0]
		return nil
	})
	return found
}

// loseNextConfirmation calls send, and returns once b has committed a batch of which a has not heard.
func (p pair) loseNextConfirmation(t *testing.T, send func()) {
	t.Helper()
	before := p.link.Dropped()
	p.link.Set(relay.Deaf)
	send()
	testenv.Eventually(t, "a lost confirmation", func() error {
		if p.link.Dropped() == before {
			return fmt.Errorf("%s has sent nothing", p.b.MQAddr)
		}
		return nil
	})
}
