package mqwire

// The MQI's options, by IBM's names in the groups MQOO, MQPMO, MQGMO, MQMO, MQCO and MQSO.
const (
	OpenInputAsQueue   = 0x1
	OpenInputShared    = 0x2
	OpenInputExclusive = 0x4
	OpenBrowse         = 0x8
	OpenOutput         = 0x10
	OpenInquire        = 0x20
	OpenSetIdentity    = 0x400
	OpenSetAll         = 0x800
	OpenAlternateUser  = 0x1000
	OpenCooperative    = 0x20000

	// FailIfQuiescing is the same bit in MQOO, MQPMO and MQGMO.
	FailIfQuiescing = 0x2000

	PutSyncpoint     = 0x2
	PutNoSyncpoint   = 0x4
	PutNewMsgID      = 0x40
	PutNewCorrelID   = 0x80
	PutPassIdentity  = 0x100
	PutPassAll       = 0x200
	PutSetIdentity   = 0x400
	PutSetAll        = 0x800
	PutAlternateUser = 0x1000
	PutLogicalOrder  = 0x8000
	PutAsync         = 0x10000
	PutAnswered      = 0x20000
	PutRetain        = 0x200000

	GetWait                  = 0x1
	GetSyncpoint             = 0x2
	GetNoSyncpoint           = 0x4
	GetBrowseFirst           = 0x10
	GetBrowseNext            = 0x20
	GetAcceptTruncated       = 0x40
	GetUnderCursor           = 0x100
	GetLock                  = 0x200
	GetUnlock                = 0x400
	GetBrowseUnderCursor     = 0x800
	GetSyncpointIfPersistent = 0x1000
	GetConvert               = 0x4000
	GetLogicalOrder          = 0x8000
	GetCompleteMessage       = 0x10000
	GetAllMessagesAvailable  = 0x20000
	GetAllSegmentsAvailable  = 0x40000
	GetMarkHandle            = 0x100000
	GetMarkCooperative       = 0x200000
	GetUnmarkCooperative     = 0x400000
	GetUnmarkHandle          = 0x800000
	GetUnmarked              = 0x1000000
	GetPropertiesInRFH2      = 0x2000000
	GetNoProperties          = 0x4000000
	GetPropertiesInHandle    = 0x8000000
	GetPropertiesCompatible  = 0x10000000

	MatchMsgID     = 0x1
	MatchCorrelID  = 0x2
	MatchGroupID   = 0x4
	MatchSeqNumber = 0x8
	MatchOffset    = 0x10
	MatchToken     = 0x20

	CloseDelete      = 0x1
	CloseDeletePurge = 0x2
	CloseRemoveSub   = 0x8

	SubAlter        = 0x1
	SubCreate       = 0x2
	SubResume       = 0x4
	SubDurable      = 0x8
	SubManaged      = 0x20
	SubOnRequest    = 0x800
	SubSetCorrelID  = 0x400000
	SubWildcardChar = 0x100000
)

// Types of object.
const (
	ObjectQueue = 1
	ObjectQMgr  = 5
	ObjectTopic = 8
)

// Completion codes.
const (
	CompletionOK      = 0
	CompletionWarning = 1
	CompletionFailed  = 2
)
