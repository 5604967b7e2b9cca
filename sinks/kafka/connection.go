package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/internal/support/tlsconfig"
)

const (
	dialLimit = 3 * time.Second
	// patience is how long a step runs before the brokers are asked for a sign
	// of life, and answerLimit is how long they have to give one.
	patience    = 2 * time.Second
	answerLimit = 5 * time.Second
	// stepLimit bounds each step of opening while the brokers are alive.
	stepLimit = 20 * time.Second
	// batchLimit bounds a batch, and is also the transaction timeout.
	batchLimit = 40 * time.Second

	statePartition = 0
)

var errStalled = errors.New("the brokers are up but have not finished")

// connection is one Kafka client. It is discarded after any error.
type connection struct {
	client  *kgo.Client
	close   func()
	brokers []string
	events  clientEvents

	stateTopic      string
	transactionalID string
	// maxBatchBytes maps a topic to its limit. The client reads it at the topic's first record.
	maxBatchBytes sync.Map
	// assumedBatchBytes, unless 0, is the limit of a topic whose configuration the sink may not read.
	assumedBatchBytes int
	// epochPerTransaction says that the brokers bump the epoch at each commit (KIP-890).
	epochPerTransaction bool
	// spent says that a commit was sent twice, so that no more may be written in this epoch.
	spent bool
}

func newConnection(s Settings, transactionalID string) (*connection, error) {
	tlsConfig, tlsErr := tlsconfig.Load(s.TLS)
	mechanism, saslErr := s.SASL.mechanism()
	codec, codecErr := s.codec()
	if err := errors.Join(tlsErr, saslErr, codecErr); err != nil {
		return nil, err
	}
	c := &connection{brokers: s.Brokers, transactionalID: transactionalID}
	if s.asProducer {
		c.assumedBatchBytes = max(s.MaxRecordBytes, defaultMaxBatchBytes)
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(s.Brokers...),
		kgo.ClientID(s.ClientID),
		kgo.WithHooks(&c.events),
		kgo.DisableClientMetrics(),
		kgo.DialTimeout(dialLimit),
		kgo.DialTLSConfig(tlsConfig),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return 10 * time.Millisecond << min(tries, 6) }),
		kgo.MetadataMinAge(100 * time.Millisecond),

		// The drain loop has already gathered and bounded the batch.
		kgo.ManualFlushing(),
		kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.ProducerBatchCompression(codec),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			known, _ := c.maxBatchBytes.Load(topic)
			if limit, ok := known.(int32); ok {
				return limit
			}
			return defaultMaxBatchBytes
		}),
	}
	if mechanism != nil {
		options = append(options, kgo.SASL(mechanism))
	}
	if transactionalID != "" {
		c.stateTopic = s.StateTopic
		options = append(options,
			kgo.TransactionalID(transactionalID),
			kgo.TransactionTimeout(batchLimit),
			kgo.ConcurrentTransactionsBackoff(2*time.Millisecond),
			kgo.RecordPartitioner(partitioner{s.StateTopic}),
			kgo.FetchIsolationLevel(kgo.ReadCommitted()),
			kgo.FetchMaxWait(100*time.Millisecond),
			kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
			// They show progress through a run of aborted transactions.
			kgo.KeepControlRecords(),
		)
	}
	var err error
	if c.client, err = kgo.NewClient(options...); err != nil {
		return nil, err
	}
	c.close = sync.OnceFunc(c.client.Close)
	return c, nil
}

// partitioner leaves state records in the partition that they name. Others go
// where Java's producer would put them, which is also the client's default.
type partitioner struct{ stateTopic string }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.stateTopic {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return kgo.UniformBytesPartitioner(64<<10, true, true, nil).ForTopic(topic)
}

// clientEvents notes what the client does unseen.
type clientEvents struct {
	commitsSent atomic.Int64
	// connectErr is the outcome of the latest attempt to connect.
	connectErr atomic.Pointer[error]
}

func (e *clientEvents) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	e.connectErr.Store(&err)
}

func (e *clientEvents) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if key == kmsg.EndTxn.Int16() {
		e.commitsSent.Add(1)
	}
}

// cause prefers the reason why the client cannot connect to a mere timeout.
func (e *clientEvents) cause(err error) error {
	if last := e.connectErr.Load(); last != nil && *last != nil && !errors.Is(*last, context.Canceled) {
		return *last
	}
	return err
}

// watch runs a step under a watchdog. The client retries some requests for ever
// and ignores cancellation of others, so the watchdog closes it when ctx ends,
// the limit passes or the brokers stop answering.
func (c *connection) watch(ctx context.Context, limit time.Duration, step func(context.Context) error) error {
	stepCtx, cancel := context.WithCancelCause(ctx)
	stepDone := errors.New("step done")
	var watchdog sync.WaitGroup
	watchdog.Go(func() {
		cancel(c.supervise(stepCtx, limit))
		if !errors.Is(context.Cause(stepCtx), stepDone) {
			c.close()
		}
	})
	err := step(stepCtx)
	cancel(stepDone)
	watchdog.Wait()
	if cause := context.Cause(stepCtx); !errors.Is(cause, stepDone) {
		return cause
	}
	return err
}

// supervise returns when ctx ends, or sooner with a reason to give up.
func (c *connection) supervise(ctx context.Context, limit time.Duration) error {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(patience):
		}
		if _, err := c.metadata(ctx); err != nil {
			return err
		}
	}
	return c.events.cause(fmt.Errorf("%w after %v", errStalled, limit))
}

// metadata describes the cluster and the named topics, bypassing the client's
// cache. It fails within seconds if no broker answers.
func (c *connection) metadata(ctx context.Context, topics ...string) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would ask for every topic.
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	response, err := request.RequestWith(limited, c.client)
	switch {
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		if err = c.events.cause(err); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v", answerLimit)
		}
	}
	return nil, fmt.Errorf("cannot reach Kafka at %s: %w", strings.Join(c.brokers, ","), err)
}
