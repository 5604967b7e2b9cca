package pcf

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// Event is the body of an event message, little-endian and in CCSID 1208, and the queue that it belongs on.
type Event struct {
	Queue string
	Body  []byte
}

// The queues of the events.
const (
	QMgrQueue        = "SYSTEM.ADMIN.QMGR.EVENT"
	PerformanceQueue = "SYSTEM.ADMIN.PERFM.EVENT"
	ConfigQueue      = "SYSTEM.ADMIN.CONFIG.EVENT"
	CommandQueue     = "SYSTEM.ADMIN.COMMAND.EVENT"
)

// Selectors of the events' parameters. Those of objects' attributes are in the catalog.
const (
	ApplType        = 1    // MQIA_APPL_TYPE
	TimeSinceReset  = 35   // MQIA_TIME_SINCE_RESET
	HighQDepth      = 36   // MQIA_HIGH_Q_DEPTH
	MsgEnqCount     = 37   // MQIA_MSG_ENQ_COUNT
	MsgDeqCount     = 38   // MQIA_MSG_DEQ_COUNT
	EventOrigin     = 1011 // MQIACF_EVENT_ORIGIN
	ObjectType      = 1016 // MQIACF_OBJECT_TYPE
	ReasonQualifier = 1020 // MQIACF_REASON_QUALIFIER
	CommandCode     = 1021 // MQIACF_COMMAND
	BaseObjectName  = 2002 // MQCA_BASE_OBJECT_NAME
	QMgrName        = 2015 // MQCA_Q_MGR_NAME
	QName           = 2016 // MQCA_Q_NAME
	ApplName        = 3024 // MQCACF_APPL_NAME
	UserIdentifier  = 3025 // MQCACF_USER_IDENTIFIER
	EventUserID     = 3045 // MQCACF_EVENT_USER_ID
	EventQMgr       = 3047 // MQCACF_EVENT_Q_MGR
	CommandMQSC     = 3075 // MQCACF_COMMAND_MQSC
	CommandContext  = 8001 // MQGACF_COMMAND_CONTEXT
	CommandData     = 8002 // MQGACF_COMMAND_DATA
)

// Values of ReasonQualifier.
const (
	QualifierConnect = 1 // MQRQ_CONN_NOT_AUTHORIZED
	QualifierOpen    = 2 // MQRQ_OPEN_NOT_AUTHORIZED
	QualifierCommand = 4 // MQRQ_CMD_NOT_AUTHORIZED

	qualifierQuiescing = 6 // MQRQ_Q_MGR_QUIESCING
)

const (
	originConsole = 1 // MQEVO_CONSOLE, as for runmqsc
	warning       = 1 // MQCC_WARNING

	nameWidth     = 48
	applNameWidth = 28
	userWidth     = 12
)

// category is what the events on one queue have in common.
type category struct {
	queue                      string
	version, command, compCode int32
}

var (
	managerEvents     = category{queue: QMgrQueue, version: 1, command: 44, compCode: warning}
	performanceEvents = category{queue: PerformanceQueue, version: 1, command: 45, compCode: warning}
	configEvents      = category{queue: ConfigQueue, version: 2, command: 43}
	commandEvents     = category{queue: CommandQueue, version: 3, command: 99}
)

func (c category) event(reason message.Reason, parameters ...Parameter) Event {
	return c.part(1, 1, reason, parameters)
}

// part returns one message of an event that has several.
func (c category) part(number, of int32, reason message.Reason, parameters []Parameter) Event {
	return Event{Queue: c.queue, Body: Message{
		Type: typeEvent, Version: c.version, Command: c.command, Sequence: number, Last: number == of,
		CompCode: c.compCode, Reason: reason, Parameters: parameters,
	}.encode()}
}

// text pads a value to the width of its MQI field, which C programs copy whole. A longer one is not cut.
func text(selector int32, value string, width int) Parameter {
	return Parameter{selector, value + strings.Repeat(" ", max(0, width-len(value)))}
}

func name(selector int32, value string) Parameter { return text(selector, value, nameWidth) }

func count(selector int32, n int) Parameter { return Parameter{selector, int32(min(n, math.MaxInt32))} }

// Caller is the application whose call raised an event.
type Caller struct {
	User, Application string
	ApplType          int32
}

// QMgrActive says that the queue manager has started.
func QMgrActive(qmgr string) Event {
	return managerEvents.event(message.ReasonQMgrActive, name(QMgrName, qmgr))
}

// QMgrNotActive says that the queue manager is stopping in good order.
func QMgrNotActive(qmgr string) Event {
	return managerEvents.event(message.ReasonQMgrNotActive, name(QMgrName, qmgr), count(ReasonQualifier, qualifierQuiescing))
}

// NotAuthorized says that the caller was refused what the qualifier names. queue may be blank.
func NotAuthorized(qmgr string, caller Caller, qualifier int32, queue string) Event {
	parameters := []Parameter{
		name(QMgrName, qmgr), {ReasonQualifier, qualifier}, text(UserIdentifier, caller.User, userWidth),
		{ApplType, caller.ApplType}, text(ApplName, caller.Application, applNameWidth),
	}
	if queue != "" {
		parameters = append(parameters, name(QName, queue))
	}
	return managerEvents.event(message.ReasonNotAuthorized, parameters...)
}

// QueueFault is an inhibit, local or remote event: a call on the queue failed for this reason.
func QueueFault(qmgr string, caller Caller, reason message.Reason, queue string) Event {
	return managerEvents.event(reason, name(QMgrName, qmgr), name(QName, queue),
		Parameter{ApplType, caller.ApplType}, text(ApplName, caller.Application, applNameWidth))
}

// Statistics is what has happened on a queue since its last performance event.
type Statistics struct {
	Since                 time.Duration
	HighDepth, Puts, Gets int
}

// Performance says that the queue's depth is high or low, or that it is full.
func Performance(qmgr, queue string, reason message.Reason, s Statistics) Event {
	return performanceEvents.event(reason, name(QMgrName, qmgr), name(BaseObjectName, queue),
		count(TimeSinceReset, int(s.Since/time.Second)), count(HighQDepth, s.HighDepth), count(MsgEnqCount, s.Puts), count(MsgDeqCount, s.Gets))
}

// Config says that an object of the catalog's type kind was created, if before is
// nil, or deleted, if after is. A change is two events, which the caller gives one CorrelId.
func Config(qmgr, user, kind, object string, before, after map[string]string) []Event {
	describe := func(attributes map[string]string) []Parameter {
		return append(origin(qmgr, user), definition(kind, object, attributes)...)
	}
	switch {
	case before == nil:
		return []Event{configEvents.event(message.ReasonConfigCreateObject, describe(after)...)}
	case after == nil:
		return []Event{configEvents.event(message.ReasonConfigDeleteObject, describe(before)...)}
	}
	return []Event{
		configEvents.part(1, 2, message.ReasonConfigChangeObject, describe(before)),
		configEvents.part(2, 2, message.ReasonConfigChangeObject, describe(after)),
	}
}

func origin(qmgr, user string) []Parameter {
	return []Parameter{text(EventUserID, user, userWidth), count(EventOrigin, originConsole), name(EventQMgr, qmgr)}
}

// definition lists an object's type, its name, and those of its attributes that have a selector.
func definition(kind, object string, attributes map[string]string) []Parameter {
	t := catalog.PCFTypeOf(kind)
	parameters := []Parameter{{ObjectType, t.ObjectType}, name(t.NameSelector, object)}
	if t.QueueType != 0 {
		parameters = append(parameters, Parameter{catalog.PCFQueueType, t.QueueType})
	}
	for _, keyword := range slices.Sorted(maps.Keys(attributes)) {
		if selector, value, ok := catalog.PCFAttribute(kind, keyword, attributes[keyword]); ok {
			parameters = append(parameters, Parameter{selector, value})
		}
	}
	return parameters
}

// Command says that the user ran an MQSC command, whose text must hold no secret.
func Command(qmgr, user, verb, kind, command string) Event {
	return commandEvents.event(message.ReasonCommandMQSC,
		Parameter{CommandContext, append(origin(qmgr, user), Parameter{CommandCode, catalog.PCFCommand(verb, kind)})},
		Parameter{CommandData, []Parameter{{CommandMQSC, command}}})
}
