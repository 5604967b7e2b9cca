package apiclient

import (
	"time"

	"mqbridge/mqcore/message"
)

// Limits of /api/v1 that a client has to plan for.
const (
	// MaxBatch is the most records that one request puts or gets.
	MaxBatch = 10_000
	// MaxWait is the longest that one request waits for a message.
	MaxWait = 24 * time.Hour
	// MaxRecordsBytes is the size of the largest body of records. The longest
	// message fits, in base64 or as text with many escapes.
	MaxRecordsBytes = 256 << 20
)

// Names in requests and responses.
const (
	// ContentTypeRecords marks a body of JSON records, one a line.
	ContentTypeRecords = "application/x-ndjson"
	// HeaderIdempotencyKey makes a put or a commit safe to repeat.
	HeaderIdempotencyKey = "Idempotency-Key"
)

// Outcomes of a request that failed.
const (
	// OutcomeFailed means that the request stored and removed nothing.
	OutcomeFailed = "failed"
	// OutcomeUnknown means that the request took effect wholly or not at all.
	OutcomeUnknown = "unknown"
)

// ErrorBody is the body of every response of /api/v1 with a status of 400 or more.
type ErrorBody struct {
	Error *Error `json:"error"`
}

// Error is a request that did not succeed. It matches its reason under errors.Is.
type Error struct {
	// Status is the HTTP status, or zero if no answer came.
	Status     int    `json:"-"`
	Message    string `json:"message"`
	Reason     int32  `json:"reason,omitempty"`
	ReasonName string `json:"reasonName,omitempty"`
	Outcome    string `json:"outcome"`
	// Record is the position, from 1, of the record that made a batch fail.
	Record int `json:"record,omitempty"`
	// Standby is set if the request was not tried, because the server does not lead or is cut off from NATS. Another may take it.
	Standby bool `json:"standby,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the reason code, if there is one.
func (e *Error) Unwrap() error {
	if e.Reason == 0 {
		return nil
	}
	return message.Reason(e.Reason)
}

// PutResult answers a put.
type PutResult struct {
	Count  int      `json:"count"`
	MsgIDs []string `json:"msgIds,omitempty"`
	// Replayed is set when an earlier request with the same key did the work.
	Replayed bool `json:"replayed,omitempty"`
}

// RequeueResult says what became of the messages on a dead-letter queue.
type RequeueResult struct {
	// Moved counts by destination, and Left by what kept the message from moving.
	Moved map[string]int `json:"moved"`
	Left  map[string]int `json:"left"`
	// More is set if a limit was reached before the end of the queue.
	More bool `json:"more"`
}

// Unit is a unit of work that spans requests.
type Unit struct {
	ID string `json:"id"`
	// IdleSeconds is how long the unit may go unused before it is backed out.
	IdleSeconds float64 `json:"idleSeconds"`
}

// MQSCResult is the outcome of one MQSC command.
type MQSCResult struct {
	// Completion is 0, or 2 if the command failed.
	Completion int   `json:"completion"`
	Reason     int32 `json:"reason"`
	// Syntax is set if the command failed because it is not MQSC.
	Syntax bool `json:"syntax,omitempty"`
	// Text is the lines that runmqsc would print.
	Text []string `json:"text"`
}

// Status is the state of a queue manager.
type Status struct {
	QMgr    string `json:"qmgr"`
	Version string `json:"version,omitempty"`
	// Ready says that a durable put would succeed; if not, Problem says why.
	Ready   bool          `json:"ready"`
	Problem string        `json:"problem,omitempty"`
	Queues  []QueueStatus `json:"queues"`
	Sinks   []SinkStatus  `json:"sinks"`
	// Channels are the senders and receivers that have a status.
	Channels []ChannelStatus `json:"channels,omitempty"`
	Storage  Storage         `json:"storage"`
	// LostCopies are those that nobody has acknowledged, the ones of deleted queues included.
	LostCopies []LostCopies `json:"lostCopies,omitempty"`
	// Dropped counts the reports, events and publications that had nowhere to go.
	Dropped uint64 `json:"dropped"`
	// Replication is absent for a server on one disk. A standby has no queues, sinks or storage to report.
	Replication *Replication `json:"replication,omitempty"`
}

// The roles of an instance.
const (
	RoleLeader  = "leader"
	RoleStandby = "standby"
)

// Replication is an instance's place among those that share a queue manager.
type Replication struct {
	Role     string `json:"role"`
	Instance string `json:"instance"`
	// Leader is the instance that leads, if one is known to.
	Leader string `json:"leader,omitempty"`
	// Epoch grows by one at each failover.
	Epoch uint64 `json:"epoch"`
	// LagRecords and LagBytes are how far a standby is behind the stream.
	LagRecords int64 `json:"lagRecords"`
	LagBytes   int64 `json:"lagBytes"`
	// Connected says that a NATS server is in reach.
	Connected bool   `json:"connected"`
	Trouble   string `json:"trouble,omitempty"`
	// Warnings are the ways in which the set-up cannot keep the promise.
	Warnings []string `json:"warnings,omitempty"`
	// Standbys are those that the leader hears from.
	Standbys []Standby `json:"standbys,omitempty"`
	// Takeovers counts the times that this process has become the leader.
	Takeovers   int64  `json:"takeovers"`
	Stream      string `json:"stream"`
	StreamBytes int64  `json:"streamBytes"`
}

// Standby is an instance that follows the leader.
type Standby struct {
	Instance   string `json:"instance"`
	LagRecords int64  `json:"lagRecords"`
	LagBytes   int64  `json:"lagBytes"`
}

// ChannelStatus is the state of one message channel. Its counts are those of its latest connection.
type ChannelStatus struct {
	Name string `json:"name"`
	// Type is SDR or RCVR, and State is DISPLAY CHSTATUS's STATUS in lower case.
	Type         string    `json:"type"`
	State        string    `json:"state"`
	Problem      string    `json:"problem,omitempty"`
	ConnName     string    `json:"connName,omitempty"`
	RemoteQMgr   string    `json:"remoteQmgr,omitempty"`
	XmitQueue    string    `json:"xmitQueue,omitempty"`
	Backlog      int64     `json:"backlog"`
	InDoubt      bool      `json:"inDoubt"`
	LastSequence int32     `json:"lastSequence"`
	Messages     int64     `json:"messages"`
	Batches      int64     `json:"batches"`
	LastMessage  time.Time `json:"lastMessage,omitzero"`
}

// QueueStatus is the state of one local queue. Its counts start with the process, but for LostCopies.
type QueueStatus struct {
	Name string `json:"name"`
	// Type is "local" or "transmission".
	Type          string       `json:"type"`
	Depth         int          `json:"depth"`
	MaxDepth      int          `json:"maxDepth"`
	Uncommitted   int          `json:"uncommitted"`
	InputHandles  int          `json:"inputHandles"`
	OutputHandles int          `json:"outputHandles"`
	StreamQueue   string       `json:"streamQueue,omitempty"`
	StreamQoS     string       `json:"streamQoS,omitempty"`
	StreamRoute   *StreamRoute `json:"streamRoute,omitempty"`
	Puts          uint64       `json:"puts"`
	Gets          uint64       `json:"gets"`
	Expired       uint64       `json:"expired"`
	Copies        uint64       `json:"copies"`
	LostCopies    []LostCopies `json:"lostCopies,omitempty"`
	LastPut       time.Time    `json:"lastPut,omitzero"`
	LastGet       time.Time    `json:"lastGet,omitzero"`
	OldestPut     time.Time    `json:"oldestPut,omitzero"`
	Sinks         []string     `json:"sinks,omitempty"`
}

// StreamRoute is where a stream queue that is not a local queue leads.
type StreamRoute struct {
	// Type is "alias", "topic" or "remote", or else "broken", and Problem says why.
	Type string `json:"type"`
	// Queues are the local ones that may get a copy, and that the caller may display.
	Queues      []string `json:"queues,omitempty"`
	Topic       string   `json:"topic,omitempty"`
	RemoteQueue string   `json:"remoteQueue,omitempty"`
	RemoteQMgr  string   `json:"remoteQmgr,omitempty"`
	Problem     string   `json:"problem,omitempty"`
}

// SinkStatus is the state of one sink.
type SinkStatus struct {
	Name  string `json:"name"`
	Kind  string `json:"kind,omitempty"`
	Queue string `json:"queue"`
	// From is the other queue manager that Queue is on, and its addresses.
	From  string `json:"from,omitempty"`
	State string `json:"state"`
	// Problem says what is wrong, and NextStep what to do about it.
	Problem       string    `json:"problem,omitempty"`
	NextStep      string    `json:"nextStep,omitempty"`
	Since         time.Time `json:"since,omitzero"`
	Backlog       int       `json:"backlog"`
	OldestPut     time.Time `json:"oldestPut,omitzero"`
	Delivered     uint64    `json:"delivered"`
	DeadLettered  uint64    `json:"deadLettered"`
	Skipped       uint64    `json:"skipped"`
	Filtered      uint64    `json:"filtered"`
	Overflowed    uint64    `json:"overflowed"`
	Expired       uint64    `json:"expired"`
	NonPersistent uint64    `json:"nonPersistent"`
	LostAtStop    uint64    `json:"lostAtStop"`
}

// Storage describes the journal.
type Storage struct {
	DiskBytes     int64 `json:"diskBytes"`
	LiveBytes     int64 `json:"liveBytes"`
	AppendedBytes int64 `json:"appendedBytes"`
	Syncs         int64 `json:"syncs"`
	Full          bool  `json:"full"`
}

// SinkAction is something that an operator does to a sink.
type SinkAction string

// The actions on a sink.
const (
	SinkPause  SinkAction = "pause"
	SinkResume SinkAction = "resume"
	SinkSkip   SinkAction = "skip"
	SinkReset  SinkAction = "reset"
	SinkRemove SinkAction = "remove"
)

// SinkResult says in words what a SinkAction did.
type SinkResult struct {
	Message string `json:"message"`
}
