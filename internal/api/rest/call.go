package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/server/budget"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	// transferTime bounds the reading of a body and each write of a response.
	// closingTime takes its place for writes once the handler is closing.
	transferTime = 5 * time.Minute
	closingTime  = 5 * time.Second

	// smallBodyBytes bounds the bodies that hold no message.
	smallBodyBytes = 1 << 20

	// application is the PutApplName of messages put over HTTP.
	application = "mqbridge REST"
)

// call is one request on its way through a route.
type call struct {
	h     *Handler
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	user  string
	// conn is the user's connection for this request alone. Closing it backs
	// out whatever a handler that failed has left uncommitted.
	conn *mqcore.Conn
	// share covers the request's body, or the largest message that it has read.
	share budget.Share
}

func (h *Handler) serve(rt route, w http.ResponseWriter, r *http.Request) {
	c := &call{h: h, w: w, r: r}
	err := c.run(rt)
	if errors.Is(err, errUnsent) {
		// Only a broken connection tells a client that a begun response is not whole.
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		writeError(w, r, err)
	}
}

func (c *call) run(rt route) (err error) {
	if err := c.h.checkOrigin(c.r, rt); err != nil {
		return err
	}
	if !rt.public {
		if c.user, err = c.h.authenticate(c.r); err != nil {
			return err
		}
	}
	if !rt.public && c.h.manager != nil {
		if c.conn, err = c.connect(); err != nil {
			return err
		}
		defer c.conn.Close()
	}
	if name := c.r.PathValue("qmgr"); name != "" && name != c.h.manager.Name() {
		return withID("MQWB0009E", message.Errorf(message.ReasonQMgrNameError,
			"there is no queue manager %.48q here; use %s", name, c.h.manager.Name()))
	}
	if err := c.parseQuery(rt.params); err != nil {
		return err
	}
	defer c.share.Release()
	return rt.handle(c)
}

func (c *call) connect() (*mqcore.Conn, error) {
	return c.h.manager.Connect(mqcore.Identity{User: c.user, Application: application})
}

func (c *call) ctx() context.Context { return c.r.Context() }

func (c *call) queue() string { return c.r.PathValue("queue") }

// parseQuery is strict, since a get that ignored a misspelt or blank selector
// would remove somebody else's message.
func (c *call) parseQuery(known []string) (err error) {
	if c.query, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return badRequest("the query is malformed: %w", err)
	}
	for name, values := range c.query {
		switch {
		case len(known) == 0:
			return badRequest("unknown parameter %.80q; this request takes none", name)
		case !slices.Contains(known, name):
			return badRequest("unknown parameter %.80q; this request takes %s", name, strings.Join(known, ", "))
		case len(values) > 1 || values[0] == "":
			return badRequest("parameter %s needs exactly one value; give one, or leave it out", name)
		}
	}
	return nil
}

func (c *call) intParam(name string, absent, least, most int) (int, error) {
	if !c.query.Has(name) {
		return absent, nil
	}
	n, err := strconv.Atoi(c.query.Get(name))
	if err != nil || n < least || n > most {
		return 0, badRequest("%s is %.40q; use a whole number from %d to %d", name, c.query.Get(name), least, most)
	}
	return n, nil
}

// idParam refuses an id of zeros, which would select every message.
func (c *call) idParam(name string) (message.ID, error) {
	if !c.query.Has(name) {
		return message.ID{}, nil
	}
	id, err := message.ParseID(c.query.Get(name))
	if err != nil {
		return id, badRequest("%s: %w", name, err)
	}
	if id.IsZero() {
		return id, badRequest("%s is all zeros, which means no id; leave it out to select any message", name)
	}
	return id, nil
}

// readJSON reads a small JSON body, and refuses fields that into lacks.
func (c *call) readJSON(into any) error {
	body, err := c.readBody(smallBodyBytes)
	if err != nil {
		return err
	}
	return decodeJSON(body, into)
}

func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return badRequest("the body is not the JSON that this request takes: %w", err)
	}
	if decoder.More() {
		return badRequest("there is more after the JSON object; send one in each request")
	}
	return nil
}

// errUnsent means that a response was begun and could not be finished.
var errUnsent = errors.New("the response was not sent whole")

// write hands data to the network, so that an error shows while the handler can still act on it.
func (c *call) write(data []byte) error {
	response := http.NewResponseController(c.w)
	_ = response.SetWriteDeadline(time.Now().Add(transferTime))
	// Looking afterwards keeps this from overwriting the deadline that closing sets.
	if c.h.closing.Err() != nil {
		_ = response.SetWriteDeadline(time.Now().Add(closingTime))
	}
	if _, err := c.w.Write(data); err != nil {
		return errUnsent
	}
	if err := response.Flush(); err != nil && !errors.Is(err, http.ErrNotSupported) {
		return errUnsent
	}
	return nil
}

func (c *call) send(status int, contentType string, body []byte) error {
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.w.WriteHeader(status)
	return c.write(body)
}

const (
	contentTypeJSON = "application/json; charset=utf-8"
	contentTypeText = "text/plain; charset=utf-8"
)

func (c *call) sendJSON(status int, value any) error {
	c.share.Release() // A caller who has its answer must find the room free for its next body.
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.send(status, contentTypeJSON, append(body, '\n'))
}

func (c *call) sendNothing() error {
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}
