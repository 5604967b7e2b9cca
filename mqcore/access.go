package mqcore

import (
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// Access is one thing that a user may be allowed to do to an object.
type Access uint32

// The kinds of access. They are distinct bits, so an Authorizer can keep sets of them.
const (
	AccessConnect Access = 1 << iota
	AccessPut
	AccessGet
	AccessBrowse
	AccessSetContext
	AccessDisplay
	AccessCreate
	AccessChange
	AccessDelete
	AccessClear
	// AccessPublish and AccessSubscribe are asked of the topic object nearest to the topic.
	AccessPublish
	AccessSubscribe
	// AccessInquire is opening a queue to read its attributes.
	AccessInquire
)

var accessVerbs = map[Access]string{
	AccessConnect:    "connect to",
	AccessPut:        "put to",
	AccessGet:        "get from",
	AccessBrowse:     "browse",
	AccessSetContext: "set the context of messages on",
	AccessDisplay:    "display",
	AccessCreate:     "define",
	AccessChange:     "alter",
	AccessDelete:     "delete",
	AccessClear:      "clear",
	AccessPublish:    "publish on",
	AccessSubscribe:  "subscribe to",
	AccessInquire:    "inquire on",
}

// Authorizer decides what users may do.
type Authorizer interface {
	// Allows is called under the manager's lock. It must be quick, and must not
	// call the manager.
	Allows(user string, access Access, kind ObjectType, name string) bool
}

func (c *Conn) allowed(access Access, kind ObjectType, name string) bool {
	if c.who.Privileged || c.m.authorizer == nil || c.m.authorizer.Allows(c.who.User, access, kind, name) {
		return true
	}
	// Whoever creates a dynamic queue may use it, though not make it stream or forge its messages.
	const creatorsRights = AccessPut | AccessGet | AccessBrowse | AccessInquire | AccessDisplay
	q := c.m.queues[name]
	return kind == LocalQueue && access&creatorsRights != 0 && q != nil && q.creator != "" && q.creator == c.who.User
}

// authorizeQueue checks the first definition that a name leads to, or the name
// itself if there is none yet.
func (c *Conn) authorizeQueue(access Access, name, qmgr string) error {
	var to destination
	if _ = c.m.resolve(&to, name, qmgr); to.length == 0 {
		return c.authorize(access, LocalQueue, name)
	}
	return c.authorize(access, to.hops[0].kind(), to.hops[0].name)
}

// authorizeFeeds checks that a definition sends messages only where its author may.
func (c *Conn) authorizeFeeds(old, d *definition) error {
	if streamQ := d.Attributes["STREAMQ"]; streamQ != "" && (old == nil || streamQ != old.Attributes["STREAMQ"]) {
		return c.authorizeQueue(AccessChange, streamQ, "")
	}
	if d.Type != Subscription || isTemplate(d) {
		return nil
	}
	if err := c.authorizeSubscription(d); err != nil || isManaged(d) {
		return err
	}
	return c.authorizeQueue(AccessPut, d.Attributes["DEST"], d.Attributes["DESTQMGR"])
}

func (c *Conn) authorize(access Access, kind ObjectType, name string) error {
	// IBM's clients browse this queue for a security policy before they use any other, and give up if they may not.
	// No policy applies here, and they take an unknown queue to mean that.
	if access == AccessBrowse && name == catalog.PolicyQueue && c.who.Channel != "" {
		return unknownObject(kind, name)
	}
	if c.allowed(access, kind, name) {
		return nil
	}
	c.noteRefusal(access, name)
	return message.Errorf(message.ReasonNotAuthorized,
		"user %q may not %s %q; use an account that may", c.who.User, accessVerbs[access], name)
}
