package rest

import (
	"math"
	"net/http"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
)

func moveMessages(c *call) error {
	selected, err := c.selection()
	if err != nil {
		return err
	}
	o := mqcore.MoveOptions{MsgID: selected.MsgID, CorrelID: selected.CorrelID, GroupID: selected.GroupID}
	if o.Count, err = c.intParam("count", 0, 1, math.MaxInt); err != nil {
		return err
	}
	if !c.query.Has("to") {
		return badRequest("parameter to is missing; name the queue to move the messages to")
	}
	key, err := c.reserveKey([]byte("move"), []byte(c.queue()), []byte(c.query.Encode()))
	if err != nil {
		return err
	}
	defer key.release()
	if earlier := key.earlier; earlier != nil {
		// The receipt does not say why the move ended, so there may be more.
		more := earlier.count > 0 && earlier.count != o.Count
		return c.sendJSON(http.StatusOK, apiclient.MoveResult{Moved: earlier.count, More: more})
	}

	from, err := open(c.conn, c.queue(), mqcore.OpenOptions{Input: true, Selector: c.query.Get("selector"), Admit: c.admit})
	if err != nil {
		return err
	}
	to, err := open(c.conn, c.query.Get("to"), mqcore.OpenOptions{Output: true})
	if err != nil {
		return err
	}
	moved, more, err := from.MoveTo(c.ctx(), to, o)
	if err != nil {
		return err
	}
	if err := key.commit(c.conn, receipt{count: moved}); err != nil {
		return err
	}
	if moved > 0 {
		c.h.log.Info("moved messages", "user", c.user, "from", c.queue(), "to", c.query.Get("to"), "moved", moved)
	}
	return c.sendJSON(http.StatusOK, apiclient.MoveResult{Moved: moved, More: more})
}
