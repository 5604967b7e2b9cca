package main

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/testenv"
)

// A bareProducer is franz-go alone, with no queue to read and no progress to record.
type bareProducer struct {
	*feed
	client *kgo.Client
}

func newBareProducer(f *feed) bareProducer {
	return bareProducer{f, f.broker.Client(f.t,
		kgo.TransactionalID(f.topic), kgo.DefaultProduceTopic(f.topic),
		kgo.ProducerBatchCompression(kgo.SnappyCompression()), // the sink's default
		kgo.ConcurrentTransactionsBackoff(2*time.Millisecond))}
}

func bareRecords(bodies [][]byte, headers []kgo.RecordHeader) []*kgo.Record {
	records := make([]*kgo.Record, len(bodies))
	for i, body := range bodies {
		records[i] = &kgo.Record{Value: body, Headers: headers}
	}
	return records
}

func (p bareProducer) commit(ctx context.Context, records []*kgo.Record) error {
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	sent := kgo.AbortingFirstErrPromise(p.client)
	for _, record := range records {
		p.client.Produce(ctx, record, sent.Promise())
	}
	if err := p.client.Flush(ctx); err != nil {
		return err
	}
	if err := sent.Err(); err != nil {
		return err
	}
	return p.client.EndTransaction(ctx, kgo.TryCommit)
}

// rate sends n ready-made records, and returns how many it committed a second.
func (p bareProducer) rate(n int, headers []kgo.RecordHeader) float64 {
	const transactionSize = 5000 // the most that a sink takes
	records := bareRecords(p.issue(n), headers)
	began := time.Now()
	for batch := range slices.Chunk(records, transactionSize) {
		testenv.Require(p.t, p.commit(p.t.Context(), batch))
	}
	return float64(n) / time.Since(began).Seconds()
}
