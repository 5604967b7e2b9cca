package mqsc

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// recordsMu is held while a record is read, changed and written back, so that two SET commands do not undo each other.
var recordsMu sync.Mutex

// findRecords returns the records whose profile goes with the command's name.
func (c *Command) findRecords(conn *mqcore.Conn) ([]mqcore.Object, error) {
	records, err := conn.Objects(c.Type)
	keyword := "PROFILE"
	if c.Type == catalog.ChlAuth {
		keyword = "CHLAUTH"
	}
	named := glob(c.Name)
	return slices.DeleteFunc(records, func(o mqcore.Object) bool {
		switch profile := o.Attributes[keyword]; {
		case c.Name == "" || c.Name == profile:
			return false
		case c.query.match == "EXACT":
			return true
		case c.query.match == "ALL":
			return !glob(profile).MatchString(c.Name)
		case c.Type == catalog.AuthRec:
			return !named.MatchString(profile) && !glob(profile).MatchString(c.Name)
		default:
			return !named.MatchString(profile)
		}
	}), err
}

// glob compiles a pattern in which an asterisk stands for any text.
func glob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$")
}

// recordsHaving returns the records of type t whose attributes have the given values.
func recordsHaving(conn *mqcore.Conn, t catalog.Type, having map[string]string) ([]mqcore.Object, error) {
	records, err := conn.Objects(t)
	return slices.DeleteFunc(records, func(o mqcore.Object) bool {
		for keyword, value := range having {
			if o.Attributes[keyword] != value {
				return true
			}
		}
		return false
	}), err
}

func deleteRecords(conn *mqcore.Conn, t catalog.Type, having map[string]string) error {
	records, err := recordsHaving(conn, t, having)
	if err != nil {
		return err
	}
	for _, o := range records {
		if err := conn.Delete(t, o.Name, mqcore.DeleteOptions{}); err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}

// union returns the items of a, and then those of b that a lacks.
func union(a, b []string) []string { return slices.Concat(a, without(b, a)) }

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}
