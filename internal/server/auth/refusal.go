package auth

import (
	"errors"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// channelRefusals are in order: the first that matches counts.
var channelRefusals = []struct {
	cause  error
	status mqwire.Status
}{
	{ErrCipher, mqwire.StatusCipher},
	{ErrPeerName, mqwire.StatusPeerName},
	{ErrClientCertificate, mqwire.StatusClientCertificate},
	{ErrBlocked, mqwire.StatusSecurityFailure},
	{message.ReasonNotAuthorized, mqwire.StatusSecurityFailure},
	{message.ReasonUnknownChannelName, mqwire.StatusNoChannel},
	{message.ReasonChannelConfigError, mqwire.StatusWrongChannelType},
	{message.ReasonChannelNotAvailable, mqwire.StatusChannelUnavailable},
}

// RefusalStatus is all that a client or a sender is told of why its channel was refused.
func RefusalStatus(err error) mqwire.Status {
	for _, refusal := range channelRefusals {
		if errors.Is(err, refusal.cause) {
			return refusal.status
		}
	}
	return mqwire.StatusQMgrUnavailable
}
