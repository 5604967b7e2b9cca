package mqcore

import (
	"slices"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// checkSupported refuses to put d in the place of old, which may be nil, if that would bring an unsupported setting
// into force. One that an earlier release stored does not stand in the way of other changes.
func (m *Manager) checkSupported(old, d *definition) error {
	if d.Type != QMgr {
		return checkNoneAdded(d, old.unsupported(m.self), d.unsupported(m.self))
	}
	if err := checkNoneAdded(d, old.unsupported(old), d.unsupported(d)); err != nil {
		return err
	}
	// The queue manager's CONNAUTH and CHLAUTH decide whether these are in use.
	for _, other := range m.objects {
		if other.Type != catalog.AuthInfo && other.Type != catalog.ChlAuth {
			continue
		}
		if err := checkNoneAdded(other, other.unsupported(old), other.unsupported(d)); err != nil {
			return err
		}
	}
	return nil
}

// unsupported leaves out the templates of channels, which a dump always has. A channel that inherits from one is
// checked when it is defined, and a caller who names the template itself is refused.
func (d *definition) unsupported(qmgr *definition) []catalog.Unsupported {
	if d == nil || d.Type == catalog.Channel && catalog.IsChannelTemplate(d.Name) {
		return nil
	}
	return catalog.UnsupportedIn(d.Type, d.Name, d.Attributes, qmgr.Attributes)
}

func checkNoneAdded(d *definition, before, after []catalog.Unsupported) error {
	for _, setting := range after {
		if !slices.Contains(before, setting) {
			info, _ := catalog.LookupType(d.Type)
			return message.Errorf(message.ReasonFunctionNotSupported, "%s %s: %w", info.Noun, d.Name, setting)
		}
	}
	return nil
}

// checkPubSubMode keeps applications from topics while a PSMODE(DISABLED) from an earlier release stands.
func (m *Manager) checkPubSubMode() error {
	if m.self.Attributes["PSMODE"] != disabled {
		return nil
	}
	return message.Errorf(message.ReasonFunctionNotSupported, "the queue manager is PSMODE(DISABLED); enable it with ALTER QMGR")
}

// checkSubscribable does the same for subscribers, whom a stored MCAST(ONLY) keeps out too.
func (m *Manager) checkSubscribable(rules *topicRules) error {
	if rules.attributes["MCAST"] == "ONLY" {
		return message.Errorf(message.ReasonFunctionNotSupported,
			"topic %s is MCAST(ONLY), and there is no multicast; set MCAST(DISABLED)", rules.object)
	}
	return m.checkPubSubMode()
}
