package pcf

import "mqbridge/mqcore/message"

// ChannelQueue is the queue of channel and TLS events.
const ChannelQueue = "SYSTEM.ADMIN.CHANNEL.EVENT"

// Selectors of channel events' parameters.
const (
	ErrorText      = 3026 // MQCACF_AUX_ERROR_DATA_STR_1
	ChannelName    = 3501 // MQCACH_CHANNEL_NAME
	XmitQName      = 3505 // MQCACH_XMIT_Q_NAME
	ConnectionName = 3506 // MQCACH_CONNECTION_NAME
)

const (
	channelNameWidth    = 20
	connectionNameWidth = 264
)

var channelEvents = category{queue: ChannelQueue, version: 1, command: 46, compCode: warning}

// ChannelFacts are the parameters of a channel event. Those that are blank or zero are left out.
type ChannelFacts struct {
	Qualifier                       int32
	Channel, XmitQ, ConnName, Cause string
}

// Channel says that a channel started, stopped or was refused, as the reason tells.
func Channel(qmgr string, reason message.Reason, f ChannelFacts) Event {
	parameters := []Parameter{name(QMgrName, qmgr)}
	if f.Qualifier != 0 {
		parameters = append(parameters, Parameter{ReasonQualifier, f.Qualifier})
	}
	add := func(selector int32, value string, width int) {
		if value != "" {
			parameters = append(parameters, text(selector, value, width))
		}
	}
	add(ChannelName, f.Channel, channelNameWidth)
	add(ErrorText, f.Cause, 0)
	add(XmitQName, f.XmitQ, nameWidth)
	add(ConnectionName, f.ConnName, connectionNameWidth)
	return channelEvents.event(reason, parameters...)
}
