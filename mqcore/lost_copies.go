package mqcore

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/storage/pack"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// spaceLostCopies has a key for each source and reason, named "SOURCE 2053". Its value is
// two varints: the total, and how many of those are acknowledged. The keys outlive their queues.
const spaceLostCopies = reservedSpaces + "lost-copies"

// DynamicSources stands for the source of the copies that dynamic queues with generated
// names have lost. A count for each would grow without bound.
const DynamicSources = "(dynamic)"

// LostCopies counts the copies that one source has lost for one reason, since the store was created.
type LostCopies struct {
	Source string
	Reason message.Reason
	// Total never falls. Acknowledged is the highest Total that an operator has acknowledged.
	Total, Acknowledged uint64
}

func lostCopiesName(source string, reason message.Reason) string {
	return source + " " + strconv.Itoa(int(reason))
}

func (l LostCopies) key() store.KeyChange {
	value := binary.AppendUvarint(binary.AppendUvarint(nil, l.Total), l.Acknowledged)
	return store.KeyChange{Space: spaceLostCopies, Name: lostCopiesName(l.Source, l.Reason), Value: value}
}

func (m *Manager) lostCopiesOf(source string, reason message.Reason) LostCopies {
	lost := LostCopies{Source: source, Reason: reason}
	if value, stored := m.state.Key(spaceLostCopies, lostCopiesName(source, reason)); stored {
		r := pack.NewReader(value)
		lost.Total, lost.Acknowledged = r.Uvarint(), r.Uvarint()
	}
	return lost
}

func (m *Manager) allLostCopies() (all []LostCopies) {
	for name := range m.state.Keys(spaceLostCopies) {
		source, reason, _ := strings.Cut(name, " ")
		all = append(all, m.lostCopiesOf(source, message.Reason(number(reason))))
	}
	slices.SortFunc(all, func(a, b LostCopies) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Reason, b.Reason))
	})
	return all
}

// lostCopyTotals returns each Total, by source and reason.
func (m *Manager) lostCopyTotals() map[string]map[message.Reason]uint64 {
	totals := map[string]map[message.Reason]uint64{}
	for _, lost := range m.allLostCopies() {
		if totals[lost.Source] == nil {
			totals[lost.Source] = map[message.Reason]uint64{}
		}
		totals[lost.Source][lost.Reason] = lost.Total
	}
	return totals
}

// sourceName is the name under which the queue's lost copies are counted.
func (q *queue) sourceName() string {
	if q.dynamic && hasGeneratedSuffix(q.name) {
		return DynamicSources
	}
	return q.name
}

// addLostCopies makes the count of the copies that a unit's puts have lost a part of its commit.
func (m *Manager) addLostCopies(u *unit) {
	var counts []LostCopies
	for _, outcome := range u.streamed {
		if outcome.lost == nil {
			continue
		}
		source, reason := outcome.source.sourceName(), message.ReasonOf(outcome.lost)
		i := slices.IndexFunc(counts, func(l LostCopies) bool { return l.Source == source && l.Reason == reason })
		if i < 0 {
			i = len(counts)
			counts = append(counts, m.lostCopiesOf(source, reason))
		}
		counts[i].Total++
	}
	for _, count := range counts {
		u.commit.Keys = append(u.commit.Keys, count.key())
	}
}

func (m *Manager) logLostCopy(q *queue, cause error, now time.Time) {
	if now.Sub(q.lostCopiesLastReported).Abs() < dropLogInterval {
		return
	}
	q.lostCopiesLastReported = now
	m.logger.Warn("a copy was lost under STRMQOS(BESTEF); this is logged once a minute at most",
		"queue", q.name, "streamQueue", q.streamQ, "lost", m.lostCopiesOf(q.sourceName(), message.ReasonOf(cause)).Total, "error", cause)
}

// LostCopies returns the counts of the sources that the connection may display, by
// source and reason. Those of deleted queues are among them.
func (c *Conn) LostCopies() (all []LostCopies, err error) {
	err = c.locked(func() error {
		all = slices.DeleteFunc(c.m.allLostCopies(), func(l LostCopies) bool { return !c.allowed(AccessDisplay, LocalQueue, l.Source) })
		return nil
	})
	return all, err
}

// AcknowledgeLostCopies records that an operator has seen a Total. Copies lost since then
// stay unacknowledged, so a repeated call changes nothing. It is durable when it returns.
func (c *Conn) AcknowledgeLostCopies(source string, reason message.Reason, total uint64) (lost LostCopies, err error) {
	err = c.locked(func() error {
		if err := c.authorize(AccessChange, LocalQueue, source); err != nil {
			return err
		}
		lost = c.m.lostCopiesOf(source, reason)
		if total == 0 || total > lost.Total {
			return message.Errorf(message.ReasonOptionsError, "%s; give the source, reason and total that the status shows", lost.describe(total))
		}
		lost.Acknowledged = max(lost.Acknowledged, total)
		if err := c.m.write(&store.Commit{Keys: []store.KeyChange{lost.key()}}); err != nil {
			return err
		}
		return c.m.awaitDurable()
	})
	return lost, err
}

func (l LostCopies) describe(claimed uint64) string {
	if l.Total == 0 {
		return fmt.Sprintf("%.60q has lost no copies with reason %d", l.Source, int32(l.Reason))
	}
	return fmt.Sprintf("the total of the copies that %s has lost with reason %d is %d, not %d", l.Source, int32(l.Reason), l.Total, claimed)
}
