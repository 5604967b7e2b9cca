package mqsc

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Session carries out commands with the authority of its connection.
type Session struct {
	Conn *mqcore.Conn
	// Channels is nil where no senders and receivers run.
	Channels Channels
	// MQAddr is where MQ clients are served, or nil.
	MQAddr *net.TCPAddr
}

// Run is Session.Run where no senders and receivers run.
func Run(conn *mqcore.Conn, text string) Result { return Session{Conn: conn}.Run(text) }

// Run parses the text of one command and carries it out.
func (s Session) Run(text string) Result {
	c, err := Parse(text)
	if err != nil {
		return failure(err)
	}
	return s.execute(c)
}

func (s Session) execute(c *Command) Result {
	conn := s.Conn
	c, err := c.on(conn)
	if err != nil {
		return failure(err)
	}
	c.channels, c.mqAddr = s.Channels, s.MQAddr
	if err := c.checkListener(conn); err != nil {
		return failure(err)
	}
	var replaced mqcore.Object
	if c.has("REPLACE") {
		// If there is no such object, or the user may not see it, there is nothing to warn of.
		replaced, _ = conn.Object(c.Type, c.Name)
	}
	result := c.form.run(c, conn)
	if result.Failed() {
		return result
	}
	conn.RecordCommand(c.Verb, c.Type, c.String())
	result.warn(c.Warnings...)
	if c.form.sets && slices.ContainsFunc(c.instances(), isActive) {
		result.warn("the channel is active, and may keep its old definition until STOP CHANNEL and START CHANNEL")
	}
	if replaced.Attributes["STREAMQ"] != "" {
		if now, err := conn.Object(c.Type, c.Name); err == nil && now.Attributes["STREAMQ"] == "" {
			result.warn(streamingStopped(replaced))
		}
	}
	return result
}

// streamingStopped describes the costliest surprise in MQSC: REPLACE resets whatever it does not name.
func streamingStopped(before mqcore.Object) string {
	return fmt.Sprintf("REPLACE cleared STREAMQ, so puts to %s are no longer copied; to keep the copies, add STREAMQ('%s') STRMQOS(%s)",
		before.Name, before.Attributes["STREAMQ"], before.Attributes["STRMQOS"])
}

func (c *Command) has(option string) bool { return c.Options[option] == "YES" }

func (c *Command) define(conn *mqcore.Conn) Result {
	if c.isShadowed(conn) {
		return c.shadowedOutcome()
	}
	if old, found := c.displaced(conn); found {
		return c.defineInPlaceOf(conn, old)
	}
	return c.defineObject(conn)
}

func (c *Command) defineObject(conn *mqcore.Conn) Result {
	options := mqcore.DefineOptions{Replace: c.has("REPLACE"), Force: c.has("FORCE"), Like: c.Options["LIKE"]}
	if err := c.checkVariant(conn, options.Like, message.ReasonLikeObjectWrongType); err != nil {
		return failure(err)
	}
	if err := c.checkVariant(conn, c.Name, message.ReasonObjectWrongType); err != nil {
		return failure(err)
	}
	return c.outcome(conn.Define(c.Type, c.Name, c.Attributes, options), "created")
}

func (c *Command) alter(conn *mqcore.Conn) Result {
	if c.isShadowed(conn) {
		return c.shadowedOutcome()
	}
	if err := c.checkVariant(conn, c.Name, message.ReasonObjectWrongType); err != nil {
		return failure(err)
	}
	return c.outcome(conn.Alter(c.Type, c.Name, c.Attributes, mqcore.AlterOptions{Force: c.has("FORCE")}), "changed")
}

// checkVariant fails if the named object exists with another variant, such as CHLTYPE, than the command gives.
func (c *Command) checkVariant(conn *mqcore.Conn, name string, reason message.Reason) error {
	variant := c.info.Variant
	if variant == "" || name == "" {
		return nil
	}
	if o, err := conn.Object(c.Type, name); err == nil && o.Attributes[variant] != c.Attributes[variant] {
		return message.Errorf(reason, "%s %s has %s(%s), not %s; to change that, delete it and define it again",
			c.info.Noun, name, variant, o.Attributes[variant], c.Attributes[variant])
	}
	return nil
}

func (c *Command) delete(conn *mqcore.Conn) Result {
	if c.isShadowed(conn) {
		return c.shadowedOutcome()
	}
	if err := c.checkChannelIdle(conn); err != nil {
		return failure(err)
	}
	err := conn.Delete(c.Type, c.Name, mqcore.DeleteOptions{Purge: c.has("PURGE")})
	if c.has("IGNSTATE") && isAbsent(err) {
		return c.outcome(nil, "deleted")
	}
	result := c.outcome(err, "deleted")
	if err == nil && c.Options["AUTHREC"] != "NO" {
		if err := deleteAuthorities(conn, c.info.Family, c.Name); err != nil {
			result.warn("its authority records remain: " + err.Error())
		}
	}
	return result
}

func isAbsent(err error) bool { return errors.Is(err, message.ReasonUnknownObjectName) }

func (c *Command) clear(conn *mqcore.Conn) Result {
	return c.outcome(conn.Clear(c.Name), "cleared")
}

func (c *Command) ping(conn *mqcore.Conn) Result {
	_, err := conn.Object(c.Type, "")
	return c.outcome(err, "is running")
}
