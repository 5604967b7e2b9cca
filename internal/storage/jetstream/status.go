package jetstream

// Role is what a member is doing.
type Role string

// The roles.
const (
	Leader  Role = "leader"
	Standby Role = "standby"
)

// Status is a member's view of the cluster at one moment.
type Status struct {
	Role     Role
	Instance string
	// Leader is the instance that leads, or blank if none is heard.
	Leader string
	// Epoch counts the stream's failovers, and Takeovers those by this member since it joined.
	Epoch     uint64
	Takeovers int64
	// LagRecords and LagBytes are what the stream has and this member's folder lacks.
	LagRecords, LagBytes int64
	// Connected is set while there is a connection to NATS.
	Connected bool
	// Trouble, unless blank, says what keeps this member from following or leading.
	Trouble string
	// Warnings say where the stream's and the cluster's settings weaken the promise.
	Warnings []string
	// Standbys are those that the leader hears from.
	Standbys []StandbyStatus
	// Stream is the stream's name, and StreamBytes its size.
	Stream      string
	StreamBytes int64
}

// StandbyStatus is how far a standby is behind.
type StandbyStatus struct {
	Instance             string
	LagRecords, LagBytes int64
}
