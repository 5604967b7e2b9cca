package apiclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"mqbridge/mqcore/message"
)

// Missed is the line of a tail that stands for messages which its reader was too slow for.
type Missed struct {
	Missed uint64 `json:"missed"`
}

// Tail is a stream of the messages that arrive on a queue.
type Tail struct {
	base  string
	body  io.Closer
	lines *bufio.Reader
}

// Tail watches a queue from the moment it returns until ctx ends or the Tail is
// closed. The selector may be blank.
func (c *Client) Tail(ctx context.Context, queue, selector string) (*Tail, error) {
	r := request{method: http.MethodGet, path: "/queues/" + segment(queue) + "/tail"}
	if selector != "" {
		r.query = url.Values{"selector": {selector}}
	}
	resp, err := c.send(ctx, r) //nolint:bodyclose // Tail.Close closes it.
	if err != nil {
		return nil, err
	}
	if resp.Header.Get("Content-Type") != ContentTypeRecords {
		defer resp.Body.Close()
		return nil, stranger(resp)
	}
	return &Tail{origin(resp), resp.Body, bufio.NewReaderSize(resp.Body, 64<<10)}, nil
}

// Next waits for a record, or else for a count of messages that were missed.
func (t *Tail) Next() (record *message.Record, missed uint64, err error) {
	line, err := t.lines.ReadBytes('\n')
	if err != nil {
		return nil, 0, lost(t.base, err)
	}
	if bytes.HasPrefix(line, []byte(`{"missed":`)) || bytes.HasPrefix(line, []byte(`{"error":`)) {
		var notice struct {
			Missed
			ErrorBody
		}
		if err = json.Unmarshal(line, &notice); notice.Error != nil {
			return nil, 0, notice.Error
		}
		missed = notice.Missed.Missed
	} else {
		record, err = message.ParseRecord(line)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read a record from %s: %w", t.base, err)
	}
	return record, missed, nil
}

// Close stops watching.
func (t *Tail) Close() error { return t.body.Close() }
