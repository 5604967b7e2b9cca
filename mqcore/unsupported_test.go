package mqcore

import (
	"errors"
	"maps"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

func TestAStoredSettingThatTurnsTopicsOffHolds(t *testing.T) {
	m, err := Open(t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	conn, err := m.Connect(Identity{Privileged: true})
	if err != nil {
		t.Fatal(err)
	}
	// asReleased changes a definition as only an earlier release would.
	asReleased := func(kind ObjectType, name, keyword, value string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		d := *m.objects[nameOf(kind, name)]
		d.Attributes = maps.Clone(d.Attributes)
		d.Attributes[keyword] = value
		m.install(&d)
	}
	want := func(publishing, subscribing error) {
		t.Helper()
		topic := TopicName{String: "prices"}
		if _, err := conn.OpenTopic(topic); !errors.Is(err, publishing) {
			t.Errorf("publishing: got %v, want %v", err, publishing)
		}
		if _, err := conn.Subscribe(SubscribeOptions{Topic: topic}); !errors.Is(err, subscribing) {
			t.Errorf("subscribing: got %v, want %v", err, subscribing)
		}
	}
	asReleased(QMgr, m.Name(), "PSMODE", "DISABLED")
	want(message.ReasonFunctionNotSupported, message.ReasonFunctionNotSupported)
	if err := conn.Alter(QMgr, "", Attributes{"PSMODE": "ENABLED"}, AlterOptions{}); err != nil {
		t.Fatal(err)
	}
	want(nil, nil)
	asReleased(Topic, catalog.BaseTopic, "MCAST", "ONLY")
	want(nil, message.ReasonFunctionNotSupported)
}
