package mqclient

import (
	"cmp"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// reasonPasswordProtection is MQRC_PASSWORD_PROTECTION_ERROR.
const reasonPasswordProtection message.Reason = 2594

// refusals explain the statuses with which a server ends a channel.
var refusals = map[mqwire.Status]struct {
	reason message.Reason
	text   string
}{
	mqwire.StatusNoChannel:          {message.ReasonUnknownChannelName, "there is no such channel; check its name, in which case matters"},
	mqwire.StatusWrongChannelType:   {message.ReasonChannelConfigError, "that is not a client's channel; name one of CHLTYPE(SVRCONN)"},
	mqwire.StatusQMgrUnavailable:    {message.ReasonQMgrNotAvailable, "the queue manager is not running"},
	mqwire.StatusSecurityFailure:    {message.ReasonNotAuthorized, "a security rule blocks this client; see DISPLAY CHLAUTH and the queue manager's log"},
	mqwire.StatusChannelUnavailable: {message.ReasonChannelNotAvailable, "the channel is stopped, blocked or full; see DISPLAY CHSTATUS, MAXINST and the queue manager's log"},
	mqwire.StatusCipher:             {message.ReasonChannelConfigError, "the channel wants other TLS; set tls and cipherSuite to suit its SSLCIPH"},
	mqwire.StatusPeerName:           {message.ReasonChannelConfigError, "the client's certificate does not match the channel's SSLPEER"},
	mqwire.StatusClientCertificate:  {message.ReasonChannelConfigError, "the channel wants a client certificate; set tls.certFile and tls.keyFile"},
	mqwire.StatusLevel:              {message.ReasonChannelConfigError, "the protocol level is refused; use TLS, with which a higher one is offered"},
	mqwire.StatusNegotiationFailed:  {message.ReasonChannelConfigError, "the channel's terms could not be agreed; see the queue manager's log"},

	5:  {message.ReasonQMgrStopping, "the queue manager is ending"},
	7:  {message.ReasonConnectionBroken, "an administrator stopped the channel"},
	23: {message.ReasonChannelNotAvailable, "a channel exit closed it; this client runs no security exit"},
	32: {message.ReasonQMgrNotAvailable, "this is a standby instance; list the active one in the connection name too"},
}

func refusal(by string, status mqwire.Status) error {
	if r, known := refusals[status]; known {
		return message.Errorf(r.reason, "refused by %s: %s", by, r.text)
	}
	return message.Errorf(message.ReasonConnectionBroken, "refused by %s with status %d; see the queue manager's log", by, status)
}

func (c *Conn) who() string { return "user " + cmp.Or(c.user, processUser()) }

func (c *Conn) explainLogin(p *plan, err error) error {
	reason, bare := err.(message.Reason) //nolint:errorlint // Anything that wraps a reason has its text already.
	switch {
	case !bare:
		return err
	case reason == message.ReasonNotAuthorized:
		return message.Errorf(reason, "%s refused %s on channel %s; check the password, the channel's CHLAUTH rules and the right to connect. The queue manager's log says which", c.address, c.who(), p.Channel)
	case reason == message.ReasonQMgrNameError:
		return message.Errorf(reason, "%s is queue manager %q, not %s; correct the name, or leave it out", c.address, c.qmgr, p.QMgr)
	case reason == reasonPasswordProtection:
		return message.Errorf(reason, "%s wants the password scrambled, which this client cannot do; use TLS, and PasswordProtection=compatible in the queue manager", c.address)
	}
	return message.Errorf(reason, "%s refused the connection", c.address)
}

// nextSteps are what to do about the reasons for which calls commonly fail.
var nextSteps = map[message.Reason]string{
	message.ReasonUnknownObjectName:     "; check its name, in which case matters",
	message.ReasonObjectInUse:           "; another program has it open for input, so stop that one",
	message.ReasonGetInhibited:          "; set GET(ENABLED)",
	message.ReasonPutInhibited:          "; set PUT(ENABLED)",
	message.ReasonQFull:                 "; drain it or raise its MAXDEPTH",
	message.ReasonMsgTooBigForQ:         "; raise its MAXMSGL",
	message.ReasonMsgTooBigForQMgr:      "; raise the queue manager's MAXMSGL",
	message.ReasonDataLengthError:       "; a message is longer than the channel's MAXMSGL, so raise that",
	message.ReasonSyncpointLimitReached: "; commit sooner or raise MAXUMSGS",
}

// explain gives a bare reason the words "cannot <verb> <object>" and a next step.
func (c *Conn) explain(err error, verb, object string) error {
	reason, bare := err.(message.Reason) //nolint:errorlint // Anything that wraps a reason has its text already.
	if !bare || reason == message.ReasonNoMsgAvailable {
		return err
	}
	next := nextSteps[reason]
	if reason == message.ReasonNotAuthorized {
		next = "; grant " + c.who() + " the right with SET AUTHREC"
	}
	return message.Errorf(reason, "cannot %s %s on %s%s", verb, object, c.qmgr, next)
}
