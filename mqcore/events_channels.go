package mqcore

import (
	"mqbridge/internal/mq/pcf"
	"mqbridge/mqcore/message"
)

// ChannelEventKind is what happened to a message channel.
type ChannelEventKind int

// The kinds of ChannelEvent.
const (
	ChannelStarted ChannelEventKind = iota
	// ChannelStopped is an orderly end, such as the partner's or the queue manager's stop.
	ChannelStopped
	// ChannelFailed is an end by an error, after which this end does not try again.
	ChannelFailed
	// ChannelRetrying is an end by an error, after which this end tries again.
	ChannelRetrying
	ChannelStoppedByUser
	// ChannelTLSError is a handshake that failed, or a certificate or cipher that was refused.
	ChannelTLSError
	// ChannelBlocked is a refusal by a CHLAUTH rule.
	ChannelBlocked
)

// channelEventCodes holds each kind's reason and reason qualifier (MQRQ_...).
var channelEventCodes = map[ChannelEventKind]struct {
	reason    message.Reason
	qualifier int32
}{
	ChannelStarted:       {message.ReasonChannelStarted, 0},
	ChannelStopped:       {message.ReasonChannelStopped, 7},
	ChannelFailed:        {message.ReasonChannelStopped, 8},
	ChannelRetrying:      {message.ReasonChannelStopped, 9},
	ChannelStoppedByUser: {message.ReasonChannelStoppedByUser, 10},
	ChannelTLSError:      {message.ReasonChannelSSLError, 13},
	ChannelBlocked:       {message.ReasonChannelBlocked, 23},
}

// ChannelEvent is something that happened to a message channel. Any of its texts may be blank.
type ChannelEvent struct {
	Kind                     ChannelEventKind
	Channel, XmitQ, ConnName string
	// Cause is the error in words. It must hold no secret.
	Cause string
}

// ChannelEvent puts an event on SYSTEM.ADMIN.CHANNEL.EVENT, if CHLEV or, for a TLS error, SSLEV asks for it.
func (m *Manager) ChannelEvent(e ChannelEvent) {
	codes, known := channelEventCodes[e.Kind]
	m.mu.Lock()
	defer m.mu.Unlock()
	if known && m.stopped == nil && m.wantsChannelEvent(e.Kind) {
		m.raise(pcf.Channel(m.name, codes.reason, pcf.ChannelFacts{
			Qualifier: codes.qualifier, Channel: e.Channel, XmitQ: e.XmitQ, ConnName: e.ConnName, Cause: e.Cause,
		}))
		m.putEvents()
	}
}

func (m *Manager) wantsChannelEvent(kind ChannelEventKind) bool {
	if kind == ChannelTLSError {
		return m.switchedOn("SSLEV")
	}
	routine := kind == ChannelStarted || kind == ChannelStopped
	return m.switchedOn("CHLEV") || m.self.Attributes["CHLEV"] == "EXCEPTION" && !routine
}
