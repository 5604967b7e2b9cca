package apiclient

import (
	"context"
	"net/http"

	"mqbridge/mqcore/message"
)

// MoveOptions select the messages to move. The zero value selects all.
type MoveOptions struct {
	Count                    int
	MsgID, CorrelID, GroupID message.ID
	Selector                 string
}

// MoveResult answers a move.
type MoveResult struct {
	Moved int `json:"moved"`
	// More is set if selected messages may be left that did not fit in the unit of work.
	More bool `json:"more"`
}

// Move takes messages from one queue to another in one unit of work. A move
// whose answer is lost is repeated safely; see IsUnknown for when that fails too.
func (c *Client) Move(ctx context.Context, from, to string, o MoveOptions) (MoveResult, error) {
	query := GetOptions{Count: o.Count, MsgID: o.MsgID, CorrelID: o.CorrelID, GroupID: o.GroupID}.query()
	query.Set("to", to)
	if o.Selector != "" {
		query.Set("selector", o.Selector)
	}
	var result MoveResult
	err := c.callOnce(ctx, request{method: http.MethodPost, path: "/queues/" + segment(from) + "/move", query: query}, &result)
	return result, err
}
