package apiclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// findTime is how long an instance has to say whether it leads. A frozen one never does.
const findTime = 5 * time.Second

// send returns a successful response, whose body the caller closes, or an *Error.
// It goes to a second address only with a request that the first provably never acted on.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	if len(c.servers) == 1 {
		return c.sendTo(ctx, c.servers[0], r)
	}
	for again := true; ; again = false {
		to := c.leader.Load()
		if to == nil {
			var err error
			if to, _, err = c.findLeader(ctx); err != nil {
				return nil, err
			}
		}
		resp, err := c.sendTo(ctx, to, r)
		e, failed := errors.AsType[*Error](err)
		if !failed || e.Status != 0 && e.Status < http.StatusInternalServerError {
			return resp, err
		}
		c.leader.CompareAndSwap(to, nil)
		if untouched := e.Outcome == OutcomeFailed && (e.Status == 0 || e.Standby); !untouched || !again {
			return nil, err
		}
	}
}

// findLeader asks every address for its status at once. If none leads, it
// returns a standby's status, if there is one, with the error.
func (c *Client) findLeader(ctx context.Context) (leader *server, status *Status, err error) {
	type answer struct {
		from   *server
		status *Status
		err    error
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithTimeout(ctx, findTime)
	defer cancel()
	answers := make(chan answer, len(c.servers))
	for _, s := range c.servers {
		asking.Go(func() {
			status, err := c.statusOf(ctx, s)
			answers <- answer{s, status, err}
		})
	}
	var causes []string
	for range c.servers {
		switch a := <-answers; {
		case a.err != nil:
			causes = append(causes, a.err.Error())
		case a.status.Replication.Role == RoleLeader:
			c.leader.Store(a.from)
			c.latest.Store(a.from)
			return a.from, a.status, nil
		default:
			status, causes = a.status, append(causes, a.from.base+": "+a.status.Problem)
		}
	}
	return nil, status, &Error{Outcome: OutcomeFailed, Message: "nothing was done, as no address of BRIDGE_URL is the leader's:\n  " + strings.Join(causes, "\n  ")}
}

// statusOf refuses a server that shares no journal with the others, since a
// request that is repeated under its key would take effect there a second time.
func (c *Client) statusOf(ctx context.Context, s *server) (*Status, error) {
	resp, err := c.sendTo(ctx, s, statusRequest) //nolint:bodyclose // decode closes it.
	if e, refused := errors.AsType[*Error](err); refused && e.Status != 0 {
		return nil, fmt.Errorf("%s: %w", s.base, err)
	} else if err != nil {
		return nil, err
	}
	var status Status
	if err := decode(resp, &status); err != nil {
		return nil, err
	}
	if status.Replication == nil {
		return nil, fmt.Errorf("%s is not replicated; to call it, list no other address", s.base)
	}
	c.qmgr.CompareAndSwap(nil, &status.QMgr)
	if qmgr := *c.qmgr.Load(); qmgr != status.QMgr {
		return nil, fmt.Errorf("%s is queue manager %s, and another address is %s; list the instances of one", s.base, status.QMgr, qmgr)
	}
	return &status, nil
}
