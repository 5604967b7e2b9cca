package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

var (
	errNoTransactions = errors.New("the brokers do not support transactions; " + stepAtLeastOnce)
	errSpent          = errors.New("a commit had to be sent twice; the sink reconnects to shut out the first")
)

// produceError is Kafka's refusal of a record.
type produceError struct {
	topic string
	err   error
}

func (e *produceError) Error() string { return fmt.Sprintf("write to topic %s: %v", e.topic, e.err) }

func (e *produceError) Unwrap() error { return e.err }

// fence takes a new producer epoch. When it returns, every earlier transaction
// of this id has committed or aborted, and no late request can change that.
func (c *connection) fence(ctx context.Context) error {
	err := c.watch(ctx, stepLimit, func(ctx context.Context) error {
		id, _, err := c.client.ProducerID(ctx)
		// The client reports a broker without the request as id -1 and no error.
		if err == nil && id < 0 || ctx.Err() == nil && c.lacksCommitRequest(ctx) {
			return errNoTransactions
		}
		return err
	})
	if errors.Is(err, errStalled) {
		err = fmt.Errorf("%w; on fewer than three brokers, lower transaction.state.log.replication.factor and transaction.state.log.min.isr", err)
	}
	if err != nil {
		return fmt.Errorf("start transactional id %s: %w", c.transactionalID, err)
	}
	return nil
}

// lacksCommitRequest catches brokers that hand out producer ids for idempotence alone.
func (c *connection) lacksCommitRequest(ctx context.Context) bool {
	response, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, c.client)
	return err == nil && response.ErrorCode == 0 && !kversion.FromApiVersionsResponse(response).HasKey(kmsg.EndTxn.Int16())
}

func (c *connection) stateRecord(key string, value []byte) *kgo.Record {
	return &kgo.Record{Topic: c.stateTopic, Partition: statePartition, Key: []byte(key), Value: value}
}

// transact commits the records and a state record, all or none. After a
// *produceError no commit was sent; after any other error the outcome is unknown.
func (c *connection) transact(ctx context.Context, records []*kgo.Record, last *kgo.Record) error {
	if c.spent {
		return errSpent
	}
	return c.watch(ctx, batchLimit, func(ctx context.Context) error {
		if err := c.client.BeginTransaction(); err != nil {
			return fmt.Errorf("begin a transaction: %w", err)
		}
		// Where a stray commit could end this transaction early, the marker
		// waits for the records, so that it never vouches for missing ones.
		// Elsewhere it travels with them, which saves a round trip.
		if !c.epochPerTransaction {
			if _, err := c.produce(ctx, records); err != nil {
				return err
			}
			records = nil
		}
		// The client would commit whatever succeeded, so every result is checked first.
		if _, err := c.produce(ctx, append(records, last)); err != nil {
			return err
		}
		return c.commit(ctx)
	})
}

// commit ends the transaction. The client resends an unanswered commit unseen,
// and unless the epoch changes, the original can still arrive and commit part
// of the next batch.
func (c *connection) commit(ctx context.Context) error {
	sent := c.events.commitsSent.Load()
	_, epoch, err := c.client.ProducerID(ctx)
	if err == nil {
		err = c.client.EndTransaction(ctx, kgo.TryCommit)
	}
	if err != nil {
		return fmt.Errorf("commit a transaction: %w", err)
	}
	c.spent = c.events.commitsSent.Load() != sent+1
	_, next, err := c.client.ProducerID(ctx)
	c.epochPerTransaction = err == nil && next != epoch
	return nil
}

// publish writes records outside any transaction, and says how many, counted
// from the first, Kafka acknowledged.
func (c *connection) publish(ctx context.Context, records []*kgo.Record) (held int, err error) {
	err = c.watch(ctx, batchLimit, func(ctx context.Context) (err error) {
		held, err = c.produce(ctx, records)
		return err
	})
	return held, err
}

// produce returns once the client has finished with every record. It runs under watch.
func (c *connection) produce(ctx context.Context, records []*kgo.Record) (held int, err error) {
	var (
		pending sync.WaitGroup
		mu      sync.Mutex
		failed  map[*kgo.Record]bool
	)
	finish := func(record *kgo.Record, cause error) {
		defer pending.Done()
		if cause == nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		// The first failure is the cause, and later ones may be its effects. But
		// a verdict on a message must not hide behind the marker's failure.
		if err == nil || record.Topic != c.stateTopic && blamesRecord(cause) {
			err = &produceError{record.Topic, cause}
		}
		if failed == nil {
			failed = map[*kgo.Record]bool{}
		}
		failed[record] = true
	}
	pending.Add(len(records))
	for _, record := range records {
		c.client.Produce(ctx, record, finish)
	}
	_ = c.client.Flush(ctx) // If ctx ends, the watchdog closes the client, which fails the records.
	pending.Wait()
	if err != nil {
		return slices.IndexFunc(records, func(r *kgo.Record) bool { return failed[r] }), err
	}
	return len(records), nil
}
