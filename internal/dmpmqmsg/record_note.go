package dmpmqmsg

import (
	"encoding/json"
	"fmt"
	"time"

	"mqbridge/mqcore/message"
)

// recordNote is what a record has besides its message, as the JSON of a comment.
type recordNote struct {
	ID       string            `json:"id"`
	ReplayOf string            `json:"replayOf,omitempty"`
	Masked   bool              `json:"masked,omitempty"`
	Original *message.Original `json:"original,omitempty"`
	// Digest shows whether the message has been edited since, and so is another.
	Digest string `json:"digest"`
}

func digestOf(m *message.Message) string { return fmt.Sprintf("%x", m.Digest()) }

func noteOf(r *message.Record) recordNote {
	return recordNote{r.ID, r.ReplayOf, r.Masked, r.Original, digestOf(&r.Message)}
}

func parseRecordNote(text string) (*recordNote, error) {
	note := &recordNote{}
	if err := json.Unmarshal([]byte(text), note); err != nil {
		return nil, fmt.Errorf("the %q comment is not as export wrote it; export the file again: %w", noteRecord, err)
	}
	return note, nil
}

func (n *recordNote) applyTo(r *message.Record) {
	r.Masked, r.Original = n.Masked, n.Original
	if n.Digest == digestOf(&r.Message) {
		r.ID, r.ReplayOf = n.ID, n.ReplayOf
	}
}

// asOriginal gives a copy its original's report options and what is left of its life,
// since IBM's program puts what the file says. One with none left gets the least there is.
func asOriginal(m *message.Message, o *message.Original, now time.Time) {
	expiry, alive := o.ExpiryAt(now)
	if !alive {
		expiry = 1
	}
	m.Expiry, m.Report = expiry, o.Report
}
