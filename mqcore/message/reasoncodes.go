package message

// The reason codes. Each is named after IBM's constant, except that 2100 is
// ReasonDynamicQAlreadyExists, as IBM gives it and 4001 the same name. Codes
// from 3000 up are the outcomes of commands.
const (
	ReasonNone                    Reason = 0
	ReasonAliasBaseQTypeError     Reason = 2001
	ReasonAlreadyConnected        Reason = 2002
	ReasonBackedOut               Reason = 2003
	ReasonBufferError             Reason = 2004
	ReasonBufferLengthError       Reason = 2005
	ReasonCharAttrLengthError     Reason = 2006
	ReasonCharAttrsTooShort       Reason = 2008
	ReasonConnectionBroken        Reason = 2009
	ReasonDataLengthError         Reason = 2010
	ReasonDynamicQNameError       Reason = 2011
	ReasonEnvironmentError        Reason = 2012
	ReasonExpiryError             Reason = 2013
	ReasonFeedbackError           Reason = 2014
	ReasonGetInhibited            Reason = 2016
	ReasonHandleNotAvailable      Reason = 2017
	ReasonHconnError              Reason = 2018
	ReasonHobjError               Reason = 2019
	ReasonInhibitValueError       Reason = 2020
	ReasonIntAttrCountError       Reason = 2021
	ReasonIntAttrCountTooSmall    Reason = 2022
	ReasonSyncpointLimitReached   Reason = 2024
	ReasonMaxConnsLimitReached    Reason = 2025
	ReasonMDError                 Reason = 2026
	ReasonMissingReplyToQ         Reason = 2027
	ReasonMsgTypeError            Reason = 2029
	ReasonMsgTooBigForQ           Reason = 2030
	ReasonMsgTooBigForQMgr        Reason = 2031
	ReasonNoMsgAvailable          Reason = 2033
	ReasonNoMsgUnderCursor        Reason = 2034
	ReasonNotAuthorized           Reason = 2035
	ReasonNotOpenForBrowse        Reason = 2036
	ReasonNotOpenForInput         Reason = 2037
	ReasonNotOpenForInquire       Reason = 2038
	ReasonNotOpenForOutput        Reason = 2039
	ReasonNotOpenForSet           Reason = 2040
	ReasonObjectChanged           Reason = 2041
	ReasonObjectInUse             Reason = 2042
	ReasonObjectTypeError         Reason = 2043
	ReasonODError                 Reason = 2044
	ReasonOptionNotValidForType   Reason = 2045
	ReasonOptionsError            Reason = 2046
	ReasonPersistenceError        Reason = 2047
	ReasonPersistentNotAllowed    Reason = 2048
	ReasonPriorityExceedsMaximum  Reason = 2049
	ReasonPriorityError           Reason = 2050
	ReasonPutInhibited            Reason = 2051
	ReasonQDeleted                Reason = 2052
	ReasonQFull                   Reason = 2053
	ReasonQNotEmpty               Reason = 2055
	ReasonQSpaceNotAvailable      Reason = 2056
	ReasonQTypeError              Reason = 2057
	ReasonQMgrNameError           Reason = 2058
	ReasonQMgrNotAvailable        Reason = 2059
	ReasonReportOptionsError      Reason = 2061
	ReasonSecurityError           Reason = 2063
	ReasonSelectorCountError      Reason = 2065
	ReasonSelectorLimitExceeded   Reason = 2066
	ReasonSelectorError           Reason = 2067
	ReasonSelectorNotForType      Reason = 2068
	ReasonStorageNotAvailable     Reason = 2071
	ReasonSyncpointNotAvailable   Reason = 2072
	ReasonTruncatedMsgAccepted    Reason = 2079
	ReasonTruncatedMsgFailed      Reason = 2080
	ReasonUnknownAliasBaseQ       Reason = 2082
	ReasonUnknownObjectName       Reason = 2085
	ReasonUnknownObjectQMgr       Reason = 2086
	ReasonUnknownRemoteQMgr       Reason = 2087
	ReasonWaitIntervalError       Reason = 2090
	ReasonXmitQTypeError          Reason = 2091
	ReasonXmitQUsageError         Reason = 2092
	ReasonNotOpenForPassAll       Reason = 2093
	ReasonNotOpenForPassIdent     Reason = 2094
	ReasonNotOpenForSetAll        Reason = 2095
	ReasonNotOpenForSetIdent      Reason = 2096
	ReasonContextHandleError      Reason = 2097
	ReasonContextNotAvailable     Reason = 2098
	ReasonDynamicQAlreadyExists   Reason = 2100
	ReasonObjectDamaged           Reason = 2101
	ReasonResourceProblem         Reason = 2102
	ReasonAnotherQMgrConnected    Reason = 2103
	ReasonUnknownReportOption     Reason = 2104
	ReasonXwaitCanceled           Reason = 2107
	ReasonFormatError             Reason = 2110
	ReasonSourceCCSIDError        Reason = 2111
	ReasonTargetCCSIDError        Reason = 2115
	ReasonNotConverted            Reason = 2119
	ReasonConvertedMsgTooBig      Reason = 2120
	ReasonDLHError                Reason = 2141
	ReasonHeaderError             Reason = 2142
	ReasonPCFError                Reason = 2149
	ReasonDBCSError               Reason = 2150
	ReasonObjectNameError         Reason = 2152
	ReasonObjectQMgrNameError     Reason = 2153
	ReasonQMgrQuiescing           Reason = 2161
	ReasonQMgrStopping            Reason = 2162
	ReasonPMOError                Reason = 2173
	ReasonRemoteQNameError        Reason = 2184
	ReasonGMOError                Reason = 2186
	ReasonClusterResolutionError  Reason = 2189
	ReasonUnexpectedError         Reason = 2195
	ReasonUnknownXmitQ            Reason = 2196
	ReasonUnknownDefXmitQ         Reason = 2197
	ReasonDefXmitQTypeError       Reason = 2198
	ReasonDefXmitQUsageError      Reason = 2199
	ReasonMsgMarkedBrowseCoOp     Reason = 2200
	ReasonConnectionQuiescing     Reason = 2202
	ReasonConnectionStopping      Reason = 2203
	ReasonMsgIDError              Reason = 2206
	ReasonCorrelIDError           Reason = 2207
	ReasonNoMsgLocked             Reason = 2209
	ReasonMsgTooBigForChannel     Reason = 2218
	ReasonCallInProgress          Reason = 2219
	ReasonQMgrActive              Reason = 2222
	ReasonQMgrNotActive           Reason = 2223
	ReasonQDepthHigh              Reason = 2224
	ReasonQDepthLow               Reason = 2225
	ReasonQServiceIntervalHigh    Reason = 2226
	ReasonQServiceIntervalOK      Reason = 2227
	ReasonIncompleteGroup         Reason = 2241
	ReasonIncompleteMsg           Reason = 2242
	ReasonMatchOptionsError       Reason = 2247
	ReasonMDEError                Reason = 2248
	ReasonMsgFlagsError           Reason = 2249
	ReasonMsgSeqNumberError       Reason = 2250
	ReasonOffsetError             Reason = 2251
	ReasonOriginalLengthError     Reason = 2252
	ReasonSegmentLengthZero       Reason = 2253
	ReasonUOWNotAvailable         Reason = 2255
	ReasonWrongGMOVersion         Reason = 2256
	ReasonWrongMDVersion          Reason = 2257
	ReasonGroupIDError            Reason = 2258
	ReasonXQHError                Reason = 2260
	ReasonChannelStoppedByUser    Reason = 2279
	ReasonChannelStarted          Reason = 2282
	ReasonChannelStopped          Reason = 2283
	ReasonFunctionNotSupported    Reason = 2298
	ReasonMsgTokenError           Reason = 2331
	ReasonRFHError                Reason = 2334
	ReasonBackoutThresholdReached Reason = 2362
	ReasonConfigCreateObject      Reason = 2367
	ReasonConfigChangeObject      Reason = 2368
	ReasonConfigDeleteObject      Reason = 2369
	ReasonChannelSSLError         Reason = 2371
	ReasonCommandMQSC             Reason = 2412
	ReasonCommandPCF              Reason = 2413
	ReasonRFHFormatError          Reason = 2421
	ReasonSDError                 Reason = 2424
	ReasonTopicStringError        Reason = 2425
	ReasonNoSubscription          Reason = 2428
	ReasonSubscriptionInUse       Reason = 2429
	ReasonSubAlreadyExists        Reason = 2432
	ReasonIdentityMismatch        Reason = 2434
	ReasonDurabilityNotAllowed    Reason = 2436
	ReasonNoRetainedMsg           Reason = 2437
	ReasonSubNameError            Reason = 2440
	ReasonPropertyNameError       Reason = 2442
	ReasonSelectorSyntaxError     Reason = 2459
	ReasonPropertyNotAvailable    Reason = 2471
	ReasonPropNumberFormatError   Reason = 2472
	ReasonPropertyTypeError       Reason = 2473
	ReasonPropertiesTooBig        Reason = 2478
	ReasonPublicationFailure      Reason = 2502
	ReasonSubInhibited            Reason = 2503
	ReasonPropertyNameLengthErr   Reason = 2513
	ReasonChannelNotAvailable     Reason = 2537
	ReasonHostNotAvailable        Reason = 2538
	ReasonChannelConfigError      Reason = 2539
	ReasonUnknownChannelName      Reason = 2540
	ReasonCallInterrupted         Reason = 2549
	ReasonNoSubsMatched           Reason = 2550
	ReasonChannelBlocked          Reason = 2577
	ReasonCommandFailed           Reason = 3008
	ReasonStreamQDestNotSupp      Reason = 3384
	ReasonStreamQDestConflict     Reason = 3385
	ReasonStreamQNotSupported     Reason = 3386
	ReasonStreamQConflict         Reason = 3387
	ReasonObjectAlreadyExists     Reason = 4001
	ReasonObjectWrongType         Reason = 4002
	ReasonLikeObjectWrongType     Reason = 4003
	ReasonObjectOpen              Reason = 4004
	ReasonAttrValueError          Reason = 4005
)

var reasonNames = map[Reason]string{
	ReasonNone:                    "MQRC_NONE",
	ReasonAliasBaseQTypeError:     "MQRC_ALIAS_BASE_Q_TYPE_ERROR",
	ReasonAlreadyConnected:        "MQRC_ALREADY_CONNECTED",
	ReasonBackedOut:               "MQRC_BACKED_OUT",
	ReasonBufferError:             "MQRC_BUFFER_ERROR",
	ReasonBufferLengthError:       "MQRC_BUFFER_LENGTH_ERROR",
	ReasonCharAttrLengthError:     "MQRC_CHAR_ATTR_LENGTH_ERROR",
	ReasonCharAttrsTooShort:       "MQRC_CHAR_ATTRS_TOO_SHORT",
	ReasonConnectionBroken:        "MQRC_CONNECTION_BROKEN",
	ReasonDataLengthError:         "MQRC_DATA_LENGTH_ERROR",
	ReasonDynamicQNameError:       "MQRC_DYNAMIC_Q_NAME_ERROR",
	ReasonEnvironmentError:        "MQRC_ENVIRONMENT_ERROR",
	ReasonExpiryError:             "MQRC_EXPIRY_ERROR",
	ReasonFeedbackError:           "MQRC_FEEDBACK_ERROR",
	ReasonGetInhibited:            "MQRC_GET_INHIBITED",
	ReasonHandleNotAvailable:      "MQRC_HANDLE_NOT_AVAILABLE",
	ReasonHconnError:              "MQRC_HCONN_ERROR",
	ReasonHobjError:               "MQRC_HOBJ_ERROR",
	ReasonInhibitValueError:       "MQRC_INHIBIT_VALUE_ERROR",
	ReasonIntAttrCountError:       "MQRC_INT_ATTR_COUNT_ERROR",
	ReasonIntAttrCountTooSmall:    "MQRC_INT_ATTR_COUNT_TOO_SMALL",
	ReasonSyncpointLimitReached:   "MQRC_SYNCPOINT_LIMIT_REACHED",
	ReasonMaxConnsLimitReached:    "MQRC_MAX_CONNS_LIMIT_REACHED",
	ReasonMDError:                 "MQRC_MD_ERROR",
	ReasonMissingReplyToQ:         "MQRC_MISSING_REPLY_TO_Q",
	ReasonMsgTypeError:            "MQRC_MSG_TYPE_ERROR",
	ReasonMsgMarkedBrowseCoOp:     "MQRC_MSG_MARKED_BROWSE_CO_OP",
	ReasonMsgTooBigForQ:           "MQRC_MSG_TOO_BIG_FOR_Q",
	ReasonMsgTooBigForQMgr:        "MQRC_MSG_TOO_BIG_FOR_Q_MGR",
	ReasonNoMsgAvailable:          "MQRC_NO_MSG_AVAILABLE",
	ReasonNoMsgLocked:             "MQRC_NO_MSG_LOCKED",
	ReasonNoMsgUnderCursor:        "MQRC_NO_MSG_UNDER_CURSOR",
	ReasonNotAuthorized:           "MQRC_NOT_AUTHORIZED",
	ReasonNotOpenForBrowse:        "MQRC_NOT_OPEN_FOR_BROWSE",
	ReasonNotOpenForInput:         "MQRC_NOT_OPEN_FOR_INPUT",
	ReasonNotOpenForInquire:       "MQRC_NOT_OPEN_FOR_INQUIRE",
	ReasonNotOpenForOutput:        "MQRC_NOT_OPEN_FOR_OUTPUT",
	ReasonNotOpenForSet:           "MQRC_NOT_OPEN_FOR_SET",
	ReasonObjectChanged:           "MQRC_OBJECT_CHANGED",
	ReasonObjectInUse:             "MQRC_OBJECT_IN_USE",
	ReasonObjectTypeError:         "MQRC_OBJECT_TYPE_ERROR",
	ReasonODError:                 "MQRC_OD_ERROR",
	ReasonOptionNotValidForType:   "MQRC_OPTION_NOT_VALID_FOR_TYPE",
	ReasonOptionsError:            "MQRC_OPTIONS_ERROR",
	ReasonPersistenceError:        "MQRC_PERSISTENCE_ERROR",
	ReasonPersistentNotAllowed:    "MQRC_PERSISTENT_NOT_ALLOWED",
	ReasonPriorityExceedsMaximum:  "MQRC_PRIORITY_EXCEEDS_MAXIMUM",
	ReasonPriorityError:           "MQRC_PRIORITY_ERROR",
	ReasonPutInhibited:            "MQRC_PUT_INHIBITED",
	ReasonQDeleted:                "MQRC_Q_DELETED",
	ReasonQFull:                   "MQRC_Q_FULL",
	ReasonQNotEmpty:               "MQRC_Q_NOT_EMPTY",
	ReasonQSpaceNotAvailable:      "MQRC_Q_SPACE_NOT_AVAILABLE",
	ReasonQTypeError:              "MQRC_Q_TYPE_ERROR",
	ReasonQMgrNameError:           "MQRC_Q_MGR_NAME_ERROR",
	ReasonQMgrNotAvailable:        "MQRC_Q_MGR_NOT_AVAILABLE",
	ReasonReportOptionsError:      "MQRC_REPORT_OPTIONS_ERROR",
	ReasonSecurityError:           "MQRC_SECURITY_ERROR",
	ReasonSelectorCountError:      "MQRC_SELECTOR_COUNT_ERROR",
	ReasonSelectorLimitExceeded:   "MQRC_SELECTOR_LIMIT_EXCEEDED",
	ReasonSelectorError:           "MQRC_SELECTOR_ERROR",
	ReasonSelectorNotForType:      "MQRC_SELECTOR_NOT_FOR_TYPE",
	ReasonStorageNotAvailable:     "MQRC_STORAGE_NOT_AVAILABLE",
	ReasonSyncpointNotAvailable:   "MQRC_SYNCPOINT_NOT_AVAILABLE",
	ReasonTruncatedMsgAccepted:    "MQRC_TRUNCATED_MSG_ACCEPTED",
	ReasonTruncatedMsgFailed:      "MQRC_TRUNCATED_MSG_FAILED",
	ReasonUnknownAliasBaseQ:       "MQRC_UNKNOWN_ALIAS_BASE_Q",
	ReasonUnknownObjectName:       "MQRC_UNKNOWN_OBJECT_NAME",
	ReasonUnknownObjectQMgr:       "MQRC_UNKNOWN_OBJECT_Q_MGR",
	ReasonUnknownRemoteQMgr:       "MQRC_UNKNOWN_REMOTE_Q_MGR",
	ReasonWaitIntervalError:       "MQRC_WAIT_INTERVAL_ERROR",
	ReasonXmitQTypeError:          "MQRC_XMIT_Q_TYPE_ERROR",
	ReasonXmitQUsageError:         "MQRC_XMIT_Q_USAGE_ERROR",
	ReasonNotOpenForPassAll:       "MQRC_NOT_OPEN_FOR_PASS_ALL",
	ReasonNotOpenForPassIdent:     "MQRC_NOT_OPEN_FOR_PASS_IDENT",
	ReasonNotOpenForSetAll:        "MQRC_NOT_OPEN_FOR_SET_ALL",
	ReasonNotOpenForSetIdent:      "MQRC_NOT_OPEN_FOR_SET_IDENT",
	ReasonContextHandleError:      "MQRC_CONTEXT_HANDLE_ERROR",
	ReasonContextNotAvailable:     "MQRC_CONTEXT_NOT_AVAILABLE",
	ReasonDynamicQAlreadyExists:   "MQRC_OBJECT_ALREADY_EXISTS",
	ReasonObjectDamaged:           "MQRC_OBJECT_DAMAGED",
	ReasonResourceProblem:         "MQRC_RESOURCE_PROBLEM",
	ReasonAnotherQMgrConnected:    "MQRC_ANOTHER_Q_MGR_CONNECTED",
	ReasonUnknownReportOption:     "MQRC_UNKNOWN_REPORT_OPTION",
	ReasonXwaitCanceled:           "MQRC_XWAIT_CANCELED",
	ReasonFormatError:             "MQRC_FORMAT_ERROR",
	ReasonSourceCCSIDError:        "MQRC_SOURCE_CCSID_ERROR",
	ReasonTargetCCSIDError:        "MQRC_TARGET_CCSID_ERROR",
	ReasonNotConverted:            "MQRC_NOT_CONVERTED",
	ReasonConvertedMsgTooBig:      "MQRC_CONVERTED_MSG_TOO_BIG",
	ReasonDLHError:                "MQRC_DLH_ERROR",
	ReasonHeaderError:             "MQRC_HEADER_ERROR",
	ReasonPCFError:                "MQRC_PCF_ERROR",
	ReasonDBCSError:               "MQRC_DBCS_ERROR",
	ReasonObjectNameError:         "MQRC_OBJECT_NAME_ERROR",
	ReasonObjectQMgrNameError:     "MQRC_OBJECT_Q_MGR_NAME_ERROR",
	ReasonQMgrQuiescing:           "MQRC_Q_MGR_QUIESCING",
	ReasonQMgrStopping:            "MQRC_Q_MGR_STOPPING",
	ReasonPMOError:                "MQRC_PMO_ERROR",
	ReasonRemoteQNameError:        "MQRC_REMOTE_Q_NAME_ERROR",
	ReasonGMOError:                "MQRC_GMO_ERROR",
	ReasonClusterResolutionError:  "MQRC_CLUSTER_RESOLUTION_ERROR",
	ReasonUnexpectedError:         "MQRC_UNEXPECTED_ERROR",
	ReasonUnknownXmitQ:            "MQRC_UNKNOWN_XMIT_Q",
	ReasonUnknownDefXmitQ:         "MQRC_UNKNOWN_DEF_XMIT_Q",
	ReasonDefXmitQTypeError:       "MQRC_DEF_XMIT_Q_TYPE_ERROR",
	ReasonDefXmitQUsageError:      "MQRC_DEF_XMIT_Q_USAGE_ERROR",
	ReasonConnectionQuiescing:     "MQRC_CONNECTION_QUIESCING",
	ReasonConnectionStopping:      "MQRC_CONNECTION_STOPPING",
	ReasonMsgIDError:              "MQRC_MSG_ID_ERROR",
	ReasonCorrelIDError:           "MQRC_CORREL_ID_ERROR",
	ReasonMsgTooBigForChannel:     "MQRC_MSG_TOO_BIG_FOR_CHANNEL",
	ReasonCallInProgress:          "MQRC_CALL_IN_PROGRESS",
	ReasonQMgrActive:              "MQRC_Q_MGR_ACTIVE",
	ReasonQMgrNotActive:           "MQRC_Q_MGR_NOT_ACTIVE",
	ReasonQDepthHigh:              "MQRC_Q_DEPTH_HIGH",
	ReasonQDepthLow:               "MQRC_Q_DEPTH_LOW",
	ReasonQServiceIntervalHigh:    "MQRC_Q_SERVICE_INTERVAL_HIGH",
	ReasonQServiceIntervalOK:      "MQRC_Q_SERVICE_INTERVAL_OK",
	ReasonIncompleteGroup:         "MQRC_INCOMPLETE_GROUP",
	ReasonIncompleteMsg:           "MQRC_INCOMPLETE_MSG",
	ReasonMatchOptionsError:       "MQRC_MATCH_OPTIONS_ERROR",
	ReasonMDEError:                "MQRC_MDE_ERROR",
	ReasonMsgFlagsError:           "MQRC_MSG_FLAGS_ERROR",
	ReasonMsgSeqNumberError:       "MQRC_MSG_SEQ_NUMBER_ERROR",
	ReasonOffsetError:             "MQRC_OFFSET_ERROR",
	ReasonOriginalLengthError:     "MQRC_ORIGINAL_LENGTH_ERROR",
	ReasonSegmentLengthZero:       "MQRC_SEGMENT_LENGTH_ZERO",
	ReasonUOWNotAvailable:         "MQRC_UOW_NOT_AVAILABLE",
	ReasonWrongGMOVersion:         "MQRC_WRONG_GMO_VERSION",
	ReasonWrongMDVersion:          "MQRC_WRONG_MD_VERSION",
	ReasonGroupIDError:            "MQRC_GROUP_ID_ERROR",
	ReasonXQHError:                "MQRC_XQH_ERROR",
	ReasonChannelStoppedByUser:    "MQRC_CHANNEL_STOPPED_BY_USER",
	ReasonChannelStarted:          "MQRC_CHANNEL_STARTED",
	ReasonChannelStopped:          "MQRC_CHANNEL_STOPPED",
	ReasonFunctionNotSupported:    "MQRC_FUNCTION_NOT_SUPPORTED",
	ReasonMsgTokenError:           "MQRC_MSG_TOKEN_ERROR",
	ReasonRFHError:                "MQRC_RFH_ERROR",
	ReasonBackoutThresholdReached: "MQRC_BACKOUT_THRESHOLD_REACHED",
	ReasonConfigCreateObject:      "MQRC_CONFIG_CREATE_OBJECT",
	ReasonConfigChangeObject:      "MQRC_CONFIG_CHANGE_OBJECT",
	ReasonConfigDeleteObject:      "MQRC_CONFIG_DELETE_OBJECT",
	ReasonChannelSSLError:         "MQRC_CHANNEL_SSL_ERROR",
	ReasonCommandMQSC:             "MQRC_COMMAND_MQSC",
	ReasonCommandPCF:              "MQRC_COMMAND_PCF",
	ReasonRFHFormatError:          "MQRC_RFH_FORMAT_ERROR",
	ReasonSDError:                 "MQRC_SD_ERROR",
	ReasonTopicStringError:        "MQRC_TOPIC_STRING_ERROR",
	ReasonNoSubscription:          "MQRC_NO_SUBSCRIPTION",
	ReasonSubscriptionInUse:       "MQRC_SUBSCRIPTION_IN_USE",
	ReasonSubAlreadyExists:        "MQRC_SUB_ALREADY_EXISTS",
	ReasonIdentityMismatch:        "MQRC_IDENTITY_MISMATCH",
	ReasonDurabilityNotAllowed:    "MQRC_DURABILITY_NOT_ALLOWED",
	ReasonNoRetainedMsg:           "MQRC_NO_RETAINED_MSG",
	ReasonSubNameError:            "MQRC_SUB_NAME_ERROR",
	ReasonPropertyNameError:       "MQRC_PROPERTY_NAME_ERROR",
	ReasonSelectorSyntaxError:     "MQRC_SELECTOR_SYNTAX_ERROR",
	ReasonPropertyNotAvailable:    "MQRC_PROPERTY_NOT_AVAILABLE",
	ReasonPropNumberFormatError:   "MQRC_PROP_NUMBER_FORMAT_ERROR",
	ReasonPropertyTypeError:       "MQRC_PROPERTY_TYPE_ERROR",
	ReasonPropertiesTooBig:        "MQRC_PROPERTIES_TOO_BIG",
	ReasonPublicationFailure:      "MQRC_PUBLICATION_FAILURE",
	ReasonSubInhibited:            "MQRC_SUB_INHIBITED",
	ReasonPropertyNameLengthErr:   "MQRC_PROPERTY_NAME_LENGTH_ERR",
	ReasonChannelNotAvailable:     "MQRC_CHANNEL_NOT_AVAILABLE",
	ReasonHostNotAvailable:        "MQRC_HOST_NOT_AVAILABLE",
	ReasonChannelConfigError:      "MQRC_CHANNEL_CONFIG_ERROR",
	ReasonUnknownChannelName:      "MQRC_UNKNOWN_CHANNEL_NAME",
	ReasonCallInterrupted:         "MQRC_CALL_INTERRUPTED",
	ReasonNoSubsMatched:           "MQRC_NO_SUBS_MATCHED",
	ReasonChannelBlocked:          "MQRC_CHANNEL_BLOCKED",
	ReasonCommandFailed:           "MQRCCF_COMMAND_FAILED",
	ReasonStreamQDestNotSupp:      "MQRCCF_STREAMQ_DEST_NOT_SUPP",
	ReasonStreamQDestConflict:     "MQRCCF_STREAMQ_DEST_CONFLICT",
	ReasonStreamQNotSupported:     "MQRCCF_STREAMQ_NOT_SUPPORTED",
	ReasonStreamQConflict:         "MQRCCF_STREAMQ_CONFLICT",
	ReasonObjectAlreadyExists:     "MQRCCF_OBJECT_ALREADY_EXISTS",
	ReasonObjectWrongType:         "MQRCCF_OBJECT_WRONG_TYPE",
	ReasonLikeObjectWrongType:     "MQRCCF_LIKE_OBJECT_WRONG_TYPE",
	ReasonObjectOpen:              "MQRCCF_OBJECT_OPEN",
	ReasonAttrValueError:          "MQRCCF_ATTR_VALUE_ERROR",
}
