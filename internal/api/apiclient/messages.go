package apiclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"mqbridge/mqcore/message"
)

// PutOptions modify a put.
type PutOptions struct {
	// Unit is the id of a unit of work, or blank to commit at once.
	Unit string
	// KeepContext keeps the context of the records that have a PutTime.
	KeepContext bool
	// PreferPersistent leaves PersistenceAsQueue unstated, which makes a message persistent wherever its queue allows.
	PreferPersistent bool
}

// Put stores all of the records or none. Outside a unit of work, a put whose
// answer is lost is repeated safely; see IsUnknown for when that fails too.
func (c *Client) Put(ctx context.Context, queue string, records []*message.Record, o PutOptions) (PutResult, error) {
	return c.put(ctx, recordsPath(queue), records, o)
}

// Publish is Put for a topic string.
func (c *Client) Publish(ctx context.Context, topic string, records []*message.Record, o PutOptions) (PutResult, error) {
	return c.put(ctx, "/topics/"+segment(topic)+"/records", records, o)
}

func (c *Client) put(ctx context.Context, path string, records []*message.Record, o PutOptions) (PutResult, error) {
	r := request{method: http.MethodPost, path: path, query: url.Values{}, contentType: ContentTypeRecords}
	for _, record := range records {
		start := len(r.body)
		r.body = append(record.AppendJSON(r.body), '\n')
		if o.PreferPersistent && record.Persistence == message.PersistenceAsQueue {
			// The headers come before any other object, and quotes within a string are escaped.
			r.body = append(r.body[:start], bytes.Replace(r.body[start:], []byte(`"Persistence":2,`), nil, 1)...)
		}
	}
	if o.KeepContext {
		r.query.Set("keepContext", "true")
	}
	call := c.callOnce
	if o.Unit != "" {
		r.query.Set("unit", o.Unit)
		call = c.call
	}
	var result PutResult
	err := call(ctx, r, &result)
	return result, err
}

// GetOptions select messages.
type GetOptions struct {
	// Unit is the id of a unit of work, or blank to remove the messages at once.
	Unit string
	// Count is the most messages to return. Zero means one for Get and all for Browse.
	Count int
	// Wait is how long Get waits for its first message, and Browse for each.
	Wait                     time.Duration
	MsgID, CorrelID, GroupID message.ID
}

// Get removes messages and hands each to visit. It may return fewer than Count
// although more are queued; none means that there were none.
func (c *Client) Get(ctx context.Context, queue string, o GetOptions, visit func(*message.Record) error) error {
	return c.read(ctx, http.MethodDelete, queue, o, visit)
}

// Browse hands messages to visit as they arrive, and leaves them on the queue.
func (c *Client) Browse(ctx context.Context, queue string, o GetOptions, visit func(*message.Record) error) error {
	return c.read(ctx, http.MethodGet, queue, o, visit)
}

func (c *Client) read(ctx context.Context, method, queue string, o GetOptions, visit func(*message.Record) error) error {
	resp, err := c.send(ctx, request{method: method, path: recordsPath(queue), query: o.query()})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.Header.Get("Content-Type") != ContentTypeRecords {
		return stranger(resp)
	}
	for lines := bufio.NewReaderSize(resp.Body, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		if err != nil {
			return lost(origin(resp), err)
		}
		if bytes.HasPrefix(line, []byte(`{"error":`)) {
			var body ErrorBody
			if json.Unmarshal(line, &body) == nil && body.Error != nil {
				return body.Error
			}
		}
		record, err := message.ParseRecord(line)
		if err != nil {
			return fmt.Errorf("read a record from %s: %w", origin(resp), err)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}

func (o GetOptions) query() url.Values {
	q := url.Values{}
	if o.Unit != "" {
		q.Set("unit", o.Unit)
	}
	if o.Count != 0 {
		q.Set("count", strconv.Itoa(o.Count))
	}
	if o.Wait != 0 {
		q.Set("wait", o.Wait.String())
	}
	for name, id := range map[string]message.ID{"msgId": o.MsgID, "correlId": o.CorrelID, "groupId": o.GroupID} {
		if !id.IsZero() {
			q.Set(name, id.String())
		}
	}
	return q
}

// RequeueOptions choose dead letters. The zero value moves each to where it was bound.
type RequeueOptions struct {
	To    string
	Count int
	MsgID message.ID
}

// Requeue moves dead letters off a queue, in one unit of work.
func (c *Client) Requeue(ctx context.Context, queue string, o RequeueOptions) (RequeueResult, error) {
	query := GetOptions{Count: o.Count, MsgID: o.MsgID}.query()
	if o.To != "" {
		query.Set("to", o.To)
	}
	var result RequeueResult
	err := c.call(ctx, request{method: http.MethodPost, path: "/queues/" + segment(queue) + "/requeue", query: query}, &result)
	return result, err
}

func recordsPath(queue string) string { return "/queues/" + segment(queue) + "/records" }

// Begin opens a unit of work, which Commit or Backout ends.
func (c *Client) Begin(ctx context.Context) (Unit, error) {
	var unit Unit
	err := c.call(ctx, request{method: http.MethodPost, path: "/units"}, &unit)
	return unit, err
}

// Touch keeps a unit of work from being backed out as idle.
func (c *Client) Touch(ctx context.Context, unit string) error {
	return c.call(ctx, request{method: http.MethodPost, path: "/units/" + segment(unit) + "/touch"}, nil)
}

// Commit makes a unit's puts and gets final. After an error they are undone, unless IsUnknown.
func (c *Client) Commit(ctx context.Context, unit string) error {
	return c.callOnce(ctx, request{method: http.MethodPost, path: "/units/" + segment(unit) + "/commit"}, nil)
}

// Backout undoes a unit's puts and gets.
func (c *Client) Backout(ctx context.Context, unit string) error {
	return c.call(ctx, request{method: http.MethodPost, path: "/units/" + segment(unit) + "/backout"}, nil)
}
