package mqcore

import (
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/qmgr/topic"
	"mqbridge/internal/storage/store"
)

// compatibilityKey is in a store once it has been given catalog.CompatibilityObjects, so that one which is deleted
// stays deleted. The first release made stores without them.
const compatibilityKey = "compatibility-objects"

// addCompatibilityObjects gives a store those that it lacks. The key is written last, so a crash repeats the work.
func (m *Manager) addCompatibilityObjects() error {
	if _, added := m.state.Key(spaceStore, compatibilityKey); added {
		return nil
	}
	err := m.writeCompatibilityObjects()
	if err != nil && m.stopped == nil {
		// A store on a full disk must open, so that it can be emptied.
		m.logger.Warn("some SYSTEM.* objects are missing until the next start", "error", err)
		return nil
	}
	if err != nil {
		return err
	}
	return m.awaitDurable()
}

// writeCompatibilityObjects passes over those whose name or topic string is taken.
func (m *Manager) writeCompatibilityObjects() error {
	shared := map[string]Attributes{}
	for _, object := range catalog.CompatibilityObjects() {
		text := object.Attributes["TOPICSTR"]
		if m.objects[nameOf(object.Type, object.Name)] != nil || text != "" && m.topics[topic.Node(text)] != nil {
			continue
		}
		d := m.newDefinitionWith(object.Type, object.Name, withDefaults(shared, object.Type, object.Attributes))
		if err := m.write(&store.Commit{Keys: []store.KeyChange{d.key()}}); err != nil {
			return err
		}
		m.install(d)
	}
	return m.write(&store.Commit{Keys: []store.KeyChange{jsonKey(spaceStore, compatibilityKey, true)}})
}
