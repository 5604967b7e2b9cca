package mqsc

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore"
)

// bindConnID reads the part of a connection's id that follows its EXTCONN.
func (c *Command) bindConnID(t term) *SyntaxError {
	c.Name = strings.ToUpper(c.Name)
	if id, err := hex.DecodeString(c.Name); (err != nil || len(id) != 8) && (c.Name != "*" || c.Verb != "DISPLAY") {
		return t.errorf("expected the 16 hexadecimal digits of a connection, as DISPLAY CONN(*) shows them")
	}
	return nil
}

// connections returns a row for each connection that the command names, or for each of their handles.
func (c *Command) connections(conn *mqcore.Conn) ([]mqcore.Object, error) {
	statuses, err := conn.Connections()
	var found []mqcore.Object
	for _, s := range statuses {
		name := fmt.Sprintf("%X", s.ID[16:])
		if !matchesGeneric(c.Name, name) {
			continue
		}
		values := mqcore.Attributes{
			"TYPE": "CONN", "EXTCONN": fmt.Sprintf("%X", s.ID[:16]), "APPLTAG": printable(s.Application), "USERID": printable(s.User),
			"CHANNEL": s.Channel, "CONNAME": hostOf(s.Address), "APPLTYPE": "USER", "UOWSTATE": "NONE",
		}
		if s.User == "" && s.Channel == "" {
			values["APPLTYPE"] = "SYSTEM"
		}
		if s.Uncommitted > 0 {
			values["UOWSTATE"] = "ACTIVE"
		}
		if c.query.rows != "HANDLE" {
			found = append(found, mqcore.Object{Type: c.Type, Name: name, Attributes: values})
		}
		if c.query.rows == "" || c.query.rows == "CONN" {
			continue
		}
		for _, handle := range s.Handles {
			values := maps.Clone(values)
			values["TYPE"], values["OBJNAME"], values["OPENOPTS"] = "HANDLE", handle.Name, openOptions(handle)
			found = append(found, mqcore.Object{Type: c.Type, Name: name, Attributes: values})
		}
	}
	return found, err
}

func openOptions(h mqcore.HandleStatus) string {
	var words []string
	for word, set := range map[string]bool{
		"MQOO_INPUT_SHARED": h.Input && !h.Exclusive, "MQOO_INPUT_EXCLUSIVE": h.Exclusive, "MQOO_OUTPUT": h.Output, "MQOO_BROWSE": h.Browse,
	} {
		if set {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, ",")
}

// channelStatuses returns a row for each instance of the channels that the command names, and for each stopped one.
func (c *Command) channelStatuses(conn *mqcore.Conn) ([]mqcore.Object, error) {
	statuses, err := conn.ChannelStatuses()
	found := c.messageChannelStatuses(conn)
	for _, s := range statuses {
		if !matchesGeneric(c.Name, s.Name) || c.query.rows == "SAVED" {
			continue
		}
		if len(s.Instances) == 0 {
			values := mqcore.Attributes{"STATUS": "STOPPED", "CURSHCNV": "0"}
			found = append(found, mqcore.Object{Type: c.Type, Name: s.Name, Attributes: values})
		}
		for _, i := range s.Instances {
			values := mqcore.Attributes{
				"STATUS": "RUNNING", "CONNAME": hostOf(i.Address), "CURSHCNV": strconv.Itoa(i.Conversations), "SSLCIPH": i.Cipher,
				"MCAUSER": printable(i.User), "RAPPLTAG": printable(i.Application), "RPRODUCT": printable(i.Product),
			}
			values["CHSTADA"], values["CHSTATI"] = dateAndTime(i.Started)
			if i.Stopping {
				values["STATUS"], values["STOPREQ"] = "STOPPING", "YES"
			}
			found = append(found, mqcore.Object{Type: c.Type, Name: s.Name, Attributes: values})
		}
	}
	slices.SortStableFunc(found, func(a, b mqcore.Object) int { return strings.Compare(a.Name, b.Name) })
	return found, err
}

func hostOf(address string) string {
	if socket, err := netip.ParseAddrPort(address); err == nil {
		return socket.Addr().Unmap().String()
	}
	return address
}

// printable keeps what a client says of itself from adding lines or escape sequences to a display.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}
