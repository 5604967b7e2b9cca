package rest

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Channels are the senders and receivers.
type Channels interface {
	mqsc.Channels
	// InactiveSenders have never been started. MQSC leaves them out, and the status shows them.
	InactiveSenders() []mqsc.ChannelStatus
}

func (c *call) mqsc() mqsc.Session {
	return mqsc.Session{Conn: c.conn, Channels: c.h.channels, MQAddr: c.h.mqAddr}
}

func runMQSC(c *call) error {
	text, err := c.readBody(smallBodyBytes)
	if err != nil {
		return err
	}
	r := c.mqsc().Run(string(text))
	return c.sendJSON(http.StatusOK,
		apiclient.MQSCResult{Completion: r.Completion, Reason: int32(r.Reason), Syntax: r.Syntax, Text: r.Text})
}

func showStatus(c *call) error {
	queues, err := c.conn.QueueStatuses()
	if err != nil {
		return err
	}
	status := apiclient.Status{
		QMgr: c.h.manager.Name(), Version: c.h.version, Ready: true,
		Queues: []apiclient.QueueStatus{}, Sinks: []apiclient.SinkStatus{},
		Storage: apiclient.Storage(c.h.manager.Storage()), Dropped: c.h.manager.Dropped(),
	}
	if err := c.h.manager.Ready(); err != nil {
		status.Ready, status.Problem = false, err.Error()
	}
	if c.h.replication != nil {
		status.Replication = c.h.replication()
	}
	if r := status.Replication; r != nil && !r.Connected {
		status.Ready, status.Problem = false, ErrCutOff.Error()
	}
	visible := map[string]bool{}
	for _, q := range queues {
		visible[q.Name] = true
	}
	for _, q := range queues {
		status.Queues = append(status.Queues, queueStatus(q, visible))
	}
	if c.h.sinks != nil {
		for _, s := range c.h.sinks.Statuses() {
			if s.From == "" && visible[s.Queue] || c.h.users.Administers(c.user) {
				status.Sinks = append(status.Sinks, sinkStatus(s))
			}
		}
	}
	status.Channels = c.channelStatuses()
	if err := addLostCopies(&status, c.conn); err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, status)
}

// channelStatuses reports on the senders and receivers that the caller may display.
func (c *call) channelStatuses() (statuses []apiclient.ChannelStatus) {
	if c.h.channels == nil {
		return nil
	}
	for _, s := range slices.Concat(c.h.channels.Statuses(), c.h.channels.InactiveSenders()) {
		if _, err := c.conn.Object(catalog.Channel, s.Name); err == nil {
			statuses = append(statuses, apiclient.ChannelStatus{
				Name: s.Name, Type: s.Type, State: strings.ToLower(s.State), Problem: s.Trouble,
				ConnName: s.ConnName, RemoteQMgr: s.RQMName, XmitQueue: s.XmitQ, Backlog: s.Backlog, InDoubt: s.InDoubt,
				LastSequence: s.LastSeq, Messages: s.Msgs, Batches: s.Batches, LastMessage: s.LastMsg,
			})
		}
	}
	return statuses
}

func queueStatus(q mqcore.QueueStatus, visible map[string]bool) apiclient.QueueStatus {
	status := apiclient.QueueStatus{
		Name: q.Name, Depth: q.Depth, MaxDepth: q.MaxDepth, Uncommitted: q.Uncommitted,
		InputHandles: q.InputHandles, OutputHandles: q.OutputHandles, StreamQueue: q.StreamQueue, StreamQoS: q.StreamQoS,
		Puts: q.Puts, Gets: q.Gets, Expired: q.Expired, Copies: q.Copies,
		LastPut: q.LastPut, LastGet: q.LastGet, OldestPut: q.OldestPut, Sinks: q.Claims,
		Type: "local", StreamRoute: streamRoute(q.StreamRoute, visible),
	}
	if q.Usage == "XMITQ" {
		status.Type = "transmission"
	}
	return status
}

func streamRoute(r *mqcore.StreamRoute, visible map[string]bool) *apiclient.StreamRoute {
	if r == nil {
		return nil
	}
	route := &apiclient.StreamRoute{
		Type: "alias", Topic: r.Topic, RemoteQueue: r.RemoteQueue, RemoteQMgr: r.RemoteQMgr, Problem: r.Problem,
		Queues: slices.DeleteFunc(r.Queues, func(name string) bool { return !visible[name] }),
	}
	switch {
	case r.Problem != "":
		route.Type = "broken"
	case r.Topic != "":
		route.Type = "topic"
	case r.RemoteQMgr != "":
		route.Type = "remote"
	}
	return route
}

func sinkStatus(s drain.Status) apiclient.SinkStatus {
	return apiclient.SinkStatus{
		Name: s.Name, Kind: s.Kind, Queue: s.Queue, From: s.From, State: string(s.State), Since: s.Since,
		Problem: s.Trouble, NextStep: s.NextStep, Backlog: s.Backlog, OldestPut: s.Oldest,
		Delivered: s.Delivered, DeadLettered: s.DeadLettered, Skipped: s.Skipped, Filtered: s.Filtered, Overflowed: s.Overflowed,
		Expired: s.Expired, NonPersistent: s.NonPersistent, LostAtStop: s.LostAtStop,
	}
}

func requeue(c *call) (err error) {
	if !c.h.users.Administers(c.user) {
		return message.Errorf(message.ReasonNotAuthorized, "user %q may not move dead letters; use an administrator's account", c.user)
	}
	o := drain.RequeueOptions{To: c.query.Get("to")}
	if o.Count, err = c.intParam("count", 0, 1, math.MaxInt); err != nil {
		return err
	}
	if o.MsgID, err = c.idParam("msgId"); err != nil {
		return err
	}
	done, err := drain.Requeue(c.ctx(), c.h.manager, c.queue(), o)
	if err != nil {
		return err
	}
	if len(done.Moved) > 0 {
		c.h.log.Info("requeued dead letters", "user", c.user, "queue", c.queue(), "moved", done.Moved)
	}
	return c.sendJSON(http.StatusOK, apiclient.RequeueResult(done))
}

func skip(c *call) error {
	return sinkCommand(func(s *drain.Set, ctx context.Context, name string) (string, error) {
		return s.Skip(ctx, name, c.query.Get("message"), c.query.Get("to"))
	})(c)
}

func showNext(c *call) error {
	return c.operateSink(func(name string) (any, error) {
		next, err := c.h.sinks.Next(c.ctx(), name)
		return apiclient.NextMessage{Message: next.Name, MsgID: next.MsgID.String()}, err
	})
}

func sinkCommand(command func(*drain.Set, context.Context, string) (string, error)) func(*call) error {
	return func(c *call) error {
		return c.operateSink(func(name string) (any, error) {
			notice, err := command(c.h.sinks, c.ctx(), name)
			return apiclient.SinkResult{Message: notice}, err
		})
	}
}

func (c *call) operateSink(operate func(name string) (result any, err error)) error {
	if !c.h.users.Administers(c.user) {
		return message.Errorf(message.ReasonNotAuthorized, "user %q may not operate sinks; use an administrator's account", c.user)
	}
	if c.h.sinks == nil {
		return refuse(http.StatusNotFound, "this server runs no sinks")
	}
	result, err := operate(c.r.PathValue("sink"))
	switch {
	case errors.Is(err, drain.ErrUnknownSink):
		return refuse(http.StatusNotFound, "%w", err)
	case errors.Is(err, drain.ErrWrongState):
		return refuse(http.StatusConflict, "%w", err)
	case err != nil:
		return err
	}
	return c.sendJSON(http.StatusOK, result)
}
