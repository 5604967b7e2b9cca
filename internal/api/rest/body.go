package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"mqbridge/internal/server/budget"
	"mqbridge/mqcore/message"
)

// readBody returns the whole body, under a share of the budget. One that is
// declared too long is refused unread.
func (c *call) readBody(limit int64) ([]byte, error) {
	length := c.r.ContentLength
	switch {
	case length > limit:
		return nil, bodyTooLong(limit)
	case length < 0:
		return c.readUndeclared(limit)
	}
	if c.h.budget.Grow(&c.share, length) != nil {
		if c.r.Header.Get("Expect") == "" {
			c.discardBody(length)
		}
		return nil, c.noRoom(length)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(c.r.Body, body); err != nil {
		return nil, c.unreadable(err)
	}
	return body, nil
}

// readUndeclared takes its share as the body arrives.
func (c *call) readUndeclared(limit int64) ([]byte, error) {
	var body bytes.Buffer
	for {
		_, err := io.CopyN(&body, c.r.Body, budget.SmallBytes)
		length := int64(body.Len())
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, c.unreadable(err)
		case length > limit:
			return nil, bodyTooLong(limit)
		case c.h.budget.Grow(&c.share, length) != nil:
			return nil, c.noRoom(length + c.discardBody(limit-length))
		case errors.Is(err, io.EOF):
			return body.Bytes(), nil
		}
	}
}

// discardBody lets a refusal reach the many clients that read nothing until they
// have sent everything. They would otherwise see only a broken connection.
func (c *call) discardBody(most int64) (discarded int64) {
	discarded, _ = io.CopyN(io.Discard, c.r.Body, most)
	return discarded
}

func (c *call) noRoom(length int64) error {
	err := c.h.budget.Refusal(length)
	if errors.Is(err, message.ReasonMsgTooBigForQMgr) {
		return &failure{error: err, status: http.StatusRequestEntityTooLarge}
	}
	return err
}

// admit is the mqcore.OpenOptions.Admit of gets and browses.
func (c *call) admit(length int) error {
	if length == 0 {
		c.share.Release()
		return nil
	}
	return c.h.budget.GrowToRead(&c.share, int64(length))
}

func bodyTooLong(limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes; send less in one request", limit)
}

func (c *call) unreadable(err error) error {
	if c.h.closing.Err() != nil {
		return errStopping
	}
	return badRequest("the body did not arrive whole: %w; send it again", err)
}
