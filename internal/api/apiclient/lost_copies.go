package apiclient

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// LostCopies counts the best-effort copies that one source has lost for one reason.
type LostCopies struct {
	// Queue is the source, which may have been deleted since.
	Queue      string `json:"queue"`
	Reason     int32  `json:"reason"`
	ReasonName string `json:"reasonName"`
	// Count is how many of Total nobody has acknowledged. Total never falls.
	Count uint64 `json:"count"`
	Total uint64 `json:"total"`
}

// AcknowledgeLostCopies records that a Total has been seen, and returns the counts as they are then.
func (c *Client) AcknowledgeLostCopies(ctx context.Context, queue string, reason int32, total uint64) (LostCopies, error) {
	query := url.Values{"reason": {strconv.Itoa(int(reason))}, "total": {strconv.FormatUint(total, 10)}}
	var result LostCopies
	err := c.call(ctx, request{method: http.MethodPost, path: "/queues/" + segment(queue) + "/lost-copies/acknowledge", query: query}, &result)
	return result, err
}
