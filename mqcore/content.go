package mqcore

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// writeContent appends a header and a put's body, and returns a reference to them.
// Between pieces it lets go of the lock.
func (m *Manager) writeContent(r *request, header []byte) (store.ContentID, error) {
	if r.noRoom != nil {
		return 0, m.logError(r.noRoom)
	}
	class, body := r.class, r.msg.Body
	var content store.ContentID
	for len(header)+len(body) > 0 {
		fromHeader := min(len(header), m.pieceBytes)
		fromBody := min(len(body), m.pieceBytes-fromHeader)
		var extent store.Extent
		err := m.checkReserve()
		if err == nil {
			extent, err = m.appendPiece(class, content != 0, store.ContentPrefix, header[:fromHeader], body[:fromBody])
		}
		if err != nil {
			if content != 0 {
				m.state.Contents.Release(content)
			}
			return 0, err
		}
		if content == 0 {
			content = m.state.Contents.Add(extent)
		} else {
			m.state.Contents.Extend(content, extent)
		}
		header, body = header[fromHeader:], body[fromBody:]
	}
	return content, nil
}

// admitAttempts bounds how often others may take the room that a writer waited for.
const admitAttempts = 100

func (m *Manager) appendPiece(class journal.Class, wait bool, parts ...[]byte) (extent store.Extent, err error) {
	for _, part := range parts {
		extent.Size += len(part)
	}
	for range admitAttempts {
		if wait {
			if m.unlocked(func() { err = m.admit(class, extent.Size) }); err != nil {
				break
			}
		}
		if extent.At, err = m.log.Append(class, parts...); !errors.Is(err, journal.ErrFull) {
			break
		}
		wait = true
	}
	if err != nil {
		return extent, m.logError(err)
	}
	return extent, nil
}

// stored is an entry, and all it takes to read its message without the lock.
type stored struct {
	store.Entry
	route   route
	extents []store.Extent
}

func (m *Manager) locate(e *store.Entry) stored {
	return stored{*e, route(m.state.Routes.Text(e.Route)), m.state.Contents.AppendExtents(nil, e.Content)}
}

func (s *stored) size() (size int) {
	for _, extent := range s.extents {
		size += extent.Size
	}
	return size
}

// reading runs work without the lock. Until it ends, no extent that was located
// under the lock is released. An error from it is the journal's.
func (m *Manager) reading(work func() error) (err error) {
	readers := m.readers
	readers.Add(1)
	m.unlocked(func() {
		defer readers.Done()
		err = work()
	})
	if err != nil {
		return m.logError(err)
	}
	return nil
}

// readRecords reads located entries of a queue. It lets go of the lock meanwhile.
func (m *Manager) readRecords(q *queue, entries ...stored) ([]*message.Record, error) {
	records, now := make([]*message.Record, len(entries)), m.now()
	err := m.reading(func() error {
		contents, err := m.readContents(entries)
		for i := 0; i < len(entries) && err == nil; i++ {
			records[i], err = m.decodeRecord(q.name, &entries[i], contents[i], now)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

func (m *Manager) readRecord(queueName string, s *stored, now time.Time) (*message.Record, error) {
	data, err := m.readContent(s)
	if err != nil {
		return nil, err
	}
	return m.decodeRecord(queueName, s, data, now)
}

func (m *Manager) decodeRecord(queueName string, s *stored, data []byte, now time.Time) (*message.Record, error) {
	record := &message.Record{QMgr: m.name, SourceQueue: queueName}
	origin, err := store.ReadContent(data, &record.Message)
	if record.Expiry = expiryLeft(now, s.Expires); err == nil {
		err = m.follow(s.route, origin, record)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a message of %s: %w", journal.ErrDamaged, queueName, err)
	}
	record.ID, record.ReplayOf = recordID(origin.Run, s.Place), origin.ReplayOf
	record.BackoutCount = s.Backouts
	return record, nil
}

func recordID(run store.Run, place store.Place) string {
	var buffer [40]byte
	return string(strconv.AppendUint(append(hex.AppendEncode(buffer[:0], run[:]), '-'), place.Seq(), 10))
}

// readContents reads a batch's small messages together, as they are mostly neighbours in the log.
func (m *Manager) readContents(entries []stored) ([][]byte, error) {
	if len(entries) == 1 {
		data, err := m.readContent(&entries[0])
		return [][]byte{data}, err
	}
	small := make([]store.Extent, 0, len(entries))
	for i := range entries {
		if extents := entries[i].extents; len(extents) == 1 {
			small = append(small, extents[0])
		}
	}
	pieces, err := m.log.ReadMany(small)
	contents := make([][]byte, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		if len(entries[i].extents) == 1 {
			contents[i], pieces = pieces[0][len(store.ContentPrefix):], pieces[1:]
		} else {
			contents[i], err = m.readContent(&entries[i])
		}
	}
	return contents, err
}

func (m *Manager) readContent(s *stored) ([]byte, error) {
	if len(s.extents) == 1 {
		return m.readPiece(s.extents[0])
	}
	data := make([]byte, 0, s.size())
	for _, extent := range s.extents {
		piece, err := m.readPiece(extent)
		if err != nil {
			return nil, err
		}
		data = append(data, piece...)
	}
	return data, nil
}

func (m *Manager) readPiece(extent store.Extent) ([]byte, error) {
	record, err := m.log.Read(extent.At, extent.Size)
	if err != nil {
		return nil, err
	}
	return record[len(store.ContentPrefix):], nil
}

// putTimeOf reads an entry's put time, which is zero for no entry. It lets go
// of the lock meanwhile.
func (m *Manager) putTimeOf(e *store.Entry) (putTime time.Time) {
	if e == nil || m.stopped != nil || m.isRehearsal() {
		return putTime
	}
	first := m.locate(e).extents[0]
	_ = m.reading(func() error { // A failed read stops the manager, which reports it.
		piece, err := m.readPiece(first)
		if err == nil {
			putTime = store.ReadPutTime(piece)
		}
		return err
	})
	return putTime
}
