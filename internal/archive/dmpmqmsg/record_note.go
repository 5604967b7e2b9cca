package dmpmqmsg

import (
	"encoding/json"
	"fmt"
	"time"

	"mqbridge/mqcore/message"
)

// recordNote is what a record has besides its message, as the JSON of a comment.
type recordNote struct {
	ID       string        `json:"id"`
	ReplayOf string        `json:"replayOf,omitempty"`
	Moves    int32         `json:"moves,omitempty"`
	Masked   bool          `json:"masked,omitempty"`
	Original *originalNote `json:"original,omitempty"`
	// Digest shows whether the message has been edited since, and so is another.
	Digest string `json:"digest"`
}

// originalNote leaves out the original's ids, which the written message has.
type originalNote struct {
	Expires time.Time
	Report  int32
}

func digestOf(m *message.Message) string { return fmt.Sprintf("%x", m.Digest()) }

// noteOf describes a record whose message is written as m.
func noteOf(r *message.Record, m *message.Message) recordNote {
	note := recordNote{r.ID, r.ReplayOf, r.Moves, r.Masked, nil, digestOf(m)}
	if r.Original != nil {
		note.Original = &originalNote{r.Original.Expires, r.Original.Report}
	}
	return note
}

func parseRecordNote(text string) (*recordNote, error) {
	note := &recordNote{}
	if err := json.Unmarshal([]byte(text), note); err != nil {
		return nil, fmt.Errorf("the %q comment is not as export wrote it; export the file again: %w", noteRecord, err)
	}
	return note, nil
}

func (n *recordNote) applyTo(r *message.Record) {
	r.Masked = n.Masked
	if n.Original != nil {
		r.Original = &message.Original{Expires: n.Original.Expires, Report: n.Original.Report}
	}
	if n.Digest == digestOf(&r.Message) {
		r.ID, r.ReplayOf, r.Moves = n.ID, n.ReplayOf, n.Moves
	}
}

// asOriginal gives a copy its original's ids, its report options and what is left of its life,
// since IBM's program puts what the file says. One with none left gets the least there is.
func asOriginal(m *message.Message, o *message.Original, now time.Time) {
	expiry, alive := o.ExpiryAt(now)
	if !alive {
		expiry = 1
	}
	m.Expiry = expiry
	o.Restore(&m.Descriptor)
}
