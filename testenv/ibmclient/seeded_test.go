package ibmclient

import (
	"strconv"
	"testing"

	"mqbridge/testenv/bridge"
)

func TestSeededNamesAndBodiesFromSeveralThreads(t *testing.T) {
	server := Serve(t, bridge.Options{})
	EachClient(t, func(t *testing.T, client Client) {
		jvm := client.Compile(t, "jms").Start(t, server.Plain)
		for _, scenario := range []string{
			"seededRequestsGetTheirReplies", "seededMessagesCrossQueues", "seededMessagesCrossTopics", "seededDurableSubscriptionsResume",
		} {
			t.Run(scenario, func(t *testing.T) { jvm.Run(t, scenario, strconv.Itoa(*seed)) })
		}
	})
}
