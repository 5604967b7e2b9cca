package message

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
