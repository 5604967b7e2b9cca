package ibmclient

import (
	"flag"
	"strconv"
	"testing"
	"time"

	"mqbridge/testenv/bridge"
)

var (
	closes = flag.Int("closes", 720, "how many closes race each client's receives and listeners")
	seed   = flag.Int("seed", 1, "the seed of the scenarios that draw lengths, alphabets and pauses")
)

func TestClosesThatRaceReceivesLoseNothingAndNeverStick(t *testing.T) {
	server := Serve(t, bridge.Options{})
	server.Plain.Limit = time.Minute + time.Duration(*closes)*100*time.Millisecond
	EachClient(t, func(t *testing.T, client Client) {
		jvm := client.Compile(t, "resilience").Start(t, server.Plain)
		jvm.Run(t, "inhibitedReceivesFail", "100")
		jvm.Run(t, "inhibitedListenersResume")
		jvm.Run(t, "closeEndsReceiveBodyWithNull")
		jvm.Run(t, "longWaitsRunTheirCourse")
		jvm.Run(t, "bodiesThatComeAgainAreMarked", strconv.Itoa(*closes/3))
		jvm.Run(t, "closesLoseNothing", strconv.Itoa(*closes), strconv.Itoa(*seed))
	})
}

func TestQuiescedChannelBreaksItsClientsWithAReasonThatTheyRetry(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{MQSC: streamedOrders})
		client.Compile(t, "resilience").Start(t, server.Plain).Run(t, "quiesceAndStartChannel", "ORDERS", "10")
		expectBodies(t, server, []string{"resumed"}, "ORDERS", "ORDERS.COPY")
	})
}
