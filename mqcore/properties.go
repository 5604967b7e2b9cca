package mqcore

import (
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// PropertyForm says how a get or a browse returns a message's properties.
type PropertyForm int

const (
	// PropertiesAsStored leaves the message as it was put, with Properties beside the
	// Body. It is what a message handle is in the MQI, and PROPCTL does not affect it.
	PropertiesAsStored PropertyForm = iota
	// PropertiesAsQueue follows the PROPCTL of the queue that was opened.
	PropertiesAsQueue
	// PropertiesInRFH2 moves them all into an RFH2 in the Body, as do PROPCTL(ALL) and PROPCTL(FORCE).
	PropertiesInRFH2
	// PropertiesNone drops them, with any RFH2, as does PROPCTL(NONE).
	PropertiesNone
	// PropertiesCompatible is PropertiesInRFH2 for a message with a property in the
	// folder mcd, jms, usr or mqext, and otherwise drops Properties. It is PROPCTL(COMPAT).
	PropertiesCompatible
	// propertiesAsSent is PROPCTL(V6COMPAT), under which a sender's RFH2 is never changed.
	propertiesAsSent
)

// MaxPropertyGrowth bounds what an RFH2 for its properties adds to a message's Body.
const MaxPropertyGrowth = 1 << 20

// propertyForm resolves PropertiesAsQueue. The first definition on the way decides,
// unless any has V6COMPAT.
func (q *Queue) propertyForm(asked PropertyForm) PropertyForm {
	if asked != PropertiesAsQueue {
		return asked
	}
	path := q.destination.path()
	if slices.ContainsFunc(path, func(hop *queue) bool { return hop.definition.Attributes["PROPCTL"] == "V6COMPAT" }) {
		return propertiesAsSent
	}
	switch path[0].definition.Attributes["PROPCTL"] {
	case "ALL", "FORCE":
		return PropertiesInRFH2
	case "NONE":
		return PropertiesNone
	}
	return PropertiesCompatible
}

func (f PropertyForm) maxGrowth() int {
	if f == PropertiesAsStored || f == PropertiesNone {
		return 0
	}
	return MaxPropertyGrowth
}

// apply returns a record in this form, and leaves the one given as it is.
func (f PropertyForm) apply(stored *message.Record) *message.Record {
	if f == PropertiesAsStored || f != PropertiesNone && len(stored.Properties) == 0 {
		return stored
	}
	shown := *stored
	switch {
	case f == PropertiesNone:
		shown.Message = *stored.WithoutProperties()
	case f == propertiesAsSent && hasRFH2(&stored.Message):
		shown.Properties = nil
	case f == PropertiesInRFH2 || slices.ContainsFunc(stored.AllProperties(), isForJMS):
		shown.Message = *stored.WithPropertiesInRFH2()
	default:
		shown.Properties = nil
	}
	return &shown
}

func hasRFH2(m *message.Message) bool { return len(m.WithoutProperties().Body) < len(m.Body) }

// otherFolders are IBM's folders besides mcd, jms, usr and mqext. A property whose
// name starts with no folder's is in usr.
var otherFolders = []string{"mqps", "mq", "mq_usr", "mqtt", "psc", "pscr", "ibm", "sib", "sib_usr", "sib_context"}

func isForJMS(p message.Property) bool {
	folder, _, dotted := strings.Cut(p.Name, ".")
	return !dotted || !slices.Contains(otherFolders, folder)
}

// checkPropertyLength applies MAXPROPL to a message's properties, in an RFH2 or beside the body.
func (m *Manager) checkPropertyLength(msg *message.Message) error {
	limit := m.limits.maxProperties
	if limit < 0 {
		return nil
	}
	if length := msg.Length() - msg.WithoutProperties().Length(); length > limit {
		return message.Errorf(message.ReasonPropertiesTooBig,
			"properties of %d bytes are over the queue manager's MAXPROPL(%d); move some into the body, or raise MAXPROPL", length, limit)
	}
	return nil
}
