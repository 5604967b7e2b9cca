package mqsc

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net/netip"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (c *Command) stopConn(conn *mqcore.Conn) Result {
	id := conn.ID() // All ids have the same first 16 bytes.
	if given := c.Options["EXTCONN"]; given != "" && !strings.EqualFold(given, hex.EncodeToString(id[:16])) {
		return failure(message.Errorf(message.ReasonHconnError, "no connection has that EXTCONN; leave it out"))
	}
	_, _ = hex.Decode(id[16:], []byte(c.Name)) // bindConnID has checked it.
	return c.outcome(conn.StopConnection(id), "stopped")
}

func checkStopChannel(c *Command) error {
	if host := c.Options["CONNAME"]; host != "" {
		if _, err := netip.ParseAddr(host); err != nil {
			return errors.New("CONNAME takes an IP address, as DISPLAY CHSTATUS shows it")
		}
		if c.Options["STATUS"] == "STOPPED" {
			return errors.New("CONNAME ends one machine's connections, so it does not go with STATUS(STOPPED); to keep them out, use SET CHLAUTH")
		}
	}
	return nil
}

func (c *Command) stopClients(conn *mqcore.Conn) Result {
	// These pick out instances of other types of channel. Ignoring one would stop more than was asked.
	if cmp.Or(c.Options["QMNAME"], c.Options["CLIENTID"]) != "" {
		return failure(message.Errorf(message.ReasonAttrValueError, "a SVRCONN channel's clients have no QMNAME or CLIENTID; use CONNAME"))
	}
	options := mqcore.StopChannelOptions{Force: c.forces(), Inactive: c.Options["STATUS"] == "INACTIVE"}
	if host, err := netip.ParseAddr(c.Options["CONNAME"]); err == nil {
		options.Host = host.Unmap().String()
	}
	changed, err := conn.StopChannel(c.Name, options)
	if err == nil && !changed && !c.has("IGNSTATE") {
		err = message.Errorf(reasonChannelNotActive, "channel %s has nothing to stop; add IGNSTATE(YES) if that is no error", c.Name)
	}
	return c.outcome(err, "stopped")
}

// refreshSecurity has nothing to do, as rules, users and certificates are never served from a stale cache.
func (c *Command) refreshSecurity(*mqcore.Conn) Result { return c.outcome(nil, "is up to date") }
