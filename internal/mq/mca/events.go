package mca

import (
	"context"
	"errors"

	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

var errHandshake = errors.New("the TLS handshake failed")

func (c *Channels) announce(kind mqcore.ChannelEventKind, s Status, cause error) {
	e := mqcore.ChannelEvent{Kind: kind, Channel: s.Name, XmitQ: s.XmitQ, ConnName: s.ConnName}
	if cause != nil {
		e.Cause = cause.Error()
	}
	c.Manager.ChannelEvent(e)
}

// announceEnd raises the event for a channel that has ended, or could not start. A nil cause is an orderly end.
func (c *Channels) announceEnd(s Status, cause error) {
	is := func(target error) bool { return errors.Is(cause, target) }
	kind := mqcore.ChannelFailed
	switch asked, _ := c.control(s.Name); {
	case is(errHandshake), is(auth.ErrCipher), is(auth.ErrPeerName), is(auth.ErrClientCertificate):
		kind = mqcore.ChannelTLSError
	case is(message.ReasonNotAuthorized):
		kind = mqcore.ChannelBlocked
	case asked.Stopped:
		kind = mqcore.ChannelStoppedByUser
	case cause == nil, is(context.Canceled):
		kind = mqcore.ChannelStopped
	case s.Type == senderType && !is(sinks.ErrUnrecognised):
		kind = mqcore.ChannelRetrying
	}
	c.announce(kind, s, cause)
}
