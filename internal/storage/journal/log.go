// Package journal is an ordered, durable log of opaque records.
package journal

import "errors"

// MaxRecord is the largest record, in bytes.
const MaxRecord = 512 << 10

// Segment numbers the parts in which a log is released. Numbers rise by one
// from 1 and are never reused.
type Segment uint32

// Position names a record: its segment in the high half, and its place there in
// the low half. Later records have greater positions, and none has zero.
type Position uint64

// Segment returns the segment that holds the record.
func (p Position) Segment() Segment { return Segment(p >> 32) }

// Class says whether an append may use the space that is kept for a full disk.
type Class bool

const (
	// Ordinary appends bring new data, and are the first to be refused.
	Ordinary Class = false
	// Essential appends lead to space being freed, and may use the reserve.
	Essential Class = true
)

var (
	// ErrFull means that nothing was appended, for lack of space. The log stays usable.
	ErrFull = errors.New("the journal's disk is full")
	// ErrFailed wraps the cause for which a log has stopped. Records appended but
	// not synced may or may not be there when it is next opened.
	ErrFailed = errors.New("the journal has failed")
	// ErrDamaged wraps a report of stored data that is not what was written.
	ErrDamaged = errors.New("the journal is damaged")
	// ErrClosed means that Close was called.
	ErrClosed = errors.New("the journal is closed")
)

// Log is all that a queue manager knows of its storage. After a crash a log
// holds a prefix of what was appended, with every record that Sync confirmed.
// Its methods are safe for concurrent use.
type Log interface {
	// Replay calls apply for each kept record in order, and makes them all
	// durable. It is called once, before anything else. The bytes are only valid
	// during the call.
	Replay(apply func(at Position, record []byte) error) error

	// Admit waits until there is buffer and disk space to append size bytes. It
	// returns ErrFull, quickly, when the disk has none. It sets nothing aside, so
	// after ErrFull from Append a caller asks Admit again.
	Admit(class Class, size int) error

	// Append adds the concatenation of parts as one record. It only copies to
	// memory and never waits for I/O, so it may be called under a lock.
	Append(class Class, parts ...[]byte) (Position, error)

	// Sync returns nil once every record up to the one at the position is durable.
	// Any error leaves that unknown, and is returned for every later record too.
	Sync(through Position) error

	// Read returns, in a new slice, the verified record of the given size that
	// was appended at the position, whether or not it is durable yet.
	Read(at Position, size int) ([]byte, error)

	// ReadMany is Read for each extent, at less cost for those that lie close
	// together and in order. The records may share an allocation, but no bytes.
	ReadMany(extents []Extent) ([][]byte, error)

	// Release durably gives up every segment up to and including the given one,
	// which must be older than the head. The caller has synced whatever replaces
	// their records, and reads them no more.
	Release(through Segment) error

	// Usage describes the space that the log takes.
	Usage() Usage

	// Close syncs what was appended and frees the log's resources.
	Close() error
}

// Usage is a log's extent at one moment.
type Usage struct {
	// Oldest to Head are the kept segments. Head is being appended to.
	Oldest, Head Segment
	// SegmentBytes is the capacity of one segment.
	SegmentBytes int64
	// DiskBytes is all that the log occupies, with its spare segments.
	DiskBytes int64
	// SpareBytes is what can be appended before more space is needed, reserve included.
	SpareBytes int64
	// AppendedBytes and Syncs count from when the log was opened. The bytes include framing.
	AppendedBytes, Syncs int64
	// Full is set while ordinary appends are refused.
	Full bool
}

// Replicated is a Log that other processes can take over. Its Sync also does what
// Confirm does, whatever the position.
type Replicated interface {
	Log

	// Confirm returns nil only if the log was this process's at some moment after
	// the call began.
	Confirm() error

	// Lost is closed once the log has failed or been closed. Confirm then says why.
	Lost() <-chan struct{}
}
