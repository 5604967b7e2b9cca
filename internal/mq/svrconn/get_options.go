package svrconn

import (
	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// namedBit is an option and IBM's name for it.
type namedBit struct {
	bit  int32
	name string
}

var (
	unsupportedGetOptions = []namedBit{
		{mqwire.GetLogicalOrder, "MQGMO_LOGICAL_ORDER"}, {mqwire.GetCompleteMessage, "MQGMO_COMPLETE_MSG"},
		{mqwire.GetAllMessagesAvailable, "MQGMO_ALL_MSGS_AVAILABLE"}, {mqwire.GetAllSegmentsAvailable, "MQGMO_ALL_SEGMENTS_AVAILABLE"},
	}
	unsupportedMatchOptions = []namedBit{{mqwire.MatchSeqNumber, "MQMO_MATCH_MSG_SEQ_NUMBER"}, {mqwire.MatchOffset, "MQMO_MATCH_OFFSET"}}
)

func refuseAny(options int32, refused []namedBit) error {
	for _, option := range refused {
		if options&option.bit != 0 {
			return unsupported(option.name)
		}
	}
	return nil
}

// checkOptions refuses what has no translation. The queue manager judges the rest.
func (w *wish) checkOptions() error {
	if err := refuseAny(w.options, unsupportedGetOptions); err != nil {
		return err
	}
	if err := refuseAny(w.Match, unsupportedMatchOptions); err != nil {
		return err
	}
	// Clients add options on properties, conversion and quiescing to every get.
	const notWithUnlock = mqwire.GetWait | mqwire.GetSyncpoint | mqwire.GetSyncpointIfPersistent | mqwire.GetUnderCursor | mqwire.GetLock |
		mqwire.GetMarkHandle | mqwire.GetMarkCooperative | mqwire.GetUnmarkHandle | mqwire.GetUnmarkCooperative | mqwire.GetUnmarked
	switch {
	case w.has(mqwire.GetUnlock) && w.has(browseOptions|notWithUnlock):
		return message.Errorf(message.ReasonOptionsError, "MQGMO_UNLOCK is not valid with the other options in %#x; use it alone", w.options)
	case w.has(mqwire.GetUnderCursor) && w.browses():
		return message.Errorf(message.ReasonOptionsError, "MQGMO_MSG_UNDER_CURSOR is not valid with a browse option; choose one")
	}
	return nil
}

func (w *wish) getOptions() (mqcore.GetOptions, error) {
	o := mqcore.GetOptions{
		Syncpoint:             w.has(mqwire.GetSyncpoint),
		SyncpointIfPersistent: w.has(mqwire.GetSyncpointIfPersistent),
		MsgID:                 w.matched(mqwire.MatchMsgID, w.MsgID),
		CorrelID:              w.matched(mqwire.MatchCorrelID, w.CorrelID),
		GroupID:               w.matched(mqwire.MatchGroupID, w.GroupID),
		UnderCursor:           w.has(mqwire.GetUnderCursor | mqwire.GetBrowseUnderCursor),
		Properties:            w.propertyForm(),
		First:                 w.has(mqwire.GetBrowseFirst),
		Lock:                  w.has(mqwire.GetLock),
		Mark:                  w.marks(mqwire.GetMarkHandle, mqwire.GetMarkCooperative),
		Unmark:                w.marks(mqwire.GetUnmarkHandle, mqwire.GetUnmarkCooperative),
		Unmarked:              w.has(mqwire.GetUnmarked),
	}
	if w.Match&mqwire.MatchToken != 0 {
		o.MsgToken = w.Token
	}
	return o, w.checkOptions()
}

func (w *wish) matched(bit int32, id message.ID) message.ID {
	if w.Match&bit == 0 {
		return message.ID{}
	}
	return id
}

func (w *wish) marks(handle, cooperative int32) (marks mqcore.Marks) {
	if w.has(handle) {
		marks |= mqcore.MarkHandle
	}
	if w.has(cooperative) {
		marks |= mqcore.MarkCooperative
	}
	return marks
}

func (w *wish) propertyForm() mqcore.PropertyForm {
	switch {
	case w.has(mqwire.GetNoProperties):
		return mqcore.PropertiesNone
	case w.has(mqwire.GetPropertiesInRFH2 | mqwire.GetPropertiesInHandle):
		return mqcore.PropertiesInRFH2 // A message handle is the client's, which fills it from the RFH2.
	case w.has(mqwire.GetPropertiesCompatible):
		return mqcore.PropertiesCompatible
	}
	return mqcore.PropertiesAsQueue
}
