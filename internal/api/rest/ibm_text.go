package rest

import (
	"net/http"
	"strconv"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// IBM's API carries only text. Any other message stays on its queue and is passed
// over, so that it does not hold up those behind it.

// headerPassedOver counts the messages that a request has passed over.
const headerPassedOver = "MQ-Passed-Over"

// nextText browses to the first selected message that is text. If there are only
// others by the deadline, it fails with the reason why the first is not.
func (s ibmSelection) nextText(c *call, q *mqcore.Queue, deadline time.Time) (*message.Record, string, error) {
	delete(c.w.Header(), headerPassedOver)
	r, err := s.next(c, q, deadline)
	if err != nil {
		return nil, "", err
	}
	text, err := payloadText(r.Payload())
	if err == nil {
		return r, text, nil
	}

	// A browse that waited behind those messages would miss one that arrives in front of them.
	wake, timeUp := make(chan struct{}, 1), time.After(time.Until(deadline))
	for {
		q.Notify(wake)
		q.Rewind()
		r, text, refusal, err := s.scanForText(c, q)
		if !noMessage(err) {
			return r, text, err
		}
		if refusal != nil {
			err = refusal
		}
		select {
		case <-wake:
		case <-timeUp:
			return nil, "", err
		case <-c.ctx().Done():
			return nil, "", c.ctx().Err()
		}
	}
}

// scanForText does not wait. refusal describes the first message that it has passed over.
func (s ibmSelection) scanForText(c *call, q *mqcore.Queue) (_ *message.Record, text string, refusal, _ error) {
	delete(c.w.Header(), headerPassedOver)
	for passed := 1; ; passed++ {
		r, err := s.next(c, q, time.Now())
		if err != nil {
			return nil, "", refusal, err
		}
		text, err := payloadText(r.Payload())
		if err == nil {
			return r, text, refusal, nil
		}
		if refusal == nil {
			refusal = withID("MQWB0309E", refuse(http.StatusNotImplemented,
				"message %s is not text, and stays on the queue; get it through %s: %w", r.MsgID, apiRoot, err))
		}
		c.w.Header()[headerPassedOver] = []string{strconv.Itoa(passed)}
	}
}
