package message

import (
	"strings"
	"testing"
)

func asking(m *Message, options int32) *Message {
	m.Report, m.ReplyToQ, m.MsgID, m.CorrelID = options, "REPLIES", ID{'M'}, ID{'C'}
	return m
}

func TestEachReportIsMadeOnlyIfAskedFor(t *testing.T) {
	options := map[int32]int32{FeedbackCOA: ReportCOA, FeedbackCOD: ReportCOD, FeedbackExpiration: ReportExpiration, 2053: ReportException}
	for asked, option := range options {
		for feedback := range options {
			assertEqual(t, asking(New(nil), option).NewReport(feedback) != nil, feedback == asked)
		}
	}
}

func TestAReportDescribesItsOriginal(t *testing.T) {
	m := &fixtureRecords()[0].Message
	assertEqual(t, m.NewReport(FeedbackCOA), &Message{Descriptor: Descriptor{
		MsgType: TypeReport, Feedback: FeedbackCOA, Expiry: ExpiryUnlimited, Encoding: 273, CCSID: 1208, Format: "MQSTR",
		Priority: 4, Persistence: 1, CorrelID: m.MsgID, UserIdentifier: "app", AccountingToken: m.AccountingToken, ApplIdentityData: "till 3",
		GroupID: m.GroupID, MsgSeqNumber: 3, Offset: 100, MsgFlags: m.MsgFlags, OriginalLength: 15,
	}})
}

func TestAReportPassesOnIdsAndExpiryIfAsked(t *testing.T) {
	m := asking(NewText("abc"), ReportCOD|ReportExpiration|ReportPassMsgID|ReportPassCorrelID|ReportPassDiscardAndExpiry|ReportDiscardMsg)
	r := m.NewReport(FeedbackCOD)
	assertEqual(t, []ID{r.MsgID, r.CorrelID}, []ID{m.MsgID, m.CorrelID})
	assertEqual(t, []int32{r.Report, r.Expiry, r.OriginalLength}, []int32{ReportDiscardMsg, ExpiryUnlimited, 3})
	m.Expiry = 42
	assertEqual(t, []int32{m.NewReport(FeedbackCOD).Expiry, m.NewReport(FeedbackExpiration).Expiry}, []int32{42, 600})
}

func TestAReportHoldsNoDataOr100BytesBehindTheHeadersOrAll(t *testing.T) {
	text := strings.Repeat("x", 150)
	for option, length := range map[int32]int{ReportCOA: 0, ReportCOAWithData: 100, ReportCOAWithFullData: 150} {
		r := asking(wrap(NewText(text), EncodingBigEndian, CCSIDUTF8, "<usr><a>1</a></usr>"), option).NewReport(FeedbackCOA)
		assertEqual(t, string(r.Payload().Data), text[:length])
		assertEqual(t, len(r.AllProperties()), min(length, 1))
	}
}

func TestAReportFromATransmissionQueueIsAboutTheMessageInside(t *testing.T) {
	m := asking(NewText("abc"), ReportCOA|ReportExpirationWithFullData)
	want := m.NewReport(FeedbackExpiration)
	m.AddTransmissionHeader(transmission, ID{9}, "QM1")
	assertEqual(t, m.NewReport(FeedbackExpiration), want)
	assertEqual(t, m.NewReport(FeedbackCOA), (*Message)(nil))
}

func TestEveryReportIsValid(t *testing.T) {
	for name, m := range assortedMessages() {
		for _, option := range []int32{ReportException, ReportExceptionWithData, ReportExceptionWithFullData} {
			if err := asking(m, option).NewReport(int32(ReasonQFull)).Validate(); err != nil {
				t.Errorf("%s, %#x: %v", name, option, err)
			}
		}
	}
}
