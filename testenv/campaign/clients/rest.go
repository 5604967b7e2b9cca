package clients

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/campaign/history"
)

// A consumer that waited on the queue would leave the other clients nothing to get, so it polls.
const (
	consumerBatch = 5000
	consumerPause = 50 * time.Millisecond
)

// produce puts a batch by itself, or in a unit of work that may get a few messages too.
func (w *worker) produce() error {
	count := 1 + w.random.IntN(largestBatch)
	if w.limiter.WaitN(w.working, count) != nil {
		return nil //nolint:nilerr // The fleet is stopping.
	}
	if w.random.IntN(2) == 0 {
		return w.transact(count, w.random.IntN(4))
	}
	u := w.record.Begin(count)
	u.End(w.once(w.recordsPath(), appendRecords(nil, u, u.Puts())))
	return nil
}

func (w *worker) consume() error { return w.transact(0, consumerBatch) }

func (w *worker) recordsPath() string {
	return "/api/v1/queues/" + url.PathEscape(w.config.Queue) + "/records"
}

// transact runs one unit of work. Its puts take two requests, so that a fault can fall between them.
func (w *worker) transact(puts, gets int) error {
	backOut := w.backsOut()
	a := w.call(http.MethodPost, "/api/v1/units", nil, nil)
	if !a.ok() {
		return nil
	}
	var unit apiclient.Unit
	if err := json.Unmarshal(a.body, &unit); err != nil {
		return fmt.Errorf("begin a unit: %w", err)
	}
	u, path := w.record.Begin(puts), w.recordsPath()+"?unit="+unit.ID
	if gets > 0 {
		a = w.call(http.MethodDelete, fmt.Sprintf("%s&count=%d", path, gets), nil, nil)
		if a.ok() {
			if err := recordGets(u, a.body); err != nil {
				return err
			}
		}
	}
	keys := u.Puts()
	for _, part := range [][]history.Key{keys[:puts/2], keys[puts/2:]} {
		if a.ok() && len(part) > 0 {
			a = w.call(http.MethodPost, path, nil, appendRecords(nil, u, part))
		}
	}
	outcome := history.BackedOut
	if a.ok() && !backOut {
		outcome = w.once("/api/v1/units/"+unit.ID+"/commit", nil)
	}
	u.End(outcome)
	// A unit that is left open would hide its gets for a minute.
	for ended := outcome == history.Committed; !ended && w.settling.Err() == nil; {
		a = w.call(http.MethodPost, "/api/v1/units/"+unit.ID+"/backout", nil, nil)
		ended = a.ok() || a.unitGone()
	}
	return nil
}

// once repeats a request under one key until its outcome is known. After a lost
// answer most refusals settle nothing, as the lost request may be yet to arrive.
func (w *worker) once(path string, body []byte) history.Outcome {
	header := http.Header{}
	header.Set(apiclient.HeaderIdempotencyKey, rand.Text())
	for inDoubt := false; w.settling.Err() == nil; inDoubt = true {
		a := w.call(http.MethodPost, path, header, body)
		if a.ok() || a.outcome == history.BackedOut && (!inDoubt || a.unitGone()) {
			return a.outcome
		}
	}
	return history.Unknown
}

// appendRecords writes puts as JSON records, and notes their MsgIds.
func appendRecords(lines []byte, u *history.Unit, keys []history.Key) []byte {
	for _, key := range keys {
		msgID, correlID := key.MsgID(), key.CorrelID()
		u.Sent(key, msgID)
		lines = fmt.Appendf(lines, `{"headers":{"MsgId":"%x","CorrelId":"%x","Persistence":1},`+
			`"properties":[{"name":"%s","type":"int32","value":"%d"}],"body":"%s"}`+"\n",
			msgID[:], correlID[:], history.ShareProperty, key.Share(), key.Body())
	}
	return lines
}

func recordGets(u *history.Unit, lines []byte) error {
	for line := range bytes.Lines(lines) {
		r, err := message.ParseRecord(line)
		if err != nil {
			return fmt.Errorf("read what a get returned: %w", err)
		}
		u.Got(history.FromRecord(r))
	}
	return nil
}

// putThroughIBMAPI puts one message. That API has no safe retry, and no get
// that survives a lost answer, so this client neither repeats nor gets.
func (w *worker) putThroughIBMAPI() error {
	u := w.record.Begin(1)
	key := u.Puts()[0]
	correlID := key.CorrelID()
	header := http.Header{}
	header.Set("Content-Type", "text/plain;charset=utf-8")
	header.Set("ibm-mq-rest-csrf-token", "campaign")
	header.Set("ibm-mq-md-persistence", "persistent")
	header.Set("ibm-mq-md-correlationId", fmt.Sprintf("ID:%x", correlID[:]))
	header.Set("ibm-mq-usr", fmt.Sprintf("%s;%d;integer", history.ShareProperty, key.Share()))
	path := "/ibmmq/rest/v3/messaging/qmgr/" + url.PathEscape(w.config.QMgr) + "/queue/" + url.PathEscape(w.config.Queue) + "/message"
	a := w.call(http.MethodPost, path, header, key.Body())
	u.End(a.outcome)
	if !a.ok() {
		return nil
	}
	msgID, err := parseID(a.header.Get("ibm-mq-md-messageId"))
	if err == nil {
		u.Sent(key, msgID)
	}
	return err
}

func parseID(text string) (message.ID, error) {
	return message.ParseID(strings.TrimPrefix(text, "ID:"))
}
