package apiclient

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// ReplayOptions modify one batch of a replay.
type ReplayOptions struct {
	// To is the queue for every record. If it is blank, each goes to its SourceQueue.
	To string
	// Stream lets a queue with STREAMQ copy the messages.
	Stream bool
	// Repeat is the ID of a Repeat. Only what that has put is then skipped.
	Repeat string
	// Count is the most to put, unless it is zero.
	Count int
	// DryRun counts, and stores nothing.
	DryRun bool
	// Run is the id that BeginRun was given, or blank.
	Run string
	// Selection says where the records are from, for the server's log.
	Selection string
}

// ReplayCounts count the records that a replay has settled.
type ReplayCounts struct {
	Put     int `json:"put"`
	Skipped int `json:"skipped"`
	// These are among Skipped: those still on their queue, those with no life
	// left, and the masked ones, for which no queue was named.
	Queued  int `json:"queued"`
	Expired int `json:"expired"`
	Masked  int `json:"masked"`
}

// AlreadyReplayed counts the rest of Skipped, which an earlier replay put or found queued.
func (c ReplayCounts) AlreadyReplayed() int { return c.Skipped - c.Queued - c.Expired - c.Masked }

// Add adds other counts to these.
func (c *ReplayCounts) Add(more ReplayCounts) {
	c.Put += more.Put
	c.Skipped += more.Skipped
	c.Queued += more.Queued
	c.Expired += more.Expired
	c.Masked += more.Masked
}

// ReplayResult says how far the server came in a batch. The first Put+Skipped
// records are settled, and the rest are to be sent again.
type ReplayResult struct {
	ReplayCounts
	// Queues divides Put by destination.
	Queues map[string]int `json:"queues"`
	// Refusal is why the next record could not be put, if it could not.
	Refusal *Error `json:"refusal,omitempty"`
	// Store identifies the data folder that keeps the progress.
	Store string `json:"store"`
}

// Replay puts those of a batch of JSON records that their destination neither
// holds nor has had from a replay. It is safe to repeat after any error.
func (c *Client) Replay(ctx context.Context, records []byte, o ReplayOptions) (ReplayResult, error) {
	query := url.Values{}
	for name, value := range map[string]string{"to": o.To, "repeat": o.Repeat, "run": o.Run, "selection": o.Selection} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, set := range map[string]bool{"stream": o.Stream, "dryRun": o.DryRun} {
		if set {
			query.Set(name, "true")
		}
	}
	if o.Count != 0 {
		query.Set("count", strconv.Itoa(o.Count))
	}
	var result ReplayResult
	err := c.call(ctx, request{method: http.MethodPost, path: "/replay", query: query, contentType: ContentTypeRecords, body: records}, &result)
	return result, err
}

// BeginRun starts a replay under a random id. For the batches that give that id, what
// is on a queue now counts as still queued, even if a consumer then takes it.
func (c *Client) BeginRun(ctx context.Context, id string) error {
	return c.call(ctx, request{method: http.MethodPost, path: "/replay/runs/" + segment(id)}, nil)
}

// EndRun frees what the server keeps for a run.
func (c *Client) EndRun(ctx context.Context, id string) error {
	return c.call(ctx, request{method: http.MethodDelete, path: "/replay/runs/" + segment(id)}, nil)
}

// RepeatRequest begins a deliberate repeat, or finds an unfinished one.
type RepeatRequest struct {
	// Names are the spellings of what is being repeated. An unfinished repeat
	// that has any of them is resumed.
	Names []string `json:"names"`
	// DryRun only looks. If there is none to resume, the ID is of an empty repeat.
	DryRun bool `json:"dryRun,omitempty"`
}

// Repeat is a replay of messages that may have been replayed before.
type Repeat struct {
	ID      string    `json:"id"`
	Begun   time.Time `json:"begun"`
	Resumed bool      `json:"resumed"`
}

// BeginRepeat returns the repeat that a request names. It is safe to call again.
func (c *Client) BeginRepeat(ctx context.Context, r RepeatRequest) (Repeat, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return Repeat{}, err
	}
	var repeat Repeat
	err = c.call(ctx, request{method: http.MethodPost, path: "/replay/repeats", contentType: "application/json", body: body}, &repeat)
	return repeat, err
}

// FinishRepeat forgets a repeat, so that its names begin a new one. It is safe to call again.
func (c *Client) FinishRepeat(ctx context.Context, id string) error {
	return c.call(ctx, request{method: http.MethodDelete, path: "/replay/repeats/" + segment(id)}, nil)
}
