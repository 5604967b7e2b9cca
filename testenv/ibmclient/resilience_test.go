package ibmclient

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const streamedOrders = `DEFINE QLOCAL(ORDERS.COPY)
DEFINE QLOCAL(ORDERS) STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP)
`

func TestKilledClientsLoseAndDoubleNothing(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{MQSC: streamedOrders + "DEFINE QLOCAL(INBOX)"})
		orders := numbersBelow(500, 1)
		server.Do(strings.Join(orders, "\n")+"\n", "put", "INBOX")
		jvm := client.Compile(t, "resilience").Start(t, server.Plain)

		jvm.Begin(t, "moveAndStall", "INBOX", "ORDERS")
		jvm.AwaitNote(t, "uncommitted")
		jvm.Kill()
		awaitUnused(t, server, "INBOX", "ORDERS")
		expectBodies(t, server, orders[5:], "INBOX")
		expectBodies(t, server, orders[:5], "ORDERS", "ORDERS.COPY")

		// This kill races with a commit, and either outcome is right.
		jvm.Begin(t, "moveAll", "INBOX", "ORDERS")
		for range 10 {
			jvm.AwaitNote(t, "committing")
		}
		jvm.Kill()
		awaitUnused(t, server, "INBOX", "ORDERS")

		jvm.Run(t, "moveAll", "INBOX", "ORDERS")
		expectBodies(t, server, nil, "INBOX")
		expectBodies(t, server, orders, "ORDERS", "ORDERS.COPY")
	})
}

func TestThousandConnectionsLeaveNothingBehind(t *testing.T) {
	const crowd = 1000
	EachClient(t, func(t *testing.T, client Client) {
		// Without sharing, each connection is a socket too.
		server := Serve(t, bridge.Options{MQSC: streamedOrders + alterPlainChannel("SHARECNV(1)")})
		before := countConnections(server)
		awaitClients := func(want int) {
			t.Helper()
			awaitStatus(t, server, "ORDERS", fmt.Sprintf("IPPROCS(%d)", want), fmt.Sprintf("OPPROCS(%d)", want))
			testenv.Eventually(t, fmt.Sprint(want, " clients in DISPLAY CONN"), func() error {
				if got := countConnections(server) - before; got != want {
					return fmt.Errorf("it shows %d", got)
				}
				return nil
			})
		}
		jvm := client.Compile(t, "resilience").Start(t, server.Plain)
		jvm.Begin(t, "crowd", "ORDERS", strconv.Itoa(crowd))
		jvm.AwaitNote(t, "connected")
		awaitClients(crowd)
		t.Logf("the server holds %d MiB", server.RSS()>>20)

		jvm.Resume(t)
		jvm.AwaitNote(t, "halved")
		awaitClients(crowd / 2)
		jvm.Kill()
		awaitClients(0)
		awaitUnused(t, server, "ORDERS", "ORDERS.COPY")

		committed := slices.Sorted(slices.Values(numbersBelow(crowd, 2)))
		for _, queue := range []string{"ORDERS", "ORDERS.COPY"} {
			if got := slices.Sorted(slices.Values(bodies(server, queue))); !slices.Equal(got, committed) {
				t.Errorf("%s holds %v, want each even number once", queue, got)
			}
		}
		if status := server.Try("DISPLAY CHSTATUS(*)", "mqsc").Stdout; strings.Contains(status, "STATUS(RUNNING)") {
			t.Errorf("a channel is still running:\n%.1000s", status)
		}
	})
}

func TestIdleClientOutlastsHeartbeats(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		t.Parallel()
		server := Serve(t, bridge.Options{MQSC: streamedOrders + alterPlainChannel("HBINT(1)")})
		target := server.Plain
		wire := tapWire(t, target.Addr)
		target.Addr = wire.addr
		jvm := client.Compile(t, "resilience").Start(t, target)

		jvm.Begin(t, "outlastHeartbeats", "ORDERS")
		jvm.AwaitNote(t, "idle")
		wire.awaitHeartbeats(t, 4)
		jvm.Resume(t)
		jvm.AwaitNote(t, "waiting")
		wire.awaitHeartbeats(t, 4)
		server.Do("late\n", "put", "ORDERS")
		jvm.Resume(t)
		jvm.Finish(t)

		awaitUnused(t, server, "ORDERS")
		expectBodies(t, server, nil, "ORDERS")
		expectBodies(t, server, []string{"held", "late"}, "ORDERS.COPY")
	})
}

func TestClientReconnectsAfterTheServerIsKilled(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{MQSC: streamedOrders})
		jvm := client.Compile(t, "resilience").Start(t, server.Plain)
		jvm.Begin(t, "outlastRestart", "ORDERS")
		jvm.AwaitNote(t, "connected")
		server.Kill()
		server.Start()
		// The listener must come back with no call from the application.
		awaitStatus(t, server, "ORDERS", "IPPROCS(1)")
		jvm.Resume(t)
		jvm.Finish(t)
		expectBodies(t, server, []string{"before", "after", "repeated"}, "ORDERS.COPY")
	})
}

func TestStoppedChannelBacksOutAndRefusesUntilStarted(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{MQSC: streamedOrders})
		client.Compile(t, "resilience").Start(t, server.Plain).Run(t, "stopAndStartChannel", "ORDERS")
		expectBodies(t, server, []string{"resumed"}, "ORDERS.COPY")
	})
}

func numbersBelow(limit, step int) (numbers []string) {
	for i := 0; i < limit; i += step {
		numbers = append(numbers, strconv.Itoa(i))
	}
	return numbers
}

func bodies(server *Server, queue string) []string {
	return strings.Fields(server.Do("", "browse", queue))
}

func expectBodies(t *testing.T, server *Server, want []string, queues ...string) {
	t.Helper()
	for _, queue := range queues {
		if got := bodies(server, queue); !slices.Equal(got, want) {
			t.Fatalf("%s holds %v, want %v", queue, got, want)
		}
	}
}

var connectionID = regexp.MustCompile(`\bCONN\([0-9A-Fa-f]+\)`)

func countConnections(server *Server) int {
	return len(connectionID.FindAllString(server.Do("DISPLAY CONN(*)", "mqsc"), -1))
}

func awaitUnused(t *testing.T, server *Server, queues ...string) {
	t.Helper()
	for _, queue := range queues {
		awaitStatus(t, server, queue, "IPPROCS(0)", "OPPROCS(0)", "UNCOM(NO)")
	}
}

func awaitStatus(t *testing.T, server *Server, queue string, attributes ...string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(queue, " to show ", attributes), func() error {
		status := server.Do("DISPLAY QSTATUS("+queue+") ALL", "mqsc")
		for _, attribute := range attributes {
			if !strings.Contains(status, attribute) {
				return fmt.Errorf("it shows %s", status)
			}
		}
		return nil
	})
}
