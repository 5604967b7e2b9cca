package apiclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// patience is how long a client with several addresses waits for each thing.
type patience struct {
	// answer is for an instance to say whether it leads. A frozen one never does.
	answer time.Duration
	// others is for the rest, once one has said that it leads.
	others time.Duration
	// takeOver is for a standby to become the leader.
	takeOver time.Duration
	// call is how long a call goes unanswered before the client looks for a newer leader.
	call time.Duration
}

var defaultPatience = patience{answer: 5 * time.Second, others: 500 * time.Millisecond, takeOver: 10 * time.Second, call: 3 * time.Second}

var (
	errMixed      = errors.New("list the instances of one, and give them all the same BRIDGE_QMGR")
	errSuperseded = errors.New("it has not answered, and another instance has taken over")
)

// send returns a successful response, whose body the caller closes, or an *Error.
// It goes to a second address only with a request that the first provably never acted on.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	if len(c.servers) == 1 {
		return c.sendTo(ctx, c.servers[0], r)
	}
	deadline := time.Now().Add(c.patience.takeOver)
	for {
		to, err := c.awaitLeader(ctx, deadline)
		if err != nil {
			return nil, err
		}
		resp, err := c.sendWhileItLeads(ctx, to, r)
		e, failed := errors.AsType[*Error](err)
		if !failed || e.Status != 0 && e.Status < http.StatusInternalServerError {
			return resp, err
		}
		c.leader.CompareAndSwap(to, nil)
		// A new leader refuses as a standby until it has recovered, and an old one as stopping.
		untouched := e.Outcome == OutcomeFailed && (e.Status == 0 || e.Standby || e.Status == http.StatusServiceUnavailable && r.key != "")
		if !untouched || time.Now().After(deadline) || !pause(ctx, retryPause) {
			return nil, err
		}
	}
}

// awaitLeader waits only while some instance could take over: one that is connected to NATS.
func (c *Client) awaitLeader(ctx context.Context, deadline time.Time) (*server, error) {
	if known := c.leader.Load(); known != nil {
		return known, nil
	}
	for {
		leader, status, err := c.findLeader(ctx)
		if err == nil || status == nil || !status.Replication.Connected || time.Now().After(deadline) || !pause(ctx, retryPause) {
			return leader, err
		}
	}
}

// sendWhileItLeads gives up on an answer once there is a newer leader. A machine that
// is frozen or gone closes no connection, so the call could otherwise wait for minutes.
func (c *Client) sendWhileItLeads(ctx context.Context, to *server, r request) (*http.Response, error) {
	ctx, end := context.WithCancelCause(ctx)
	unanswered, answered := context.WithCancel(ctx)
	epoch := to.epoch.Load()
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause(unanswered, c.patience.call) {
			if leader, status, _ := c.findLeader(unanswered); leader != nil && leader != to && status.Replication.Epoch > epoch {
				end(errSuperseded)
			}
		}
	})
	resp, err := c.sendTo(ctx, to, r)
	answered()
	watching.Wait()
	if err != nil {
		end(nil)
		return nil, err
	}
	resp.Body = bodyInContext{resp.Body, end}
	return resp, nil
}

type bodyInContext struct {
	io.ReadCloser
	end context.CancelCauseFunc
}

func (b bodyInContext) Close() error {
	defer b.end(nil)
	return b.ReadCloser.Close()
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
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
	ctx, cancel := context.WithTimeout(ctx, c.patience.answer)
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
		case errors.Is(a.err, errMixed):
			cancel()
			return nil, nil, &Error{Outcome: OutcomeFailed, Message: "nothing was done: " + a.err.Error()}
		case a.err != nil:
			causes = append(causes, a.err.Error())
		case a.status.Replication.Role != RoleLeader:
			causes = append(causes, a.from.base+": "+a.status.Problem)
			if leader == nil && (status == nil || a.status.Replication.Connected) {
				status = a.status
			}
		case leader == nil || a.status.Replication.Epoch > status.Replication.Epoch: // One may not know that it is deposed.
			leader, status = a.from, a.status
			defer time.AfterFunc(c.patience.others, cancel).Stop()
		}
	}
	if leader == nil {
		return nil, status, &Error{Outcome: OutcomeFailed, Message: "nothing was done, as no address of BRIDGE_URL is the leader's:\n  " + strings.Join(causes, "\n  ")}
	}
	leader.epoch.Store(status.Replication.Epoch)
	c.leader.Store(leader)
	c.latest.Store(leader)
	return leader, status, nil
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
		return nil, fmt.Errorf("%s is queue manager %s, and another address of BRIDGE_URL is %s; %w", s.base, status.QMgr, qmgr, errMixed)
	}
	return &status, nil
}
