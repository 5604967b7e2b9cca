package mqwire

import (
	"cmp"
	"fmt"
	"strings"
)

// Description is a call in the words of IBM's manuals, for a log.
type Description struct {
	Name string
	// Object is blank for a call that names its object by a handle.
	Object  string
	Options string
}

var callNames = map[Type]string{
	TypeConnect: "MQCONN", TypeDisconnect: "MQDISC", TypeOpen: "MQOPEN", TypeClose: "MQCLOSE", TypeGet: "MQGET",
	TypePut: "MQPUT", TypePut1: "MQPUT1", TypeSet: "MQSET", TypeInquire: "MQINQ", TypeCommit: "MQCMIT",
	TypeBackout: "MQBACK", TypeSPI: "SPI", TypeStat: "MQSTAT", TypeSubscribe: "MQSUB", TypeSubRequest: "MQSUBRQ",
}

// Describe reads as much of a call's arguments as is well formed.
func Describe(t Type, arguments Fields) Description {
	d := Description{Name: callNames[t]}
	switch t {
	case TypeConnect:
		d.Object = Connect{arguments}.QMgr()
	case TypeOpen:
		_, rest, _ := CutObjectDescriptor(arguments)
		return DescribeOpen(arguments, rest.Int(0))
	case TypeSubscribe:
		return DescribeSubscribe(arguments.From(8))
	case TypeClose:
		d.Options = optionNames("MQCO_", closeOptionNames, arguments.Int(0))
	case TypeGet:
		_, _, gmo, _ := CutDescriptor(arguments)
		d.Options = GetOptionNames(gmo.Int(8))
	case TypePut1:
		d.Object = objectName(arguments)
		_, arguments, _ = CutObjectDescriptor(arguments)
		fallthrough
	case TypePut:
		_, _, pmo, _ := CutDescriptor(arguments)
		d.Options = optionNames("MQPMO_", putOptionNames, pmo.Int(8))
	default:
	}
	return d
}

// DescribeOpen describes the opening of the object in an MQOD.
func DescribeOpen(od Fields, options int32) Description {
	return Description{"MQOPEN", objectName(od), optionNames("MQOO_", openOptionNames, options)}
}

// DescribeSubscribe describes the subscription in an MQSD.
func DescribeSubscribe(f Fields) Description {
	sd, _, _ := CutSubscriptionDescriptor(f)
	topic, name, _, _ := sd.Strings()
	return Description{"MQSUB", clip(cmp.Or(topic, sd.Object(), name)), optionNames("MQSO_", subOptionNames, sd.Options())}
}

func objectName(f Fields) string {
	od, _, _ := CutObjectDescriptor(f)
	name, _, _ := od.Names()
	topic, _, _ := od.Strings()
	return clip(cmp.Or(topic, name))
}

// clip bounds a topic string, which may be 10 KiB long.
func clip(text string) string { return fmt.Sprintf("%.200s", text) }

// The names of options, from the lowest bit up. A dash stands for a bit that has none.
const (
	openOptionNames = `INPUT_AS_Q_DEF INPUT_SHARED INPUT_EXCLUSIVE BROWSE OUTPUT INQUIRE SET SAVE_ALL_CONTEXT
		PASS_IDENTITY_CONTEXT PASS_ALL_CONTEXT SET_IDENTITY_CONTEXT SET_ALL_CONTEXT ALTERNATE_USER_AUTHORITY FAIL_IF_QUIESCING
		BIND_ON_OPEN BIND_NOT_FIXED RESOLVE_NAMES CO_OP RESOLVE_LOCAL_Q NO_READ_AHEAD READ_AHEAD NO_MULTICAST BIND_ON_GROUP`
	putOptionNames = `- SYNCPOINT NO_SYNCPOINT - - DEFAULT_CONTEXT NEW_MSG_ID NEW_CORREL_ID
		PASS_IDENTITY_CONTEXT PASS_ALL_CONTEXT SET_IDENTITY_CONTEXT SET_ALL_CONTEXT ALTERNATE_USER_AUTHORITY FAIL_IF_QUIESCING
		NO_CONTEXT LOGICAL_ORDER ASYNC_RESPONSE SYNC_RESPONSE RESOLVE_LOCAL_Q WARN_IF_NO_SUBS_MATCHED - RETAIN - MD_FOR_OUTPUT_ONLY
		- - SCOPE_QMGR SUPPRESS_REPLYTO NOT_OWN_SUBS`
	getOptionNames = `WAIT SYNCPOINT NO_SYNCPOINT SET_SIGNAL BROWSE_FIRST BROWSE_NEXT ACCEPT_TRUNCATED_MSG MARK_SKIP_BACKOUT
		MSG_UNDER_CURSOR LOCK UNLOCK BROWSE_MSG_UNDER_CURSOR SYNCPOINT_IF_PERSISTENT FAIL_IF_QUIESCING CONVERT LOGICAL_ORDER
		COMPLETE_MSG ALL_MSGS_AVAILABLE ALL_SEGMENTS_AVAILABLE - MARK_BROWSE_HANDLE MARK_BROWSE_CO_OP UNMARK_BROWSE_CO_OP UNMARK_BROWSE_HANDLE
		UNMARKED_BROWSE_MSG PROPERTIES_FORCE_MQRFH2 NO_PROPERTIES PROPERTIES_IN_HANDLE PROPERTIES_COMPATIBILITY`
	subOptionNames = `ALTER CREATE RESUME DURABLE GROUP_SUB MANAGED SET_IDENTITY_CONTEXT NO_MULTICAST
		FIXED_USERID ANY_USERID - PUBLICATIONS_ON_REQUEST NEW_PUBLICATIONS_ONLY FAIL_IF_QUIESCING - -
		- - ALTERNATE_USER_AUTHORITY - WILDCARD_CHAR WILDCARD_TOPIC SET_CORREL_ID -
		- - SCOPE_QMGR NO_READ_AHEAD READ_AHEAD`
	closeOptionNames = `DELETE DELETE_PURGE KEEP_SUB REMOVE_SUB - QUIESCE`
)

// GetOptionNames returns the names of the MQGMO options that are set.
func GetOptionNames(options int32) string { return optionNames("MQGMO_", getOptionNames, options) }

// optionNames joins the names of the bits that are set, and gives the rest as a number.
func optionNames(prefix, table string, options int32) string {
	var names []string
	rest := uint32(options)
	for bit, name := range strings.Fields(table) {
		if rest&(1<<bit) != 0 && name != "-" {
			names = append(names, prefix+name)
			rest &^= 1 << bit
		}
	}
	if rest != 0 {
		names = append(names, fmt.Sprintf("%#x", rest))
	}
	return strings.Join(names, "|")
}
