package rest

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	// A get holds its messages in memory until they are sent, so it stops at getBytes.
	getBytes = 4 << 20
	// browseBytes is how much a browse gathers for one write.
	browseBytes = 64 << 10
)

func (c *call) selection() (o mqcore.GetOptions, err error) {
	if o.MsgID, err = c.idParam("msgId"); err != nil {
		return o, err
	}
	if o.CorrelID, err = c.idParam("correlId"); err != nil {
		return o, err
	}
	if o.GroupID, err = c.idParam("groupId"); err != nil {
		return o, err
	}
	if text := c.query.Get("wait"); text != "" {
		if o.Wait, err = time.ParseDuration(text); err != nil || o.Wait < 0 || o.Wait > apiclient.MaxWait {
			return o, badRequest("wait is %.40q; use a time with its unit, such as 500ms or 30s, up to %v", text, apiclient.MaxWait)
		}
	}
	return o, nil
}

func noMessage(err error) bool { return errors.Is(err, message.ReasonNoMsgAvailable) }

func getMessage(c *call) error {
	return c.get(1, func(records []*message.Record, send sender) error {
		if len(records) == 0 {
			return c.sendNothing()
		}
		return c.sendRaw(records[0], send)
	})
}

func getRecords(c *call) error {
	count, err := c.intParam("count", 1, 1, apiclient.MaxBatch)
	if err != nil {
		return err
	}
	return c.get(count, func(records []*message.Record, send sender) error {
		var body []byte
		for _, r := range records {
			body = append(r.AppendJSON(body), '\n')
		}
		return send(http.StatusOK, apiclient.ContentTypeRecords, body)
	})
}

func (c *call) get(count int, respond func([]*message.Record, sender) error) error {
	o, err := c.selection()
	if err != nil {
		return err
	}
	if c.query.Has("unit") {
		return c.inUnit(c.query.Get("unit"), func(u *unit) error {
			records, err := c.take(u.conn, o, count)
			if err == nil {
				err = u.conn.RecordDeliveries()
			}
			if err != nil {
				return err
			}
			if err = respond(records, c.send); err != nil {
				c.h.units.end(u) // A commit would remove messages that nobody has seen.
			}
			return err
		})
	}
	records, err := c.take(c.conn, o, count)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return respond(nil, c.send)
	}
	return respond(records, c.handOver)
}

// take gets up to count messages under syncpoint, and waits only for the first.
// Whatever stops it after the first is left for the next request to meet.
func (c *call) take(conn *mqcore.Conn, o mqcore.GetOptions, count int) ([]*message.Record, error) {
	q, err := open(conn, c.queue(), mqcore.OpenOptions{Input: true, Admit: c.admit})
	if err != nil {
		return nil, err
	}
	defer q.Close()
	o.Syncpoint, o.Batch = true, true
	var records []*message.Record
	for size := 0; len(records) < count && size < getBytes; o.Wait = 0 {
		r, err := q.Get(c.ctx(), o)
		if err != nil {
			if len(records) == 0 && !noMessage(err) {
				return nil, err
			}
			break
		}
		records, size = append(records, r), size+r.Length()
	}
	return records, nil
}

func browseMessage(c *call) error {
	o, err := c.selection()
	if err != nil {
		return err
	}
	q, err := open(c.conn, c.queue(), mqcore.OpenOptions{Browse: true, Admit: c.admit})
	if err != nil {
		return err
	}
	r, err := q.Browse(c.ctx(), o)
	switch {
	case noMessage(err):
		return c.sendNothing()
	case err != nil:
		return err
	}
	return c.sendRaw(r, c.send)
}

func browseRecords(c *call) error {
	o, err := c.selection()
	if err != nil {
		return err
	}
	count, err := c.intParam("count", math.MaxInt, 1, math.MaxInt)
	if err != nil {
		return err
	}
	q, err := open(c.conn, c.queue(), mqcore.OpenOptions{Browse: true, Admit: c.admit})
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", apiclient.ContentTypeRecords)
	s := recordStream{call: c}
	for ; count > 0 && err == nil; count-- {
		err = s.browseNext(q, o)
	}
	return s.finish(err)
}

// recordStream sends records as they are browsed.
type recordStream struct {
	*call
	pending []byte
	begun   bool
}

func (s *recordStream) browseNext(q *mqcore.Queue, o mqcore.GetOptions) error {
	atOnce := o
	atOnce.Wait = 0
	r, err := q.Browse(s.ctx(), atOnce)
	if noMessage(err) && o.Wait > 0 {
		if err := s.flush(); err != nil {
			return err
		}
		r, err = q.Browse(s.ctx(), o)
	}
	if err != nil {
		return err
	}
	if s.pending = append(r.AppendJSON(s.pending), '\n'); len(s.pending) >= browseBytes {
		if err := s.flush(); err != nil {
			return err
		}
	}
	return s.ctx().Err()
}

func (s *recordStream) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	data := s.pending
	s.pending, s.begun = s.pending[:0], true
	return s.write(data)
}

// finish ends the stream. Once the status has gone, an error goes in a last line.
func (s *recordStream) finish(err error) error {
	if err == nil || noMessage(err) {
		return s.write(s.pending) // Even with nothing, this renews a deadline that a wait has outlasted.
	}
	if !s.begun || errors.Is(err, errUnsent) {
		return err
	}
	f := failureOf(err)
	if line, err := json.Marshal(f.apiBody()); err == nil {
		s.pending = append(append(s.pending, line...), '\n')
		_ = s.flush() // The response is broken off either way.
	}
	return errUnsent
}
