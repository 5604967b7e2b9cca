package mqcore

import (
	"maps"
	"slices"
	"time"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// QueueStatus is a local queue at one moment. Its counts start with the manager.
type QueueStatus struct {
	Name string
	// Usage is USAGE, and Description is DESCR.
	Usage, Description string
	// Depth is CURDEPTH, which counts uncommitted puts and not uncommitted gets. MaxDepth
	// is MAXDEPTH, or the largest there is if that is a default which copies for a sink may pass.
	Depth, MaxDepth int
	// Uncommitted counts the puts and gets of open units of work.
	Uncommitted                 int
	InputHandles, OutputHandles int
	StreamQueue, StreamQoS      string
	// StreamRoute is nil unless StreamQueue names something other than a local queue.
	StreamRoute *StreamRoute

	Puts, Gets, Expired uint64
	// Copies and LostCopies count what this queue has streamed, and failed to. LostCopies outlasts a restart.
	Copies     uint64
	LostCopies map[message.Reason]uint64

	LastPut, LastGet time.Time
	// OldestPut is the put time of the message that has waited longest.
	OldestPut time.Time
	// Claims names the sinks that drain the queue.
	Claims []string
}

// QueueStatus returns the status of one local queue.
func (c *Conn) QueueStatus(name string) (status QueueStatus, err error) {
	err = c.locked(func() error {
		_, err := c.authorized(AccessDisplay, LocalQueue, name)
		if err == nil {
			status = c.m.statusOf(c.m.queues[name], c.m.lostCopyTotals()[name])
		}
		return err
	})
	return status, err
}

// QueueStatuses returns the status of each local queue that the connection may
// display, by name.
func (c *Conn) QueueStatuses() (statuses []QueueStatus, err error) {
	err = c.locked(func() error {
		lost := c.m.lostCopyTotals()
		for _, name := range slices.Sorted(maps.Keys(c.m.queues)) {
			if q := c.m.queues[name]; q != nil && q.entries != nil && c.allowed(AccessDisplay, LocalQueue, name) {
				statuses = append(statuses, c.m.statusOf(q, lost[name]))
			}
		}
		return nil
	})
	return statuses, err
}

// statusOf lets go of the lock, to read the oldest message.
func (m *Manager) statusOf(q *queue, lost map[message.Reason]uint64) QueueStatus {
	status := QueueStatus{
		Name: q.name, Depth: q.depth(), MaxDepth: m.depthLimit(q), Uncommitted: q.uncommitted(),
		Usage: q.definition.Attributes["USAGE"], Description: q.definition.Attributes["DESCR"],
		InputHandles: q.inputs, OutputHandles: q.outputs,
		StreamQueue: q.streamQ, StreamQoS: string(q.streamQoS), StreamRoute: m.streamRoute(q),
		Puts: q.puts, Gets: q.gets, Expired: q.expired,
		Copies: q.copies, LostCopies: lost,
		LastPut: q.lastPut, LastGet: q.lastGet, Claims: q.claimNames(),
	}
	status.OldestPut = m.putTimeOf(oldestAfter(q, &[store.Lanes]uint64{}))
	return status
}
