package message

import "time"

// Report options, which are added together in Descriptor.Report. Each
// WithFullData value covers every bit of its kind of report, so it is also
// that kind's mask.
const (
	ReportNone = 0

	ReportPAN      = 0x00000001
	ReportNAN      = 0x00000002
	ReportActivity = 0x00000004

	ReportPassCorrelID = 0x00000040
	ReportPassMsgID    = 0x00000080

	ReportCOA             = 0x00000100
	ReportCOAWithData     = 0x00000300
	ReportCOAWithFullData = 0x00000700

	ReportCOD             = 0x00000800
	ReportCODWithData     = 0x00001800
	ReportCODWithFullData = 0x00003800

	ReportPassDiscardAndExpiry = 0x00004000

	ReportExpiration             = 0x00200000
	ReportExpirationWithData     = 0x00600000
	ReportExpirationWithFullData = 0x00E00000

	ReportException             = 0x01000000
	ReportExceptionWithData     = 0x03000000
	ReportExceptionWithFullData = 0x07000000

	ReportDiscardMsg = 0x08000000
)

// Values of Descriptor.Feedback in a report. An exception report holds a Reason instead.
const (
	FeedbackNone       = 0
	FeedbackQuit       = 256
	FeedbackExpiration = 258
	FeedbackCOA        = 259
	FeedbackCOD        = 260
	FeedbackActivity   = 269
	FeedbackPAN        = 275
	FeedbackNAN        = 276
)

// Flags, which are added together in Descriptor.MsgFlags.
const (
	FlagSegmentationAllowed = 0x01
	FlagSegment             = 0x02
	FlagLastSegment         = 0x04
	FlagMsgInGroup          = 0x08
	FlagLastMsgInGroup      = 0x10
)

const (
	// reportDataBytes is how much of the application's data a report "with data" holds.
	reportDataBytes = 100
	// expirationReportExpiry stands in, under ReportPassDiscardAndExpiry, for a time that has run out.
	expirationReportExpiry = 600
)

// reportOptions returns the three options that ask for the report with this feedback.
func reportOptions(feedback int32) (plain, withData, withFullData int32) {
	switch feedback {
	case FeedbackCOA:
		return ReportCOA, ReportCOAWithData, ReportCOAWithFullData
	case FeedbackCOD:
		return ReportCOD, ReportCODWithData, ReportCODWithFullData
	case FeedbackExpiration:
		return ReportExpiration, ReportExpirationWithData, ReportExpirationWithFullData
	}
	return ReportException, ReportExceptionWithData, ReportExceptionWithFullData
}

// NewReport returns the report that m asks for, or nil if it asks for none.
// feedback is FeedbackCOA, FeedbackCOD, FeedbackExpiration, or for an exception
// a reason code. The report has m's identity context, and shares its memory. Its
// MsgID is zero unless m passes its own on. The caller sets the origin context,
// and sends it to m.ReplyToQ at m.ReplyToQMgr.
func (m *Message) NewReport(feedback int32) *Message {
	plain, withData, withFullData := reportOptions(feedback)
	if m.Report&plain == 0 {
		return nil
	}
	original := *m
	if unpadded(m.Format) == FormatTransmission {
		// The sender knows the message inside. Where there is none, m is all that can be reported on.
		_, _ = original.RemoveTransmissionHeader()
	}
	report := &Message{Descriptor: original.reportDescriptor(feedback)}
	if report.OriginalLength == LengthUndefined {
		report.OriginalLength = int32(len(original.Body))
	}
	switch {
	case m.Report&withFullData == withFullData:
		report.Body, report.Properties = original.Body, original.Properties
	case m.Report&withData == withData:
		headers := len(original.Body) - len(original.Payload().Data)
		end := min(headers+reportDataBytes, len(original.Body))
		report.Body, report.Properties = original.Body[:end:end], original.Properties
	}
	if report.validateHeaders() != nil {
		report.Format = FormatNone // It must not announce a header that was left out.
	}
	return report
}

func (d *Descriptor) reportDescriptor(feedback int32) Descriptor {
	report := *d
	report.MsgType, report.Feedback, report.Report, report.Expiry = TypeReport, feedback, ReportNone, ExpiryUnlimited
	report.BackoutCount, report.ReplyToQ, report.ReplyToQMgr = 0, "", ""
	report.PutApplType, report.PutApplName, report.PutTime, report.ApplOriginData = 0, "", time.Time{}, ""
	report.IrregularPutTime = ""
	if d.Report&ReportPassMsgID == 0 {
		report.MsgID = ID{}
	}
	if d.Report&ReportPassCorrelID == 0 {
		report.CorrelID = d.MsgID
	}
	if d.Report&ReportPassDiscardAndExpiry != 0 {
		report.Report, report.Expiry = d.Report&ReportDiscardMsg, max(d.Expiry, 1)
		if feedback == FeedbackExpiration {
			report.Expiry = expirationReportExpiry
		} else if d.Expiry == ExpiryUnlimited {
			report.Expiry = ExpiryUnlimited
		}
	}
	return report
}
