package mqsc

import (
	"maps"
	"net"
	"slices"
	"strconv"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// The MQ port is opened by the server's settings, not by a LISTENER. So a command that would close or narrow it fails.

// defaultPort is what PORT(0) means. Scripts also give it for a server that is reached through a mapped port.
const defaultPort = "1414"

var stopListenerForm = form{run: func(c *Command, conn *mqcore.Conn) Result {
	if err := checkStop(conn, c.Name, c.mqAddr); err != nil {
		return failure(err)
	}
	return idleForm.run(c, conn)
}}

// checkStop fails unless stopping a listener would keep nobody out. On z/OS listeners have no names.
func checkStop(conn *mqcore.Conn, name string, addr *net.TCPAddr) error {
	if addr == nil {
		return nil
	}
	if name != "" {
		listener, err := conn.Object(catalog.Listener, name)
		if err != nil || !serves(conn, listener, addr) {
			return err
		}
	}
	return message.Errorf(message.ReasonFunctionNotSupported, "STOP LISTENER cannot close the MQ port, %s; "+
		"to keep clients out, use STOP CHANNEL, or restart with BRIDGE_MQ_ADDR=off", addr)
}

// serves reports whether a listener stands for the MQ port: it has that port, or the default one while no other has.
func serves(conn *mqcore.Conn, listener mqcore.Object, addr *net.TCPAddr) bool {
	hasPort := func(o mqcore.Object) bool { return o.Attributes["PORT"] == strconv.Itoa(addr.Port) }
	switch port := listener.Attributes["PORT"]; {
	case hasPort(listener):
		return true
	case port == "0" && listener.Name == catalog.DefaultObject(catalog.Listener, nil), port != "0" && port != defaultPort:
		return false
	}
	all, _ := conn.Objects(catalog.Listener) // With none, it is taken to serve.
	return !slices.ContainsFunc(all, hasPort)
}

// checkAddress fails if a listener that stands for the MQ port has an IPADDR narrower than that port's.
func checkAddress(conn *mqcore.Conn, listener mqcore.Object, addr *net.TCPAddr) error {
	text := listener.Attributes["IPADDR"]
	ip := net.ParseIP(text)
	if addr == nil || addr.IP.IsLoopback() || text == "" || text == "*" || ip.IsUnspecified() || ip != nil && ip.Equal(addr.IP) {
		return nil
	}
	if !serves(conn, listener, addr) {
		return nil
	}
	return message.Errorf(message.ReasonFunctionNotSupported, "listener %s: IPADDR(%s) cannot narrow the MQ port, %s; "+
		"give that address in BRIDGE_MQ_ADDR, or set IPADDR(' ')", listener.Name, text, addr)
}

// checkListener is checkAddress for the listener, if any, that a DEFINE or ALTER would leave.
func (c *Command) checkListener(conn *mqcore.Conn) error {
	if c.Type != catalog.Listener || !c.form.sets {
		return nil
	}
	from := c.Name
	if c.Verb == "DEFINE" {
		from = c.Options["LIKE"]
	}
	if from == "" {
		from = catalog.DefaultObject(c.Type, nil)
	}
	base, _ := conn.Object(c.Type, from) // If it is needed and missing, the command says so.
	attributes := catalog.Defaults(c.Type)
	maps.Copy(attributes, base.Attributes)
	maps.Copy(attributes, c.Attributes)
	return checkAddress(conn, mqcore.Object{Name: c.Name, Attributes: attributes}, c.mqAddr)
}

// CheckListeners fails if start-up scripts that have run leave the listener of the MQ port stopped, or narrowed.
// Scripts often stop a listener, change it and start it again, so only the outcome counts. addr is nil without that port.
func CheckListeners(conn *mqcore.Conn, scripts []Script, addr *net.TCPAddr) error {
	if addr == nil || !Contain(scripts, "LISTENER") && !Contain(scripts, "LSTR") {
		return nil
	}
	stopped, narrowed := map[string]Problem{}, map[string]Problem{}
	for _, script := range scripts {
		for _, s := range script.Statements {
			c, err := s.Parse()
			if err == nil && c.Type == catalog.Listener {
				c, err = c.on(conn)
			}
			here := Problem{File: script.Name, Line: s.Line, Fatal: true}
			switch {
			case err != nil || c.Type != catalog.Listener:
			case c.Verb == "STOP":
				stopped[c.Name] = here
			case c.Verb == "START" || c.Verb == "DELETE":
				delete(stopped, c.Name)
			case c.form.sets:
				narrowed[c.Name] = here
			}
		}
	}
	for name, problem := range stopped {
		if err := checkStop(conn, name, addr); err != nil && !isAbsent(err) {
			problem.Text = textOf(err)
			return problem
		}
	}
	for name, problem := range narrowed {
		listener, _ := conn.Object(catalog.Listener, name) // One that has been deleted has no address.
		if err := checkAddress(conn, listener, addr); err != nil {
			problem.Text = textOf(err)
			return problem
		}
	}
	return nil
}
