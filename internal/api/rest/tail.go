package rest

import (
	"context"
	"encoding/json"
	"errors"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/qmgr/selector"
	"mqbridge/mqcore"
)

func tailQueue(c *call) (err error) {
	var wanted *selector.Selector
	if c.query.Has("selector") {
		if wanted, err = selector.Parse(c.query.Get("selector")); err != nil {
			return err
		}
	}
	tail, err := c.conn.Tail(c.queue())
	if err != nil {
		return err
	}
	// The status goes at once: it tells the caller that what is put from now on will show.
	c.w.Header().Set("Content-Type", apiclient.ContentTypeRecords)
	s := recordStream{call: c, begun: true}
	for err = c.write(nil); err == nil; {
		err = s.tailNext(tail, wanted)
	}
	return s.finish(err)
}

// tailNext gathers a record, and sends what is gathered before it waits for one.
func (s *recordStream) tailNext(tail *mqcore.Tail, wanted *selector.Selector) error {
	atOnce, cancel := context.WithCancel(s.ctx())
	cancel()
	record, missed, err := tail.Next(atOnce)
	if errors.Is(err, context.Canceled) {
		if err := s.flush(); err != nil {
			return err
		}
		record, missed, err = tail.Next(s.ctx())
	}
	if err != nil {
		return err
	}
	if missed > 0 {
		line, _ := json.Marshal(apiclient.Missed{Missed: missed}) // A number always encodes.
		s.pending = append(append(s.pending, line...), '\n')
	}
	if wanted.Matches(record) {
		s.pending = append(record.AppendJSON(s.pending), '\n')
	}
	if len(s.pending) >= browseBytes {
		if err := s.flush(); err != nil {
			return err
		}
	}
	return s.ctx().Err()
}
