package ibmclient

import (
	"testing"

	"mqbridge/testenv/bridge"
)

// Spring Boot 2 is the last that takes javax.jms, which the oldest client implements.
var springArtifacts = map[string][]string{
	Oldest.Name: {"org.springframework.boot:spring-boot-starter:2.7.18", "org.springframework:spring-jms:5.3.31"},
	Newest.Name: {"org.springframework.boot:spring-boot-starter:4.0.8", "org.springframework:spring-jms:7.0.9"},
}

func TestSpringBootListener(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{MQSC: streamedOrders + "DEFINE QLOCAL(CONFIRMATIONS)"})
		client.Compile(t, "spring", springArtifacts[client.Name]...).Start(t, server.Plain).RunAll(t)
	})
}
