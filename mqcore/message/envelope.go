package message

// maxEnvelopes is how many MQDLH and MQXQH headers are looked behind. A message
// may have more, and its whole body then counts as its payload.
const maxEnvelopes = 16

// hasEnvelope reports whether the body starts with a header that a queue manager put around a whole message.
func (d *Descriptor) hasEnvelope() bool {
	format := unpadded(d.Format)
	return format == FormatDeadLetter || format == FormatTransmission
}

func (m *Message) removeEnvelope() (err error) {
	if unpadded(m.Format) == FormatDeadLetter {
		_, err = m.RemoveDeadLetterHeader()
	} else {
		_, err = m.RemoveTransmissionHeader()
	}
	return err
}

// unwrapped returns the message as it was before it was dead-lettered or sent on its way.
func (m *Message) unwrapped() *Message {
	if !m.hasEnvelope() {
		return m
	}
	inner := *m
	for range maxEnvelopes {
		if inner.removeEnvelope() != nil || !inner.hasEnvelope() {
			return &inner
		}
	}
	return m
}

// behindEnvelopes changes the message inside up to so many envelopes, and puts them back.
func (m *Message) behindEnvelopes(envelopes int, change func(inner *Message)) {
	inner := *m
	var putBack func()
	switch format := unpadded(m.Format); {
	case envelopes == 0:
	case format == FormatDeadLetter:
		if h, err := inner.RemoveDeadLetterHeader(); err == nil {
			putBack = func() { inner.AddDeadLetterHeader(h) }
		}
	case format == FormatTransmission:
		if h, err := inner.RemoveTransmissionHeader(); err == nil {
			putBack = func() { inner.AddTransmissionHeader(h, ID{}, "") }
		}
	}
	if putBack == nil {
		change(m)
		return
	}
	inner.behindEnvelopes(envelopes-1, change)
	putBack()
	m.setBody(inner.wholeBody())
}

// validateHeaders checks the RFH2 headers, or else only the first envelope: a
// dead-letter queue must take a message whatever is wrong with it.
func (m *Message) validateHeaders() error {
	if !m.hasEnvelope() {
		_, err := m.parseHeaderProperties()
		return err
	}
	if m.isLaterSegment() {
		return nil
	}
	inner := *m
	return inner.removeEnvelope()
}
