package rest

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	maxUnitsPerUser = 1000
	unitIdle        = time.Minute
)

// unit is a unit of work that spans requests.
type unit struct {
	id, user string
	// turn has room for one holder, who alone may use the fields below.
	turn     chan struct{}
	conn     *mqcore.Conn
	lastUsed time.Time
	ended    bool
	// nonPersistent is set once it has put a message that a restart would discard.
	nonPersistent bool
}

type units struct {
	now func() time.Time

	mu     sync.Mutex
	byID   map[string]*unit
	byUser map[string]int
}

func newUnits(now func() time.Time) *units {
	return &units{now: now, byID: map[string]*unit{}, byUser: map[string]int{}}
}

var errNoUnit = &failure{status: http.StatusNotFound, error: message.Errorf(message.ReasonHconnError,
	"there is no such unit of work: it has ended, or was backed out when it lay idle or the server stopped; begin another")}

// add takes over conn, unless it fails.
func (s *units) add(user string, conn *mqcore.Conn) (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byUser[user] >= maxUnitsPerUser {
		return "", refuse(http.StatusTooManyRequests,
			"user %s has %d open units of work; commit or back out some", user, maxUnitsPerUser)
	}
	u := &unit{id: rand.Text(), user: user, turn: make(chan struct{}, 1), conn: conn, lastUsed: s.now()}
	s.byID[u.id] = u
	s.byUser[user]++
	return u.id, nil
}

// acquire waits for the unit's earlier requests. The caller must release it.
func (s *units) acquire(ctx context.Context, id, user string) (*unit, error) {
	s.mu.Lock()
	u := s.byID[id]
	s.mu.Unlock()
	if u == nil || u.user != user {
		return nil, errNoUnit
	}
	select {
	case u.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if u.ended {
		<-u.turn
		return nil, errNoUnit
	}
	return u, nil
}

func (s *units) release(u *unit) {
	u.lastUsed = s.now()
	<-u.turn
}

// end backs out what the unit has not committed, and forgets it. The caller has its turn.
func (s *units) end(u *unit) {
	u.ended = true
	_ = u.conn.Close() // It can fail only to store the backout counts.
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byID, u.id)
	s.byUser[u.user]--
}

func (s *units) closeIdle() []*unit {
	return s.closeIf(func(u *unit) bool { return s.now().Sub(u.lastUsed) >= unitIdle })
}

func (s *units) closeAll() { s.closeIf(func(*unit) bool { return true }) }

// closeIf ends the chosen units among those that no request is using.
func (s *units) closeIf(chosen func(*unit) bool) (closed []*unit) {
	s.mu.Lock()
	for _, u := range s.byID {
		select {
		case u.turn <- struct{}{}:
			if chosen(u) {
				closed = append(closed, u)
			} else {
				<-u.turn
			}
		default:
		}
	}
	s.mu.Unlock()
	for _, u := range closed {
		s.end(u)
		<-u.turn
	}
	return closed
}

// inUnit runs work with the turn of one of the caller's units.
func (c *call) inUnit(id string, work func(*unit) error) error {
	u, err := c.h.units.acquire(c.ctx(), id, c.user)
	if err != nil {
		return err
	}
	defer c.h.units.release(u)
	return work(u)
}

func beginUnit(c *call) error {
	conn, err := c.connect()
	if err != nil {
		return err
	}
	id, err := c.h.units.add(c.user, conn)
	if err != nil {
		_ = conn.Close() // It has done nothing.
		return err
	}
	return c.sendJSON(http.StatusCreated, apiclient.Unit{ID: id, IdleSeconds: unitIdle.Seconds()})
}

func touchUnit(c *call) error {
	return c.inUnit(c.r.PathValue("unit"), func(*unit) error { return c.sendNothing() })
}

func backOutUnit(c *call) error {
	return c.inUnit(c.r.PathValue("unit"), func(u *unit) error {
		c.h.units.end(u)
		return c.sendNothing()
	})
}

func commitUnit(c *call) error {
	id := c.r.PathValue("unit")
	key, err := c.reserveKey([]byte("commit"), []byte(id))
	if err != nil {
		return err
	}
	defer key.release()
	if key.earlier != nil {
		return c.sendNothing()
	}
	return c.inUnit(id, func(u *unit) error {
		defer c.h.units.end(u)
		if err := key.commit(u.conn, receipt{nonPersistent: u.nonPersistent}); err != nil {
			return err
		}
		return c.sendNothing()
	})
}
