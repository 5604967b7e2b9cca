package kafka

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/testenv"
)

// Client returns a super user's client, which is closed when the test ends.
// The options come after the defaults, so they can name another listener.
func (b *Broker) Client(t testing.TB, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := b.newClient(opts...)
	testenv.Require(t, err)
	t.Cleanup(client.Close)
	return client
}

// Admin returns a super user's admin client, for topics and ACLs.
func (b *Broker) Admin(t testing.TB) *kadm.Client {
	t.Helper()
	return kadm.NewClient(b.Client(t))
}

// CreateTopic creates a topic and waits until its partitions have a leader.
func (b *Broker) CreateTopic(t testing.TB, topic string, partitions int32) {
	t.Helper()
	admin := b.Admin(t)
	_, err := admin.CreateTopic(t.Context(), partitions, 1, nil, topic)
	testenv.Require(t, err)
	testenv.Eventually(t, "leaders for "+topic, func() error {
		_, err := stableOffsets(t.Context(), admin, topic)
		return err
	})
}

// ReadCommitted returns all that a read_committed consumer can now read from
// the topic, each partition in order. It fails the test if there is no such topic.
func (b *Broker) ReadCommitted(t testing.TB, topic string) []*kgo.Record {
	t.Helper()
	records, err := b.ReadToEnd(t.Context(), topic)
	testenv.Require(t, err)
	return records
}

// ReadToEnd is ReadCommitted for callers that poll, as it returns its error.
// Kafka writes a transaction's markers just after it acknowledges the commit,
// so the latest transaction may take a moment to show.
func (b *Broker) ReadToEnd(ctx context.Context, topic string) ([]*kgo.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
	defer cancel()
	client, err := b.newClient(
		kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(100*time.Millisecond),
		// The last offset of a transactional topic is a marker. Without seeing
		// it, the end cannot be told from a slow broker.
		kgo.KeepControlRecords(),
	)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ends, err := stableOffsets(ctx, kadm.NewClient(client), topic)
	if err != nil {
		return nil, err
	}
	var records []*kgo.Record
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read %s: %w", topic, err)
		}
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
			if record.Offset+1 >= ends[record.Partition] {
				delete(ends, record.Partition)
			}
		}
	}
	return records, nil
}

// stableOffsets returns the last stable offset of each partition that has records.
func stableOffsets(ctx context.Context, admin *kadm.Client, topic string) (map[int32]int64, error) {
	listed, err := admin.ListCommittedOffsets(ctx, topic)
	if err == nil {
		err = listed.Error()
	}
	if err != nil {
		return nil, fmt.Errorf("find the end of %s: %w", topic, err)
	}
	ends := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			ends[end.Partition] = end.Offset
		}
	})
	return ends, nil
}

func (b *Broker) newClient(opts ...kgo.Opt) (*kgo.Client, error) {
	defaults := []kgo.Opt{kgo.SeedBrokers(b.Addr), kgo.MetadataMinAge(50 * time.Millisecond)}
	return kgo.NewClient(append(defaults, opts...)...)
}
