package mqcore

import (
	"time"

	"mqbridge/mqcore/message"
)

// checkContextHandle checks a put's PassContext.
func (c *Conn) checkContextHandle(from *Queue) error {
	switch {
	case from == nil:
		return nil
	case from.conn != c || from.closed:
		return message.Errorf(message.ReasonContextHandleError, "context can only be passed from a handle that this connection has open")
	case !from.hasGot:
		return message.Errorf(message.ReasonContextNotAvailable, "there is no context to pass; get a message from %s first", from.name)
	}
	return nil
}

// setContext says in a descriptor who put the message, and from where.
func (c *Conn) setContext(d *message.Descriptor, o *PutOptions, now time.Time) {
	stamp := message.Descriptor{UserIdentifier: c.user, PutApplType: c.who.ApplType, PutApplName: c.application, PutTime: now}
	given := d
	if o.PassContext != nil {
		given = &o.PassContext.lastGot
	}
	identity, origin := &stamp, &stamp
	switch {
	case o.KeepIdentity:
		identity = given
	case o.KeepContext || o.PassContext != nil:
		identity, origin = given, given
	}
	d.UserIdentifier, d.AccountingToken, d.ApplIdentityData = identity.UserIdentifier, identity.AccountingToken, identity.ApplIdentityData
	d.PutApplType, d.PutApplName, d.PutTime, d.ApplOriginData = origin.PutApplType, origin.PutApplName, origin.PutTime, origin.ApplOriginData
	d.IrregularPutTime = origin.IrregularPutTime
}
