package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func putMessage(c *call) error {
	fields, err := fieldsFromHeaders(c.r.Header)
	if err != nil {
		return err
	}
	record, err := message.ParseRecord(fields)
	if err != nil {
		return badRequest("the MQ- headers are %w", err)
	}
	if record.Body, err = c.readBody(message.MaxLength); err != nil {
		return err
	}
	if _, given := c.r.Header["Mq-Format"]; !given && isText(c.r.Header.Get("Content-Type"), record.Body) {
		record.Format = message.FormatString
	}
	if _, given := c.r.Header["Mq-Persistence"]; !given {
		record.Persistence = persistenceUnstated
	}
	return c.put([]*message.Record{record}, fields, []byte(record.Format), record.Body)
}

func putRecords(c *call) error {
	body, err := c.readBody(apiclient.MaxRecordsBytes)
	if err != nil {
		return err
	}
	records, err := parseRecords(body)
	if err != nil {
		return err
	}
	markUnstatedPersistence(records, body)
	return c.put(records, body)
}

// persistenceUnstated stands in a record until it is put, to tell it from one that asks for DEFPSIST.
const persistenceUnstated = math.MinInt32

func markUnstatedPersistence(records []*message.Record, body []byte) {
	for line := range bytes.Lines(body) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if r := records[0]; r.Persistence == message.PersistenceAsQueue && !statesPersistence(line) {
			r.Persistence = persistenceUnstated
		}
		records = records[1:]
	}
}

func statesPersistence(line []byte) bool {
	if !bytes.Contains(line, []byte("ersistence")) && !bytes.Contains(line, []byte("ERSISTENCE")) {
		return false
	}
	var fields struct{ Headers struct{ Persistence any } }
	err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\uFEFF")), &fields)
	return err == nil && fields.Headers.Persistence != nil
}

func parseRecords(body []byte) (records []*message.Record, _ error) {
	for line := range bytes.Lines(body) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(records) == apiclient.MaxBatch {
			return nil, refuse(http.StatusRequestEntityTooLarge, "a batch may have %d records; send it in parts", apiclient.MaxBatch)
		}
		record, err := message.ParseRecord(line)
		if err != nil {
			return nil, atRecord(len(records)+1, badRequest("%w", err))
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil, badRequest(`the body has no records; send one a line, such as {"body":"hello"}`)
	}
	return records, nil
}

// put stores all of the records or none. The payload is what they were made from.
func (c *call) put(records []*message.Record, payload ...[]byte) error {
	b := batch{to: c.destination(), records: records}
	if text := c.query.Get("keepContext"); text != "" {
		var err error
		if b.keepContext, err = strconv.ParseBool(text); err != nil {
			return badRequest("keepContext is %.40q; use true or false", text)
		}
	}
	if c.query.Has("unit") {
		return c.putInUnit(b)
	}
	key, err := c.reserveKey(append(payload, []byte(b.to.queue), []byte(b.to.topic), strconv.AppendBool(nil, b.keepContext))...)
	if err != nil {
		return err
	}
	defer key.release()
	if key.earlier != nil {
		return c.sendJSON(http.StatusCreated, key.earlier.result(true))
	}
	done, err := b.stage(c.conn)
	if err != nil {
		return err
	}
	if err := key.commit(c.conn, done); err != nil {
		return err
	}
	return c.sendJSON(http.StatusCreated, done.result(false))
}

func (c *call) putInUnit(b batch) error {
	if c.r.Header.Get(apiclient.HeaderIdempotencyKey) != "" {
		return badRequest("a put in a unit of work takes no Idempotency-Key; give one to the commit, and back out if a put is in doubt")
	}
	return c.inUnit(c.query.Get("unit"), func(u *unit) error {
		done, err := b.stage(u.conn)
		u.nonPersistent = u.nonPersistent || done.nonPersistent
		if err == nil {
			return c.sendJSON(http.StatusCreated, done.result(false))
		}
		if done.count == 0 {
			return err
		}
		// Part of a batch must never be committed, and cannot be undone alone.
		c.h.units.end(u)
		return fmt.Errorf("the unit of work was backed out, as part of the batch was in it: %w", err)
	})
}

type batch struct {
	to          destination
	records     []*message.Record
	keepContext bool
}

// stage puts the batch under syncpoint. After an error the receipt says how far it came.
func (b batch) stage(conn *mqcore.Conn) (receipt, error) {
	done := receipt{ids: make([]message.ID, 0, len(b.records))}
	send, finish, err := b.to.sender(conn)
	if err != nil {
		return done, err
	}
	defer finish()
	for _, r := range b.records {
		o := mqcore.PutOptions{Syncpoint: true, KeepContext: b.keepContext && !r.PutTime.IsZero(), Masked: r.Masked}
		if r.Persistence == persistenceUnstated {
			r.Persistence, o.PreferPersistent = message.PersistenceAsQueue, true
		}
		if err := send(&r.Message, o); err != nil {
			return done, atRecord(done.count+1, err)
		}
		done.count++
		done.nonPersistent = done.nonPersistent || r.Persistence != message.Persistent
		done.ids = append(done.ids, r.MsgID)
	}
	return done, nil
}
