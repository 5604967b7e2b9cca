package auth

import (
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

func TestTheObjectsThatOnlyIBMUsesGiveNoAccess(t *testing.T) {
	p := newPolicy()
	p.Defined(mqcore.Object{Type: catalog.Topic, Name: catalog.BaseTopic})
	p.Defined(mqcore.Object{Type: catalog.Topic, Name: "PRICES", Attributes: mqcore.Attributes{"TOPICSTR": "prices"}})
	for _, o := range catalog.CompatibilityObjects() {
		p.Defined(mqcore.Object{Type: o.Type, Name: o.Name, Attributes: o.Attributes})
		if access := p.access(App, nil, o.Type, o.Name); access != 0 {
			t.Errorf("app has %b on %s", access, o.Name)
		}
	}
	p.Defined(mqcore.Object{Type: catalog.AuthRec, Name: "streams", Attributes: mqcore.Attributes{
		"PROFILE": "SYSTEM.BROKER.**", "OBJTYPE": "TOPIC", "ENTITY": "eve", "AUTHLIST": "PUB,SUB",
	}})
	if access := p.access("eve", nil, catalog.Topic, "PRICES"); access != 0 {
		t.Errorf("a record for the topics without a TOPICSTR gives %b on the whole tree", access)
	}
}
