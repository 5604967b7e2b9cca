package conf

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPasswordGoesWithoutTLSOnlyIfTheConfigSaysNothingOfTLS(t *testing.T) {
	plan := func(pairs ...string) *Plan {
		login := []string{nameListKey, "mq.example.com(1414)", "mq.user.name", "app", "mq.password", hidden}
		return worker(t, "", Allowed{}).Plan(remote(append(login, pairs...)...), nil, true)
	}
	warns := func(p *Plan) bool {
		return strings.Contains(fmt.Sprint(usable(t, p).Warnings), "mq.password is sent without TLS")
	}
	if !warns(plan()) || warns(plan(suiteKey, "*TLS12")) || warns(plan(nameListKey, "localhost(1415)")) {
		t.Error("want a warning for a plain login to another machine, and for no other")
	}
	refused(t, plan("mq.ssl.peer.name", "CN=QM1"), suiteKey, "without TLS")
	refused(t, plan("mq.ssl.truststore.location", "testdata/trust.jks"), suiteKey, "without TLS")
}
