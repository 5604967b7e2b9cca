package svrconn

import (
	"context"
	"errors"
	"time"

	"mqbridge/mqcore/message"
)

// quiesceGrace is how long a conversation of a stopped channel has to end its unit of work.
const quiesceGrace = 5 * time.Second

// quiesce ends the socket for STOP CHANNEL MODE(QUIESCE). A call in progress is answered.
// A conversation ends once it has no unit of work, or asks for new work, and the socket
// closes with the last of them. The client sees a broken connection, which it knows to retry.
func (s *socket) quiesce() {
	s.quiesceOnce.Do(func() {
		close(s.quiescing)
		s.talking.Go(s.limitQuiescing)
	})
}

func (s *socket) isQuiescing() bool {
	select {
	case <-s.quiescing:
		return true
	default:
		return false
	}
}

// limitQuiescing closes the socket if its conversations have not ended within the grace.
func (s *socket) limitQuiescing() {
	grace, cancel := context.WithTimeout(s.ctx, quiesceGrace)
	defer cancel()
	<-grace.Done()
	s.end(errStopped)
}

// hasQuiesced reports whether a conversation of a stopped channel has nothing left to finish.
func (c *conversation) hasQuiesced() bool {
	return c.isQuiescing() && (c.conn == nil || c.refusedAsQuiescing || !c.conn.InUnitOfWork())
}

// withholds reports whether an error is the refusal of new work on a stopped channel. The
// client is not told of that: applications retry after a broken connection, and give up at reason 2202.
func (c *conversation) withholds(err error) bool {
	if !errors.Is(err, message.ReasonConnectionQuiescing) {
		return false
	}
	c.refusedAsQuiescing = true
	c.quiesce()
	return true
}
