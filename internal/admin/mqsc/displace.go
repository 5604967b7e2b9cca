package mqsc

import (
	"fmt"
	"maps"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// Dumps hold two kinds of DEFINE whose name is taken here, though it was not where they were made:
//
//   - IBM MQ keeps CLNTCONN channels apart, so one usually shares the name of its SVRCONN. Here channels have one set
//     of names, and the CLNTCONN, which has no effect, gives way.
//   - A SYSTEM.* queue has another type on z/OS, or where events are sent elsewhere. A dump has no DELETE for it.

const clientConnection = "CLNTCONN"

// isShadowed reports whether the command is about a CLNTCONN channel whose name another channel has.
func (c *Command) isShadowed(conn *mqcore.Conn) bool {
	if c.Type != catalog.Channel || c.Attributes["CHLTYPE"] != clientConnection && c.Options["CHLTABLE"] != "CLNTTBL" {
		return false
	}
	other, err := conn.Object(c.Type, c.Name)
	return err == nil && other.Attributes["CHLTYPE"] != clientConnection
}

func (c *Command) shadowedOutcome() Result {
	result := Result{Text: []string{c.headline(c.Verb + " CHANNEL accepted")}}
	result.warn(fmt.Sprintf("CLNTCONN %s is not kept, as another channel has that name; that channel is unchanged", c.Name))
	return result
}

// displaced returns the object, if any, that gives up its name to the one that the command defines.
func (c *Command) displaced(conn *mqcore.Conn) (mqcore.Object, bool) {
	if c.Type == catalog.Channel {
		old, err := conn.Object(c.Type, c.Name)
		return old, err == nil && old.Attributes["CHLTYPE"] == clientConnection && c.Attributes["CHLTYPE"] != clientConnection
	}
	if c.info.Family != catalog.Queue || !strings.HasPrefix(c.Name, "SYSTEM.") {
		return mqcore.Object{}, false
	}
	for _, supplied := range catalog.SystemObjects() {
		if supplied.Name != c.Name || supplied.Type == c.Type || keyOf(supplied.Type, c.Name) != keyOf(c.Type, c.Name) {
			continue
		}
		asSupplied := catalog.Defaults(supplied.Type)
		maps.Copy(asSupplied, supplied.Attributes)
		old, err := conn.Object(supplied.Type, c.Name)
		return old, err == nil && maps.Equal(old.Attributes, asSupplied)
	}
	return mqcore.Object{}, false
}

// defineInPlaceOf deletes old, which fails if it is in use or holds messages, and puts it back if the DEFINE fails.
func (c *Command) defineInPlaceOf(conn *mqcore.Conn, old mqcore.Object) Result {
	if err := conn.Delete(old.Type, old.Name, mqcore.DeleteOptions{}); err != nil {
		return failure(err)
	}
	result := c.defineObject(conn)
	if !result.Failed() {
		return result
	}
	info, _ := catalog.LookupType(old.Type)
	maps.DeleteFunc(old.Attributes, func(keyword, _ string) bool {
		a, _ := catalog.Lookup(old.Type, keyword)
		return !a.GoesWith(old.Attributes[info.Variant])
	})
	if err := conn.Define(old.Type, old.Name, old.Attributes, mqcore.DefineOptions{}); err != nil {
		result.warn(fmt.Sprintf("%s %s is deleted, and could not be put back: %v", old.Type, old.Name, err))
	}
	return result
}
