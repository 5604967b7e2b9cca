package mqsc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// ruleSubjects names the attribute that says to whom each TYPE of channel authentication record applies.
var ruleSubjects = map[string]string{
	"BLOCKUSER": "USERLIST", "BLOCKADDR": "ADDRLIST",
	"ADDRESSMAP": "ADDRESS", "SSLPEERMAP": "SSLPEER", "USERMAP": "CLNTUSER", "QMGRMAP": "QMNAME",
}

func isBlockRule(rule map[string]string) bool { return strings.HasPrefix(rule["TYPE"], "BLOCK") }

func (c *Command) action() string { return cmp.Or(c.Options["ACTION"], "ADD") }

func (c *Command) rule() map[string]string {
	rule := maps.Clone(c.Attributes)
	rule["CHLAUTH"] = c.Name
	return rule
}

func checkChlAuth(c *Command) error {
	if _, given := c.Attributes["CHLAUTH"]; given {
		return errors.New("CHLAUTH is given twice")
	}
	if err := catalog.CheckName(catalog.Queue, strings.ReplaceAll(c.Name, "*", "_")); err != nil {
		return errors.New("expected the name of a channel, in which an asterisk stands for any text")
	}
	rule, err := catalog.Apply(c.Type, nil, c.rule())
	if err != nil {
		return err
	}
	subject, action := ruleSubjects[rule["TYPE"]], c.action()
	switch {
	case rule["TYPE"] == "BLOCKADDR" && c.Name != "*":
		return errors.New("TYPE(BLOCKADDR) applies before the channel is known, so the name must be '*'")
	case action == "REMOVEALL" || action == "REPLACE" && isBlockRule(rule):
	case rule[subject] == "":
		return fmt.Errorf("TYPE(%s) needs %s", rule["TYPE"], subject)
	case action == "REMOVE" || isBlockRule(rule):
	case rule["USERSRC"] == "MAP" && rule["MCAUSER"] == "":
		return errors.New("USERSRC(MAP), which is the default, needs MCAUSER")
	case rule["USERSRC"] != "MAP" && rule["MCAUSER"] != "":
		return errors.New("MCAUSER goes only with USERSRC(MAP)")
	}
	return nil
}

func (c *Command) setChlAuth(conn *mqcore.Conn) Result {
	recordsMu.Lock()
	defer recordsMu.Unlock()
	rule := c.rule()
	name := catalog.RecordName(c.Type, rule)
	var err error
	switch {
	case c.action() == "REMOVEALL":
		// Listing hides what the user may not see, so without this a stranger would be told that all was removed.
		if _, err = conn.Object(catalog.QMgr, ""); err == nil {
			err = deleteRecords(conn, c.Type, map[string]string{"CHLAUTH": c.Name, "TYPE": rule["TYPE"]})
		}
	case isBlockRule(rule):
		err = setBlockRule(conn, name, rule, c.action())
	case c.action() == "REMOVE":
		err = conn.Delete(c.Type, name, mqcore.DeleteOptions{})
	default:
		err = conn.Define(c.Type, name, rule, mqcore.DefineOptions{Replace: c.action() == "REPLACE"})
		if errors.Is(err, message.ReasonObjectAlreadyExists) {
			err = message.Errorf(message.ReasonObjectAlreadyExists, "%s exists already; add ACTION(REPLACE)", name)
		}
	}
	return c.outcome(err, "set")
}

// setBlockRule changes the one list of users or addresses that a profile has. The record goes when the list is empty.
func setBlockRule(conn *mqcore.Conn, name string, rule map[string]string, action string) error {
	old, err := conn.Object(catalog.ChlAuth, name)
	exists := err == nil
	if !exists && (!isAbsent(err) || action == "REMOVE") {
		return err
	}
	list := ruleSubjects[rule["TYPE"]]
	had, items := catalog.Items(old.Attributes[list]), catalog.Items(rule[list])
	switch action {
	case "ADD":
		items = union(had, items)
	case "REMOVE":
		items = without(had, items)
	}
	rule[list] = strings.Join(items, ",")
	switch {
	case len(items) == 0 && exists:
		return conn.Delete(catalog.ChlAuth, name, mqcore.DeleteOptions{})
	case len(items) == 0:
		return nil
	case exists && action != "REPLACE":
		return conn.Alter(catalog.ChlAuth, name, rule, mqcore.AlterOptions{})
	}
	return conn.Define(catalog.ChlAuth, name, rule, mqcore.DefineOptions{Replace: true})
}
