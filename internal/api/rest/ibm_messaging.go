package rest

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// ibmVersion is the version of IBM's API that a path names.
type ibmVersion int

var ibmContentTypes = []string{"text/plain", "text/html", "text/xml", "application/json", "application/xml"}

func (v ibmVersion) put(c *call) error {
	if kind, ok := utf8MediaType(c.r.Header.Get("Content-Type")); !ok || !slices.Contains(ibmContentTypes, kind) {
		return refuse(http.StatusUnsupportedMediaType,
			"Content-Type must be one of %s, in UTF-8; %s takes any body", strings.Join(ibmContentTypes, ", "), apiRoot)
	}
	m, err := v.readHeaders(c.r.Header)
	if err != nil {
		return err
	}
	if m.Body, err = c.readBody(message.MaxLength); err != nil {
		return err
	}
	if !utf8.Valid(m.Body) {
		return badRequest("the body is not UTF-8; convert it, or put it through %s", apiRoot)
	}
	send, finish, err := c.destination().sender(c.conn)
	if err != nil {
		return err
	}
	defer finish()
	if err := send(m, mqcore.PutOptions{PreferPersistent: true}); err != nil {
		return err
	}
	if c.queue() != "" { // Each subscriber gets a publication under a MsgId of its own.
		c.w.Header()[headerMessageID] = []string{v.formatID(m.MsgID)}
	}
	c.w.Header()[headerResolvedQMgr] = []string{c.h.manager.Name()}
	c.share.Release() // A caller who has its answer must find the room free for its next body.
	return c.send(http.StatusCreated, contentTypeText, nil)
}

// ibmSelection chooses messages. An application's correlation id may be longer
// than the CorrelId that is cut from it, and then has to be compared in full.
type ibmSelection struct {
	mqcore.GetOptions
	correlation string
}

func (v ibmVersion) selection(c *call) (s ibmSelection, err error) {
	if s.MsgID, err = c.idParam("messageId"); err != nil {
		return s, err
	}
	if text := c.query.Get("correlationId"); v.isApplicationID(text) {
		s.CorrelID, s.correlation = applicationCorrelID(text), text
		return s, nil
	}
	s.CorrelID, err = c.idParam("correlationId")
	return s, err
}

func (s ibmSelection) matches(r *message.Record) bool {
	if s.correlation == "" {
		return true
	}
	if whole, ok := applicationID(&r.Message); ok {
		return whole == s.correlation
	}
	return len(s.correlation) <= len(r.CorrelID)
}

// next browses to the next selected message, and waits for one until the deadline.
func (s ibmSelection) next(c *call, q *mqcore.Queue, deadline time.Time) (*message.Record, error) {
	for {
		s.Wait = time.Until(deadline)
		if r, err := q.Browse(c.ctx(), s.GetOptions); err != nil || s.matches(r) {
			return r, err
		}
	}
}

func (v ibmVersion) open(c *call, o mqcore.OpenOptions) (*mqcore.Queue, ibmSelection, error) {
	s, err := v.selection(c)
	if err != nil {
		return nil, s, err
	}
	o.Admit = c.admit
	q, err := open(c.conn, c.queue(), o)
	return q, s, err
}

func (v ibmVersion) browse(c *call) error {
	q, s, err := v.open(c, mqcore.OpenOptions{Browse: true})
	if err != nil {
		return err
	}
	r, text, err := s.nextText(c, q, time.Now())
	if noMessage(err) {
		return c.sendNothing()
	} else if err != nil {
		return err
	}
	v.writeHeaders(c.w.Header(), r)
	return c.send(http.StatusOK, contentTypeText, []byte(text))
}

func (v ibmVersion) get(c *call) error {
	wait, err := c.intParam("wait", 0, 0, int(apiclient.MaxWait.Milliseconds()))
	if err != nil {
		return err
	}
	q, s, err := v.open(c, mqcore.OpenOptions{Input: true, Browse: true})
	if err != nil {
		return err
	}
	r, text, err := s.take(c, q, time.Now().Add(time.Duration(wait)*time.Millisecond))
	if noMessage(err) {
		return c.sendNothing()
	} else if err != nil {
		return err
	}
	v.writeHeaders(c.w.Header(), r)
	return c.handOver(http.StatusOK, contentTypeText, []byte(text))
}

// take gets a text message under syncpoint. It looks first, so that the messages
// that it passes over keep their backout count.
func (s ibmSelection) take(c *call, q *mqcore.Queue, deadline time.Time) (*message.Record, string, error) {
	for ; ; q.Rewind() {
		_, text, err := s.nextText(c, q, deadline)
		if err != nil {
			return nil, "", err
		}
		r, err := q.Get(c.ctx(), mqcore.GetOptions{Syncpoint: true, Batch: true, MsgToken: q.Token()})
		if !noMessage(err) { // Otherwise another getter was quicker.
			return r, text, err
		}
	}
}

type ibmSummary struct {
	MessageID     string `json:"messageId"`
	CorrelationID string `json:"correlationId,omitempty"`
	Format        string `json:"format"`
}

func (v ibmVersion) list(c *call) error {
	limit, err := c.intParam("limit", 10, 0, apiclient.MaxBatch)
	if err != nil {
		return err
	}
	q, s, err := v.open(c, mqcore.OpenOptions{Browse: true})
	if err != nil {
		return err
	}
	summaries := []ibmSummary{}
	for len(summaries) < limit {
		r, err := s.next(c, q, time.Now())
		if noMessage(err) || errors.Is(err, message.ReasonGetInhibited) {
			break
		} else if err != nil {
			return err
		}
		summaries = append(summaries, ibmSummary{v.formatID(r.MsgID), v.correlationID(&r.Message), r.Format})
	}
	return c.sendJSON(http.StatusOK, map[string][]ibmSummary{"messages": summaries})
}
