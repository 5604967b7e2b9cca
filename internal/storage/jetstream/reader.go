package jetstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// One pull is outstanding at a time, so these bound a standby's memory.
const (
	pullRecords = 1024
	pullBytes   = 4 << 20
)

// errEnough ends a read early.
var errEnough = errors.New("enough has been read")

// reader reads the stream in order, through a consumer that is only a quick way to get
// messages: any replica may serve it, and it may vanish. Whatever it fails to deliver,
// or delivers wrong, is asked of the stream's leader.
type reader struct {
	*stream
	consumer string
	inbox    *nats.Subscription
	next     uint64 // what the consumer delivers next
}

// read passes records to take, from a sequence on, for a short while. The stream is
// known to reach last. It returns take's error, or why it could read nothing that is there.
func (r *reader) read(ctx context.Context, from, last uint64, take func(record) error) error {
	if r.inbox != nil && r.next != from {
		r.close()
	}
	if r.inbox != nil || r.open(ctx, from) == nil {
		if err := r.pull(ctx, take); err != nil && !errors.Is(err, ErrHalted) || err == nil && r.next > from {
			return err
		}
		from = r.next
	} else if from > last {
		pause(ctx, r.timing.Heartbeat)
	}
	for began := time.Now(); from <= last && time.Since(began) < r.timing.Resend; from++ {
		record, err := r.get(ctx, messageQuery{Seq: from})
		if err == nil {
			err = take(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) open(ctx context.Context, from uint64) error {
	name := rand.Text()
	err := r.call(ctx, "CONSUMER.CREATE."+r.name+"."+name, map[string]any{"stream_name": r.name, "config": js.ConsumerConfig{
		Name: name, DeliverPolicy: js.DeliverByStartSequencePolicy, OptStartSeq: from, AckPolicy: js.AckNonePolicy,
		Replicas: 1, MemoryStorage: true, InactiveThreshold: 5 * r.timing.Resend,
	}}, new(apiResponse))
	if err != nil {
		return err
	}
	r.consumer, r.next = name, from
	r.inbox, err = r.conn.SubscribeSync(r.conn.NewInbox())
	return err
}

// pull returns only take's error. After any mishap it gives up the consumer.
func (r *reader) pull(ctx context.Context, take func(record) error) error {
	inStep := false
	defer func() {
		if !inStep {
			r.close()
		}
	}()
	expires := 2 * r.timing.Heartbeat
	request, _ := json.Marshal(map[string]any{"batch": pullRecords, "max_bytes": pullBytes, "expires": expires})
	if r.conn.PublishRequest(js.DefaultAPIPrefix+"CONSUMER.MSG.NEXT."+r.name+"."+r.consumer, r.inbox.Subject, request) != nil {
		pause(ctx, r.timing.Heartbeat)
		return nil //nolint:nilerr // The caller asks the stream's leader.
	}
	for ctx.Err() == nil {
		m, err := r.inbox.NextMsg(expires + r.timing.Resend)
		if err != nil {
			pause(ctx, retryPause)
			return nil //nolint:nilerr // Likewise.
		}
		if m.Reply == "" {
			// A pull that ends with anything to spare says how much. Other statuses are the consumer's end.
			inStep = m.Header.Get("Nats-Pending-Messages") != ""
			return nil
		}
		record, err := parseRecord(r.next, m.Data)
		if err != nil {
			return nil //nolint:nilerr // Likewise.
		}
		if err := take(record); err != nil {
			return err
		}
		r.next++
	}
	return nil
}

// close leaves the consumer to expire.
func (r *reader) close() {
	if r.inbox != nil {
		_ = r.inbox.Unsubscribe()
		r.inbox = nil
	}
}
