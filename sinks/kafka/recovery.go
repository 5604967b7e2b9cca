package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/sinks"
)

// probeSuffix follows the transactional id in a probe's key. A probe is a
// tombstone, so compaction leaves nothing of it.
const probeSuffix = "/probe"

// recoverProgress brings s.state up to date with Kafka. It is the one path for
// a first start, a restart and every error.
func (s *sink) recoverProgress(ctx context.Context, inDoubt *sinks.Batch) error {
	cluster, err := s.conn.clusterID(ctx)
	if err != nil {
		return err
	}
	if differ(s.state.ClusterID, cluster) {
		return unrecognised("the brokers belong to cluster %s, but this sink has been writing to cluster %s", cluster, s.state.ClusterID)
	}
	// Fencing comes early, because a transaction left open by a crash holds up consumers.
	if err := s.conn.fence(ctx); err != nil {
		return err
	}
	// The last to fence wins, even a deposed leader. Only the true one can write to the journal,
	// so whoever gets past this has an older epoch than any later leader, and Kafka refuses its
	// late records and commits. A late fence only aborts a transaction, which is then in doubt.
	if err := s.session.Save(s.state.encode()); err != nil {
		return fmt.Errorf("save the sink's progress: %w", err)
	}
	now, err := s.prepareTopics(ctx)
	if err != nil {
		return err
	}
	now.ClusterID, now.TransactionalID = cluster, s.conn.transactionalID
	next, err := s.state.movedTo(now, inDoubt != nil)
	if err != nil {
		return err
	}
	var from int64
	if next.Marker != nil {
		from = next.Marker.Offset
	}
	found, err := s.conn.lastMarker(ctx, from)
	if err != nil {
		return err
	}
	if err := next.checkMarker(found, inDoubt); err != nil {
		return err
	}
	next.Marker = found
	s.state = next
	if found == nil {
		return s.commit(ctx, sinks.Batch{}, nil, refusals{})
	}
	return nil
}

// lastMarker returns the sink's last committed marker at or after an offset, or nil.
//
// A read_committed reader's end of the log stops at the oldest open transaction
// of any producer, so reading "to the end" could miss a committed marker. The
// end is fixed instead by a probe, committed after the fence.
func (c *connection) lastMarker(ctx context.Context, from int64) (*position, error) {
	probe := c.stateRecord(c.transactionalID+probeSuffix, nil)
	if err := c.transact(ctx, nil, probe); err != nil {
		return nil, err
	}
	if from > probe.Offset {
		return nil, nil
	}
	c.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{c.stateTopic: {statePartition: kgo.NewOffset().At(from)}})
	defer c.client.RemoveConsumePartitions(map[string][]int32{c.stateTopic: {statePartition}})

	var last *kgo.Record
	for next := from; next <= probe.Offset; {
		fetches, err := c.poll(ctx)
		if err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() && string(record.Key) == c.transactionalID {
				last = record
			}
			next = record.Offset + 1
		}
	}
	if last == nil {
		return nil, nil
	}
	return parseMarker(last.Value, last.Offset)
}

func (c *connection) poll(ctx context.Context) (fetches kgo.Fetches, err error) {
	err = c.watch(ctx, stepLimit, func(ctx context.Context) error {
		fetches = c.client.PollFetches(ctx)
		return fetches.Err()
	})
	if errors.Is(err, errStalled) {
		err = fmt.Errorf("%w; another producer's open transaction may be in the way, which Kafka aborts within a minute", err)
	}
	if err != nil {
		return nil, fmt.Errorf("read topic %s: %w", c.stateTopic, err)
	}
	return fetches, nil
}
