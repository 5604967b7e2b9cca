package mqcore_test

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/internal/mq/pcf"
	"mqbridge/mqcore"
)

func TestChannelEventsFollowTheirSwitches(t *testing.T) {
	for switches, want := range map[string]string{
		"CHLEV=DISABLED":  "",
		"CHLEV=ENABLED":   "2282/<nil> 2283/7 2283/8 2283/9 2279/10 2577/23",
		"CHLEV=EXCEPTION": "2283/8 2283/9 2279/10 2577/23",
		"SSLEV=ENABLED":   "2371/13",
	} {
		f := newFixture(t)
		f.alter("", switches)
		for kind := mqcore.ChannelStarted; kind <= mqcore.ChannelBlocked; kind++ {
			f.m.ChannelEvent(mqcore.ChannelEvent{Kind: kind, Channel: "A.TO.B", Cause: "no route"})
		}
		var got []string
		for _, record := range f.browse(pcf.ChannelQueue) {
			event, err := pcf.Parse(record.Body)
			f.must(err)
			equal(f, "the command", event.Command, 46)
			equal[any](f, "the channel", event.Value(pcf.ChannelName), "A.TO.B")
			equal[any](f, "the cause", event.Value(pcf.ErrorText), "no route")
			got = append(got, fmt.Sprintf("%d/%v", event.Reason, event.Value(pcf.ReasonQualifier)))
		}
		equal(f, "the events of "+switches, strings.Join(got, " "), want)
	}
}
