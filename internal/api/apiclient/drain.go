package apiclient

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// DrainResult says how each sink fared with what was queued when a drain began.
type DrainResult struct {
	// Drained is set if there are sinks, none has a problem, and there are no LostCopies.
	Drained bool          `json:"drained"`
	Sinks   []DrainedSink `json:"sinks"`
	// LostCopies are those that nobody has acknowledged.
	LostCopies []LostCopies `json:"lostCopies,omitempty"`
}

// DrainedSink counts what one sink did during a drain.
type DrainedSink struct {
	Name         string `json:"name"`
	Delivered    uint64 `json:"delivered"`
	DeadLettered uint64 `json:"deadLettered"`
	Filtered     uint64 `json:"filtered"`
	// Problem says why the sink is not drained, and what to do about it.
	Problem string `json:"problem,omitempty"`
}

// Drain waits, for at most timeout, until the sinks have delivered what is queued
// now and sealed their files. A server whose run id is not run refuses, unless that is blank.
func (c *Client) Drain(ctx context.Context, run string, timeout time.Duration) (DrainResult, error) {
	var result DrainResult
	query := url.Values{"timeout": {timeout.String()}}
	if run != "" {
		query.Set("run", run)
	}
	err := c.call(ctx, request{method: http.MethodPost, path: "/drain", query: query}, &result)
	return result, err
}
