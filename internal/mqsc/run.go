package mqsc

import (
	"errors"
	"fmt"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Run parses the text of one command and carries it out with conn's authority.
func Run(conn *mqcore.Conn, text string) Result {
	c, err := Parse(text)
	if err != nil {
		return failure(err)
	}
	return c.Run(conn)
}

// Run carries the command out with conn's authority.
func (c *Command) Run(conn *mqcore.Conn) Result {
	var replaced mqcore.Object
	if c.has("REPLACE") {
		// If there is no such object, or the user may not see it, there is nothing to warn of.
		replaced, _ = conn.Object(c.Type, c.Name)
	}
	result := c.verb.run(c, conn)
	if result.Failed() {
		return result
	}
	result.warn(c.Warnings...)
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
	options := mqcore.DefineOptions{Replace: c.has("REPLACE"), Like: c.Options["LIKE"]}
	return c.outcome(conn.Define(c.Type, c.Name, c.Attributes, options), "created")
}

func (c *Command) alter(conn *mqcore.Conn) Result {
	return c.outcome(conn.Alter(c.Type, c.Name, c.Attributes, mqcore.AlterOptions{Force: c.has("FORCE")}), "changed")
}

func (c *Command) delete(conn *mqcore.Conn) Result {
	err := conn.Delete(c.Type, c.Name, mqcore.DeleteOptions{Purge: c.has("PURGE")})
	if c.has("IGNSTATE") && errors.Is(err, message.ReasonUnknownObjectName) {
		err = nil
	}
	return c.outcome(err, "deleted")
}

func (c *Command) clear(conn *mqcore.Conn) Result {
	return c.outcome(conn.Clear(c.Name), "cleared")
}

func (c *Command) ping(conn *mqcore.Conn) Result {
	_, err := conn.Object(c.Type, "")
	return c.outcome(err, "is running")
}
