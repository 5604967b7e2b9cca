package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/mq/pcf"
	"mqbridge/mqcore/message"
)

// maxNotes bounds the headers that are spelt out, as a body can nest any number.
const maxNotes = 8

var reportNames = map[int32]string{
	message.FeedbackCOA: "COA", message.FeedbackCOD: "COD", message.FeedbackExpiration: "expiration",
	message.FeedbackPAN: "PAN", message.FeedbackNAN: "NAN", message.FeedbackActivity: "activity",
	message.FeedbackNone: "without feedback",
}

// appendPlain shows a message to a person: what the queue manager has added in
// brackets, then text in UTF-8, and anything else as the application's own bytes.
func appendPlain(dst []byte, m message.Message) []byte {
	notes := unwrap(&m)
	p := m.Payload()
	body := p.Data
	switch strings.TrimRight(p.Format, " \x00") {
	case message.FormatString:
		if text, err := p.Text(); err == nil {
			body = []byte(text)
		}
	case message.FormatEvent:
		if event, err := pcf.Parse(p.Data); err == nil {
			notes, body = append(notes, eventTitle(event)), []byte(printable(eventParameters(event.Parameters)))
		}
	}
	for i, note := range notes {
		if dst = fmt.Appendf(dst, "[%s]", printable(note)); i < len(notes)-1 || len(body) > 0 {
			dst = append(dst, ' ')
		}
	}
	return append(dst, body...)
}

// unwrap takes off the queue manager's headers, and says what they and the descriptor tell.
func unwrap(m *message.Message) (notes []string) {
	if sink, cause, rejected := drain.Rejection(m); rejected {
		notes = append(notes, fmt.Sprintf("rejected by sink %s: %s", sink, cause))
	}
	for range maxNotes {
		if h, err := m.RemoveDeadLetterHeader(); err == nil {
			notes = append(notes, fmt.Sprintf("dead letter for %s: %v", queueAt(h.DestQ, h.DestQMgr), h.Reason))
		} else if h, err := m.RemoveTransmissionHeader(); err == nil {
			notes = append(notes, "in transit to "+queueAt(h.RemoteQ, h.RemoteQMgr))
		} else {
			break
		}
	}
	if m.MsgType == message.TypeReport {
		kind := cmp.Or(reportNames[m.Feedback], message.Reason(m.Feedback).Error())
		notes = append(notes, fmt.Sprintf("report %s, CorrelId %s", kind, m.CorrelID))
	}
	return notes
}

func queueAt(queue, qmgr string) string {
	if qmgr == "" {
		return queue
	}
	return queue + " at " + qmgr
}

// printable keeps another's words from breaking a line or steering the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
