package cases

import (
	"context"
	"flag"
	"os"
	"sync"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

// relayCount is how many tests at a time can have their own way to the broker.
const relayCount = 4

type route struct{ front, back string }

var (
	brokerDir   string
	stopBroker  = func() {}
	spareRoutes = make(chan route, relayCount)
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores. -parallel still overrides this.
	err := flag.Set("test.parallel", "8")
	if err != nil {
		panic(err)
	}
	if brokerDir, err = os.MkdirTemp("", "cases-kafka-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(brokerDir)
	defer func() { stopBroker() }()
	bridge.Main(m)
}

var startBroker = sync.OnceValues(func() (*kafka.Broker, error) {
	var fronts []string
	for range relayCount {
		port, err := testenv.ReservePort()
		if err != nil {
			return nil, err
		}
		fronts = append(fronts, testenv.Loopback(port))
	}
	broker, err := kafka.New(context.Background(), brokerDir, kafka.Options{Secure: true, Relays: fronts})
	if err != nil {
		return nil, err
	}
	for i, front := range fronts {
		spareRoutes <- route{front, broker.Relayed[i]}
	}
	stopBroker = broker.Kill
	return broker, broker.Start(context.Background())
})

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real broker")
	}
}

// sharedBroker returns the package's broker. Only a test that is not parallel may stop it.
func sharedBroker(t testing.TB) *kafka.Broker {
	t.Helper()
	skipIfShort(t)
	broker, err := startBroker()
	testenv.Require(t, err)
	return broker
}
