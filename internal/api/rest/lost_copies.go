package rest

import (
	"math"
	"net/http"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func lostCopies(l mqcore.LostCopies) apiclient.LostCopies {
	return apiclient.LostCopies{
		Queue: l.Source, Reason: int32(l.Reason), ReasonName: l.Reason.Name(), Count: l.Total - l.Acknowledged, Total: l.Total,
	}
}

// unacknowledged returns the lost copies that still need an operator.
func unacknowledged(conn *mqcore.Conn) (counts []apiclient.LostCopies, err error) {
	all, err := conn.LostCopies()
	for _, l := range all {
		if l.Total > l.Acknowledged {
			counts = append(counts, lostCopies(l))
		}
	}
	return counts, err
}

// addLostCopies lists the unacknowledged counts in a status, and again under their queues.
func addLostCopies(status *apiclient.Status, conn *mqcore.Conn) (err error) {
	status.LostCopies, err = unacknowledged(conn)
	bySource := map[string][]apiclient.LostCopies{}
	for _, l := range status.LostCopies {
		bySource[l.Queue] = append(bySource[l.Queue], l)
	}
	for i, q := range status.Queues {
		status.Queues[i].LostCopies = bySource[q.Name]
	}
	return err
}

func acknowledgeLostCopies(c *call) error {
	if !c.h.users.Administers(c.user) {
		return message.Errorf(message.ReasonNotAuthorized, "user %q may not acknowledge lost copies; use an administrator's account", c.user)
	}
	if !c.query.Has("reason") || !c.query.Has("total") {
		return badRequest("give the reason and the total that the status shows, so that later losses stay unacknowledged")
	}
	reason, err := c.intParam("reason", 0, 1, math.MaxInt32)
	if err != nil {
		return err
	}
	total, err := c.intParam("total", 0, 1, math.MaxInt)
	if err != nil {
		return err
	}
	lost, err := c.conn.AcknowledgeLostCopies(c.queue(), message.Reason(reason), uint64(total))
	if err != nil {
		return err
	}
	c.h.log.Info("acknowledged lost copies", "user", c.user, "queue", lost.Source, "reason", reason, "total", total)
	return c.sendJSON(http.StatusOK, lostCopies(lost))
}
