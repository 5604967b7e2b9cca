package ibmclient

import (
	"fmt"
	"os"
	"os/exec"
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

// eachConnection is Matrix with a new server for each subtest, which lets plain and TLS run side by side.
func eachConnection(t *testing.T, script string, test func(*testing.T, Client, *Server, Target)) {
	EachClient(t, func(t *testing.T, client Client) {
		t.Run("plain", func(t *testing.T) {
			t.Parallel()
			server := Serve(t, bridge.Options{MQSC: script})
			test(t, client, server, server.Plain)
		})
		if !testing.Short() {
			t.Run("tls", func(t *testing.T) {
				t.Parallel()
				server := Serve(t, bridge.Options{MQSC: script})
				test(t, client, server, server.TLS)
			})
		}
	})
}

func TestKilledClientsLoseAndDoubleNothing(t *testing.T) {
	eachConnection(t, streamedOrders+"DEFINE QLOCAL(INBOX)", func(t *testing.T, client Client, server *Server, target Target) {
		orders := numbersBelow(500, 1)
		server.Do(strings.Join(orders, "\n")+"\n", "put", "INBOX")
		jvm := client.Compile(t, "resilience").Start(t, target)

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
		before, filesBefore := countConnections(server), openFiles(t, server)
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
		files := len(openFiles(t, server))
		t.Logf("the server holds %d MiB and %d files, up from %d", server.RSS()>>20, files, len(filesBefore))
		if files < crowd {
			t.Errorf("%d open files cannot include a socket for each client", files)
		}

		jvm.Resume(t)
		jvm.AwaitNote(t, "halved")
		awaitClients(crowd / 2)
		jvm.Kill()
		awaitClients(0)
		awaitUnused(t, server, "ORDERS", "ORDERS.COPY")
		testenv.Eventually(t, "the server's open files to be those it began with", func() error {
			added := openFiles(t, server)
			for _, name := range filesBefore {
				if i := slices.Index(added, name); i >= 0 {
					added = slices.Delete(added, i, i+1)
				}
			}
			// The journal keeps the handle with which it first reads its segment.
			if len(added) > 1 || len(added) == 1 && !strings.HasSuffix(added[0], ".seg") {
				return fmt.Errorf("it has gained %v", added)
			}
			return nil
		})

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
	t.Parallel()
	script := streamedOrders + alterPlainChannel("HBINT(1)") + "ALTER CHANNEL(" + TLSChannel + ") CHLTYPE(SVRCONN) HBINT(1)"
	eachConnection(t, script, func(t *testing.T, client Client, server *Server, target Target) {
		wire := tapWire(t, server, target)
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
	eachConnection(t, streamedOrders, func(t *testing.T, client Client, server *Server, target Target) {
		jvm := client.Compile(t, "resilience").Start(t, target)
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
	eachConnection(t, streamedOrders, func(t *testing.T, client Client, server *Server, target Target) {
		client.Compile(t, "resilience").Start(t, target).Run(t, "stopAndStartChannel", "ORDERS")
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

// openFiles names the descriptors of the child process that works in the server's folder. It needs Linux.
func openFiles(t *testing.T, server *Server) (names []string) {
	t.Helper()
	children, err := exec.Command("pgrep", "-P", strconv.Itoa(os.Getpid())).Output()
	testenv.Require(t, err)
	for pid := range strings.FieldsSeq(string(children)) {
		if dir, _ := os.Readlink("/proc/" + pid + "/cwd"); dir == server.Dir { // other children may have ended
			files, err := os.ReadDir("/proc/" + pid + "/fd")
			testenv.Require(t, err)
			for _, file := range files {
				if name, err := os.Readlink("/proc/" + pid + "/fd/" + file.Name()); err == nil { // or it was just closed
					names = append(names, name)
				}
			}
			return names
		}
	}
	t.Fatal("no child process works in", server.Dir)
	return nil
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
