package apiclient

import (
	"context"
	"net/http"
	"net/url"
)

// NextMessage is the message that a blocked or paused sink would skip.
type NextMessage struct {
	// Message is the name by which to skip it.
	Message string `json:"message"`
	MsgID   string `json:"msgId"`
}

// Next returns the message that Skip would take.
func (c *Client) Next(ctx context.Context, sink string) (NextMessage, error) {
	var next NextMessage
	err := c.call(ctx, request{method: http.MethodGet, path: "/sinks/" + segment(sink) + "/next"}, &next)
	return next, err
}

// Skip discards the named message, or moves it to a queue unless that is blank. It is refused unless the message is the sink's next.
func (c *Client) Skip(ctx context.Context, sink, message, queue string) (SinkResult, error) {
	query := url.Values{}
	if message != "" {
		query.Set("message", message)
	}
	if queue != "" {
		query.Set("to", queue)
	}
	var result SinkResult
	err := c.call(ctx, request{method: http.MethodPost, path: "/sinks/" + segment(sink) + "/skip", query: query}, &result)
	return result, err
}
