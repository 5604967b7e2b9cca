package metrics

import (
	"maps"
	"testing"
	"time"

	"mqbridge/internal/mq/mca"
	"mqbridge/mqcore"
)

func TestInstancesFromOneHostShareASeries(t *testing.T) {
	client := func(address string, stopping bool) mqcore.ChannelInstance {
		return mqcore.ChannelInstance{Identity: mqcore.Identity{Address: address}, Stopping: stopping}
	}
	s := newScrape(time.Now())
	s.channels([]mqcore.ChannelStatus{{Name: "APPS", Instances: []mqcore.ChannelInstance{
		client("10.0.0.1:50001", true), client("10.0.0.1:50002", false), client("[::1]:50003", true),
	}}}, []mca.Status{{Name: "IN", Type: "RCVR", State: "RUNNING", ConnName: "10.0.0.2:50004", RQMName: "QM\xff"}})

	for m, want := range map[*metric]map[string]float64{
		channelInstances: {"APPS SVRCONN 10.0.0.1 ": 2, "APPS SVRCONN ::1 ": 1, "IN RECEIVER 10.0.0.2 QM\uFFFD ": 1},
		channelStatus:    {"APPS SVRCONN 10.0.0.1 ": 3, "APPS SVRCONN ::1 ": 4, "IN RECEIVER 10.0.0.2 QM\uFFFD ": 3},
	} {
		got := map[string]float64{}
		for _, series := range s.familyOf[m].Metric {
			var key string
			for _, label := range series.Label {
				key += label.GetValue() + " "
			}
			got[key] = series.Gauge.GetValue()
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s is %v, want %v", m.name, got, want)
		}
	}
}
