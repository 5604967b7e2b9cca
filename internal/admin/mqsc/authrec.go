package mqsc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// authRecOptions say which authority records a command is about: one for each principal and group.
var authRecOptions = func() []catalog.Attribute {
	objectType, _ := catalog.Lookup(catalog.AuthRec, "OBJTYPE")
	return []catalog.Attribute{
		objectType, textOption("PROFILE", 48), inert(textOption("SERVCOMP", 48)),
		{Name: "PRINCIPAL", Kind: catalog.Texts, Max: 1024}, {Name: "GROUP", Kind: catalog.Texts, Max: 1024},
	}
}()

func authorityOption(name string) catalog.Attribute {
	words := slices.Concat(catalog.Authorities, []string{"ALL", "ALLADM", "ALLMQI", "NONE"})
	return catalog.Attribute{Name: name, Kind: catalog.List, Words: words}
}

// What ALLMQI stands for by OBJTYPE, and what ALLADM does beyond CHG, DLT and DSP.
var (
	applicationAuthorities = map[string]string{
		"QUEUE":    "BROWSE GET INQ PASSALL PASSID PUT SET SETALL SETID",
		"QMGR":     "ALTUSR CONNECT INQ SET SETALL SETID",
		"TOPIC":    "PASSALL PASSID PUB RESUME SETALL SETID SUB",
		"RQMNAME":  "PASSALL PASSID PUT SETALL SETID",
		"PROCESS":  "INQ SET",
		"NAMELIST": "INQ",
		"AUTHINFO": "INQ",
	}
	administrativeAuthorities = map[string]string{
		"QUEUE": "CLR", "QMGR": "CTRL", "TOPIC": "CLR CTRL", "CHANNEL": "CTRL CTRLX", "LISTENER": "CTRL", "SERVICE": "CTRL",
	}
)

// authorities spells out a list that may hold ALL, ALLADM, ALLMQI and NONE. CRT is never part of ALL.
func authorities(list, objectType string) []string {
	mqi, admin := applicationAuthorities[objectType], "CHG DLT DSP "+administrativeAuthorities[objectType]
	meanings := map[string]string{"ALLMQI": mqi, "ALLADM": admin, "ALL": mqi + " " + admin, "NONE": ""}
	if objectType == "QMGR" {
		meanings["ALL"] += " SYSTEM"
	}
	var spelt []string
	for _, word := range catalog.Items(list) {
		if meaning, isGroup := meanings[word]; isGroup {
			word = meaning
		}
		spelt = union(spelt, strings.Fields(word))
	}
	return spelt
}

func checkAuthRec(c *Command) error {
	o := c.Options
	switch {
	case o["OBJTYPE"] == "":
		return errors.New("OBJTYPE is required")
	case o["PROFILE"] == "" && o["OBJTYPE"] != "QMGR":
		return errors.New("PROFILE is required, except with OBJTYPE(QMGR)")
	case o["PRINCIPAL"] == "" && o["GROUP"] == "":
		return errors.New("PRINCIPAL or GROUP is required")
	case c.Verb == "SET" && o["AUTHADD"] == "" && o["AUTHRMV"] == "":
		return errors.New("AUTHADD or AUTHRMV is required")
	}
	for _, word := range catalog.Items(o["AUTHADD"]) {
		if word != "NONE" && slices.Contains(catalog.Items(o["AUTHRMV"]), word) {
			return fmt.Errorf("%s is in both AUTHADD and AUTHRMV", word)
		}
	}
	return nil
}

// eachAuthRec calls change with the name and the keys of every record that the command is about.
func (c *Command) eachAuthRec(change func(name string, keys map[string]string) error) error {
	profile := c.Options["PROFILE"]
	if strings.EqualFold(profile, "@class") {
		profile = "@class"
	} else if c.Options["OBJTYPE"] == "QMGR" {
		profile = "self"
	}
	recordsMu.Lock()
	defer recordsMu.Unlock()
	for _, entityType := range []string{"PRINCIPAL", "GROUP"} {
		for _, entity := range catalog.Items(c.Options[entityType]) {
			keys := map[string]string{"PROFILE": profile, "OBJTYPE": c.Options["OBJTYPE"], "ENTTYPE": entityType, "ENTITY": entity}
			if err := change(catalog.RecordName(c.Type, keys), keys); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAuthRec removes before it adds, so that AUTHRMV(ALL) AUTHADD(GET) leaves GET. A record without authorities stays,
// because it hides the less specific profiles.
func (c *Command) setAuthRec(conn *mqcore.Conn) Result {
	added, removed := authorities(c.Options["AUTHADD"], c.Options["OBJTYPE"]), c.removedAuthorities()
	return c.outcome(c.eachAuthRec(func(name string, record map[string]string) error {
		old, err := conn.Object(c.Type, name)
		if err != nil && !isAbsent(err) {
			return err
		}
		held := union(without(authorities(old.Attributes["AUTHLIST"], ""), removed), added)
		if err := c.checkRemoval(held); err != nil {
			return err
		}
		record["AUTHLIST"] = cmp.Or(strings.Join(held, ","), "NONE")
		return conn.Define(c.Type, name, record, mqcore.DefineOptions{Replace: true})
	}), "set")
}

func (c *Command) removedAuthorities() []string {
	removed := authorities(c.Options["AUTHRMV"], c.Options["OBJTYPE"])
	if slices.Contains(catalog.Items(c.Options["AUTHRMV"]), "ALL") {
		removed = union(removed, without(catalog.Authorities, []string{"CRT"}))
	}
	return removed
}

func (c *Command) deleteAuthRec(conn *mqcore.Conn) Result {
	return c.outcome(c.eachAuthRec(func(name string, _ map[string]string) error {
		if err := conn.Delete(c.Type, name, mqcore.DeleteOptions{}); !c.has("IGNSTATE") || !isAbsent(err) {
			return err
		}
		return nil
	}), "deleted")
}

// deleteAuthorities deletes the records that name one object, lest another of that name inherit them.
func deleteAuthorities(conn *mqcore.Conn, family catalog.Type, name string) error {
	recordsMu.Lock()
	defer recordsMu.Unlock()
	return deleteRecords(conn, catalog.AuthRec, map[string]string{"OBJTYPE": family, "PROFILE": name})
}
