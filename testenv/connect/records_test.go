package connect

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

// Both connectors read the same queues and write the same topics, one after the
// other, so that not one key of their configs differs.
func TestRecordsEqualThoseOfIBMsConnector(t *testing.T) {
	RequireJar(t)
	trials := trials()
	// The put times are long past, and become the timestamps that retention goes by.
	broker := kafka.Run(t, kafka.Options{Properties: map[string]string{"log.retention.ms": "-1"}})
	server := bridge.Run(t, bridge.Options{Worker: fmt.Sprintf(
		"bootstrap.servers=%s\nkey.converter=%[2]s\nvalue.converter=%[2]s\n", broker.Addr, jsonConverter)})
	admin := broker.Admin(t)
	for _, tr := range trials {
		_, err := server.Client.MQSC(t.Context(), "DEFINE QLOCAL("+tr.queue()+")")
		testenv.Require(t, err)
		created, err := admin.CreateTopics(t.Context(), tr.partitions(), 1, nil, tr.topics()...)
		testenv.Require(t, err)
		testenv.Require(t, created.Error())
	}

	var theirs map[pair]outcome
	if !t.Run("IBM", func(t *testing.T) {
		theirs = rig{t, server, broker, Run(t, Options{Broker: broker}).URL}.observe(trials)
	}) {
		return
	}
	if *rewrite {
		writeConfirmed(t, trials, theirs)
	}
	t.Run("bridge", func(t *testing.T) {
		compareAll(t, trials, theirs, rig{t, server, broker, server.ConnectURL}.observe(trials))
	})
}

func compareAll(t *testing.T, trials []trial, theirs, ours map[pair]outcome) {
	equal, seen := 0, map[string]int{}
	for _, tr := range trials {
		for _, s := range tr.samples {
			at := pair{s.name, tr.name}
			c := comparison{tr, s, partsOf(at, theirs[at]), partsOf(at, ours[at])}
			if ours[at].record != nil {
				c.takeIDHeaders(t)
			}
			causes := map[string]bool{}
			for _, part := range c.unequalParts() {
				i := slices.IndexFunc(differences, func(d difference) bool { return d.explains(c, part) })
				if i < 0 {
					t.Errorf("%s with %s: %s\n   IBM: %.400s\nbridge: %.400s", at.in, at.with, part, c.theirs.show(part), c.ours.show(part))
					continue
				}
				causes[differences[i].name] = true
			}
			for name := range causes {
				seen[name]++
			}
			if maps.Equal(c.theirs, c.ours) {
				equal++
			}
		}
	}
	t.Logf("%d of %d outcomes under %d configs are equal", equal, len(theirs), len(trials))
	for _, d := range differences {
		t.Logf("%3d: %s", seen[d.name], d.name)
		if seen[d.name] == 0 {
			t.Errorf("no message shows the difference %q", d.name)
		}
	}
}
