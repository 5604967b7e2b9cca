package svrconn

import (
	"strings"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestAPlainGetFollowsPROPCTL(t *testing.T) {
	w := newWorld(t, Options{}, "")
	c := w.dial().login()
	handle := c.open()
	for _, want := range []struct {
		control string
		options int32
		rfh2    bool
	}{
		{"NONE", 0, false}, {"COMPAT", 0, true}, {"ALL", mqwire.GetNoProperties, false},
		{"NONE", mqwire.GetPropertiesInRFH2, true}, {"NONE", mqwire.GetPropertiesInHandle, true}, {"NONE", mqwire.GetPropertiesCompatible, true},
	} {
		w.run("ALTER QLOCAL(Q) PROPCTL(" + want.control + ")")
		msg := message.NewText("body")
		msg.Properties = []message.Property{{Name: "region", Value: "EU"}}
		check(t, w.admin.Put("Q", msg, mqcore.PutOptions{}))
		got := c.get(handle, want.options)
		if want.rfh2 && !strings.Contains(got, "<region>EU</region>") || !want.rfh2 && got != "body" {
			t.Errorf("%+v: got %q", want, got)
		}
	}
}

func TestARefusedGetOptionIsNamed(t *testing.T) {
	for name, w := range map[string]wish{
		"MQGMO_LOGICAL_ORDER":    {options: mqwire.GetLogicalOrder},
		"MQMO_MATCH_OFFSET":      {Selection: mqwire.Selection{Match: mqwire.MatchOffset}},
		"MQGMO_UNLOCK":           {options: mqwire.GetUnlock | mqwire.GetBrowseNext},
		"MQGMO_MSG_UNDER_CURSOR": {options: mqwire.GetUnderCursor | mqwire.GetBrowseFirst},
	} {
		if _, err := w.getOptions(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want a refusal of %s", err, name)
		}
	}
}
