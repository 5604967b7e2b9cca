package mqsc

import (
	"fmt"
	"regexp"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// An insert, such as +QMNAME+, is replaced only in the names of objects, where a plus could not otherwise stand. Text
// keeps it as written, so that every value that can be stored can also be dumped and loaded.
var insertPattern = regexp.MustCompile(`\+[A-Za-z_]+\+`)

// standIn is the queue manager's name for a command that is only being checked.
const standIn = "Q"

func (c *Command) expand(name string) string {
	return insertPattern.ReplaceAllStringFunc(name, func(insert string) string {
		switch word := strings.ToUpper(strings.Trim(insert, "+")); {
		case word == "QMNAME":
			c.namesQMgr = true
			return c.qmgr
		case word == "AUTOCL" && c.Type == catalog.Channel:
			c.Warnings = append(c.Warnings, fmt.Sprintf("there is no uniform cluster here, so %s in the name became %s", insert, word))
			return word
		}
		return insert
	})
}

// on returns the command as it reads on conn's queue manager.
func (c *Command) on(conn *mqcore.Conn) (*Command, error) {
	if !c.namesQMgr {
		return c, nil
	}
	self, err := conn.Object(catalog.QMgr, "")
	if err != nil {
		return nil, err
	}
	bound, err := bind(c.terms, self.Name)
	if err == nil {
		bound.namesQMgr = false
	}
	return bound, err
}
