package cli

import (
	"testing"

	"mqbridge/internal/mq/pcf"
	"mqbridge/mqcore/message"
)

func TestPlainOutputSpellsOutNestedHeadersOnOneLine(t *testing.T) {
	m := message.NewText("order")
	m.AddTransmissionHeader(message.TransmissionHeader{RemoteQ: "FAR", RemoteQMgr: "QM2"}, message.ID{1}, "QM1")
	m.AddDeadLetterHeader(message.DeadLetterHeader{Reason: message.ReasonQFull, DestQ: "QM2"})
	m.Properties = []message.Property{{Name: "DeadLetterSink", Value: "out"}, {Name: "DeadLetterCause", Value: "too\r\nlarge\x1b"}}
	const want = "[rejected by sink out: too large] [dead letter for QM2: reason 2053, MQRC_Q_FULL] [in transit to FAR at QM2] order"
	if got := string(appendPlain(nil, *m)); got != want {
		t.Errorf("got %q", got)
	}
}

func TestPlainOutputGivesAnEventsAttributesInMQSCsWords(t *testing.T) {
	after := map[string]string{"MAXDEPTH": "7", "STREAMQ": "COPY", "STRMQOS": "MUSTDUP", "PUT": "DISABLED"}
	m := message.New(pcf.Config("QM1", "admin", "QLOCAL", "ORDERS", map[string]string{}, after)[1].Body)
	m.Format = message.FormatEvent
	wantMentions(t, string(appendPlain(nil, *m)), "[event 2368, MQRC_CONFIG_CHANGE_OBJECT, after] USERID(admin)",
		"OBJTYPE(QUEUE) QUEUE(ORDERS) TYPE(QLOCAL)", "MAXDEPTH(7) PUT(DISABLED) STREAMQ(COPY) STRMQOS(MUSTDUP)")
}
