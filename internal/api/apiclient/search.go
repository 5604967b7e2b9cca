package apiclient

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"mqbridge/mqcore/message"
)

// SearchResult is where the messages with an id are.
type SearchResult struct {
	Matches []Match `json:"matches"`
	// Incomplete says what was not searched, and why. It is empty if everything was.
	Incomplete []string `json:"incomplete"`
}

// Match is a message on a queue, or else in a file of a sink's archive.
type Match struct {
	Queue   string          `json:"queue,omitempty"`
	Archive string          `json:"archive,omitempty"`
	File    string          `json:"file,omitempty"`
	Record  *message.Record `json:"record"`
	// BodyBytes is the length of the whole body. If Truncated, the record has only its start.
	BodyBytes int  `json:"bodyBytes"`
	Truncated bool `json:"truncated,omitempty"`
}

// Search finds the messages that have an id as their MsgId or their CorrelId, and
// were put from since and before until. A zero time is no bound.
func (c *Client) Search(ctx context.Context, id message.ID, since, until time.Time) (SearchResult, error) {
	query := url.Values{"id": {id.String()}}
	for name, t := range map[string]time.Time{"since": since, "until": until} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	var result SearchResult
	err := c.call(ctx, request{method: http.MethodGet, path: "/search", query: query}, &result)
	return result, err
}
