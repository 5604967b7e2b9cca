package mqsc

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// channelTimeout bounds a command that waits for a batch to end, or for the partner.
const channelTimeout = 20 * time.Second

// Channels runs the senders and receivers. It asks for no authority, so commands do that first.
type Channels interface {
	Start(ctx context.Context, name string) error
	Stop(ctx context.Context, name string, force bool) error
	Reset(ctx context.Context, name string, next int32) error
	Resolve(ctx context.Context, name string, commit bool) error
	Ping(ctx context.Context, name string) error
	Statuses() []ChannelStatus
}

// ChannelStatus is mca.Status, which this package cannot import: what runs channels is tested with MQSC.
type ChannelStatus struct {
	Name, Type, State, ConnName, RQMName, XmitQ      string
	Trouble                                          string
	InDoubt                                          bool
	LastSeq, CurSeq                                  int32
	Msgs, Batches, BytesSent, BytesReceived, Backlog int64
	Started, LastMsg                                 time.Time
}

func isMessageChannel(d mqcore.Object) bool {
	return d.Attributes["CHLTYPE"] == "SDR" || d.Attributes["CHLTYPE"] == "RCVR"
}

// controlChannel carries out START, STOP, RESET, RESOLVE and PING CHANNEL.
func (c *Command) controlChannel(conn *mqcore.Conn) Result {
	d, err := conn.ObjectFor(mqcore.AccessChange, catalog.Channel, c.Name)
	switch kind := d.Attributes["CHLTYPE"]; {
	case err != nil:
		return failure(err)
	case kind == "SVRCONN" && c.Verb == "START":
		_, err := conn.StartChannel(c.Name)
		return c.outcome(err, "started")
	case kind == "SVRCONN" && c.Verb == "STOP":
		return c.stopClients(conn)
	case kind == "SVRCONN", kind == "RCVR" && (c.Verb == "PING" || c.Verb == "RESOLVE"):
		return failure(message.Errorf(reasonWrongChannelType, "%s does not apply to %s, which has CHLTYPE(%s); use it on a sender", c.Verb, c.Name, kind))
	case !isMessageChannel(d):
		result := idleForm.run(c, nil)
		result.warn("only SVRCONN, SDR and RCVR channels run here, so this has no effect")
		return result
	case c.channels == nil:
		return failure(message.Errorf(message.ReasonQMgrNotAvailable, "this program runs no message channels; send the command to `bridge serve`"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), channelTimeout)
	defer cancel()
	switch c.Verb {
	case "START":
		return c.outcome(c.channels.Start(ctx, c.Name), "started")
	case "STOP":
		return c.stopMessageChannel(ctx)
	case "RESET":
		next, _ := strconv.ParseInt(cmp.Or(c.Options["SEQNUM"], "1"), 10, 32) // The grammar has checked it.
		return c.outcome(c.channels.Reset(ctx, c.Name, int32(next)), "reset")
	case "RESOLVE":
		return c.outcome(c.channels.Resolve(ctx, c.Name, c.Options["ACTION"] == "COMMIT"), "resolved")
	default:
		return c.outcome(c.channels.Ping(ctx, c.Name), "answered the ping")
	}
}

func checkResolve(c *Command) error {
	if c.Options["ACTION"] == "" {
		return errors.New("say ACTION(COMMIT) if the partner has the batch in doubt, or ACTION(BACKOUT) to send it again")
	}
	return nil
}

func (c *Command) stopMessageChannel(ctx context.Context) Result {
	// Ignoring one of these would stop more than was asked.
	if cmp.Or(c.Options["CONNAME"], c.Options["QMNAME"], c.Options["CLIENTID"]) != "" || c.Options["STATUS"] == "INACTIVE" {
		return failure(message.Errorf(message.ReasonAttrValueError,
			"a sender or receiver is stopped as a whole, until START CHANNEL; leave out CONNAME, QMNAME, CLIENTID and STATUS(INACTIVE)"))
	}
	return c.outcome(c.channels.Stop(ctx, c.Name, c.forces()), "stopped")
}

// instances returns the statuses of the sender or receiver, if any, that the command names.
func (c *Command) instances() []ChannelStatus {
	if c.channels == nil || c.Type != catalog.Channel {
		return nil
	}
	return slices.DeleteFunc(c.channels.Statuses(), func(s ChannelStatus) bool { return s.Name != c.Name })
}

func isActive(s ChannelStatus) bool { return s.State != "STOPPED" }

// checkChannelIdle keeps the definition that a channel needs to go on, or to settle its batch.
func (c *Command) checkChannelIdle(conn *mqcore.Conn) error {
	for _, s := range c.instances() {
		switch _, err := conn.ObjectFor(mqcore.AccessDelete, c.Type, c.Name); {
		case err != nil:
			return err
		case isActive(s):
			return message.Errorf(reasonChannelInUse, "channel %s is %s; stop it first", c.Name, s.State)
		case s.InDoubt:
			return message.Errorf(reasonChannelInDoubt, "channel %s has a batch in doubt; start it so that it settles that, or use RESOLVE CHANNEL", c.Name)
		}
	}
	return nil
}

func (c *Command) forces() bool { return cmp.Or(c.Options["MODE"], "QUIESCE") != "QUIESCE" }

// messageChannelStatuses returns a row for each sender and receiver that the command names and conn may display.
func (c *Command) messageChannelStatuses(conn *mqcore.Conn) (found []mqcore.Object) {
	if c.channels == nil {
		return nil
	}
	for _, s := range c.channels.Statuses() {
		if _, err := conn.Object(catalog.Channel, s.Name); err != nil || !matchesGeneric(c.Name, s.Name) {
			continue
		}
		number := func(n int64) string { return strconv.FormatInt(n, 10) }
		values := mqcore.Attributes{
			"CHLTYPE": s.Type, "STATUS": s.State, "CONNAME": printable(s.ConnName), "RQMNAME": printable(s.RQMName),
			"INDOUBT": "NO", "LSTSEQNO": number(int64(s.LastSeq)), "CURSEQNO": number(int64(s.CurSeq)),
			"MSGS": number(s.Msgs), "BATCHES": number(s.Batches), "BYTSSENT": number(s.BytesSent), "BYTSRCVD": number(s.BytesReceived),
		}
		values["CHSTADA"], values["CHSTATI"] = dateAndTime(s.Started)
		values["LSTMSGDA"], values["LSTMSGTI"] = dateAndTime(s.LastMsg)
		if s.Type == "SDR" {
			values["XMITQ"], values["XQMSGSA"] = s.XmitQ, number(s.Backlog)
		}
		if s.InDoubt {
			values["INDOUBT"] = "YES"
		}
		found = append(found, mqcore.Object{Type: c.Type, Name: s.Name, Attributes: values})
	}
	return found
}

// messageStatus lists the keywords of DISPLAY CHSTATUS that only senders and receivers have, and clientStatus those of SVRCONN.
const (
	messageStatus = "BATCHES BYTSRCVD BYTSSENT CURSEQNO INDOUBT LSTMSGDA LSTMSGTI LSTSEQNO MSGS RQMNAME XMITQ XQMSGSA"
	clientStatus  = "CURSHCNV MCAUSER RAPPLTAG RPRODUCT SSLCIPH STOPREQ"
)

// keepStatusOfType removes the values that the row's type of channel does not have.
func keepStatusOfType(values map[string]string, row mqcore.Object) {
	maps.DeleteFunc(values, func(keyword, _ string) bool {
		_, has := row.Attributes[keyword]
		return !has && (hasWord(messageStatus, keyword) || isMessageChannel(row) && hasWord(clientStatus, keyword))
	})
}
