package mqwire

import "mqbridge/mqcore/message"

// SubscriptionDescriptor is an MQSD, with the strings that follow it.
type SubscriptionDescriptor struct{ Fields }

const (
	sdObjectString    = 116
	sdName            = 136
	sdUserData        = 156
	sdCorrelID        = 176
	sdSelectionString = 268
	sdResolvedString  = 292
)

// CutSubscriptionDescriptor splits one off.
func CutSubscriptionDescriptor(f Fields) (sd SubscriptionDescriptor, rest Fields, err error) {
	fixed, _, err := f.cutVersioned("SD", 312)
	if err != nil {
		return sd, rest, err
	}
	sd.Fields, rest, err = f.cutWithStrings("MQSD", fixed, sdObjectString, sdName, sdUserData, sdSelectionString, sdResolvedString)
	return sd, rest, err
}

// Options returns its option bits.
func (d SubscriptionDescriptor) Options() int32 { return d.Int(8) }

// Object returns the name of the topic object.
func (d SubscriptionDescriptor) Object() string { return d.Text(12, nameBytes) }

// Strings returns the topic string, the subscription's name and the selector.
func (d SubscriptionDescriptor) Strings() (topic, name, selector string, err error) {
	if topic, err = d.variableString(sdObjectString); err != nil {
		return "", "", "", err
	}
	if name, err = d.variableString(sdName); err == nil {
		selector, err = d.variableString(sdSelectionString)
	}
	return topic, name, selector, err
}

// CorrelID returns the CorrelId that publications are to have.
func (d SubscriptionDescriptor) CorrelID() (id message.ID) {
	copy(id[:], d.Bytes(sdCorrelID, len(id)))
	return id
}
