package ibmclient

import "testing"

// Spring Boot 2 is the last that takes javax.jms, which the oldest client implements.
var springArtifacts = map[string][]string{
	Oldest.Name: {"org.springframework.boot:spring-boot-starter:2.7.18", "org.springframework:spring-jms:5.3.31"},
	Newest.Name: {"org.springframework.boot:spring-boot-starter:4.0.8", "org.springframework:spring-jms:7.0.9"},
}

func TestSpringBootListener(t *testing.T) {
	eachConnection(t, streamedOrders+"DEFINE QLOCAL(CONFIRMATIONS)", func(t *testing.T, client Client, _ *Server, target Target) {
		client.Compile(t, "spring", springArtifacts[client.Name]...).Start(t, target).RunAll(t)
	})
}
