package queue

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"mqbridge/mqcore/message"
)

// A JMS consumer prefers this field of the RFH2 to the descriptor's ReplyToQ.
const jmsReplyTo = "jms.Rto"

var jmsReplyToElement = regexp.MustCompile(`(?s)<jms[\s>].*?(<Rto[\s>].*?</Rto\s*>)`)

// clearReplyTo takes from m every way to answer its sender. What m points to is
// shared with the batch, so it is copied before it is changed.
func clearReplyTo(m *message.Message) error {
	m.ReplyToQ, m.ReplyToQMgr, m.Report = "", "", message.ReportNone
	if m.MsgType == message.TypeRequest { // which is not valid without a ReplyToQ
		m.MsgType = message.TypeDatagram
	}
	m.Properties = slices.DeleteFunc(slices.Clone(m.Properties), func(p message.Property) bool {
		return p.Name == jmsReplyTo || p.Name == "JMSReplyTo"
	})
	if !hasJMSReplyTo(m) {
		return nil
	}
	// Blanks in the element's place keep every length in the header true.
	m.Body = bytes.Clone(m.Body)
	headers := m.Body[:len(m.Body)-len(m.Payload().Data)]
	for _, at := range jmsReplyToElement.FindAllSubmatchIndex(headers, -1) {
		copy(headers[at[2]:], bytes.Repeat([]byte{' '}, at[3]-at[2]))
	}
	if hasJMSReplyTo(m) {
		return errors.New("the JMSReplyTo in its RFH2 cannot be cleared; have the sender write the jms folder in UTF-8, or set keepReplyTo")
	}
	return nil
}

func hasJMSReplyTo(m *message.Message) bool {
	value, _ := m.Property(jmsReplyTo)
	return value != nil && value != ""
}
