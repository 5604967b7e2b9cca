package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
)

// link is one connection with a queue open exclusively. After any error from it
// the unit of work is unknown, so it must be closed, which backs that out.
type link struct {
	conn  *mqclient.Conn
	queue *mqclient.Queue
	// unit counts the messages got and not committed, of which limit fit.
	unit, limit int
}

// errUnitFull says that MAXUMSGS is lower than was thought. The unit has been
// backed out, and the limit lowered.
var errUnitFull = errors.New("the unit of work is full")

// dial looks at mustBeEmpty first, so as not to lock out the connector that must empty it.
func dial(ctx context.Context, settings mqclient.Settings, queue, mustBeEmpty string) (_ *link, err error) {
	k := &link{limit: maxRemoteBatch}
	if k.conn, err = mqclient.Dial(ctx, settings); err != nil {
		return nil, err
	}
	if err = checkEmpty(ctx, k.conn, mustBeEmpty); err == nil {
		k.queue, err = k.conn.Open(ctx, queue, mqclient.OpenOptions{Input: true, Exclusive: true, Browse: true, Inquire: true})
	}
	if err != nil {
		k.close()
		return nil, err
	}
	// A user who may not inquire learns the limit by meeting it.
	if limit, err := k.conn.MaxUncommitted(ctx); err == nil && limit > 0 {
		k.limit = min(k.limit, limit)
	}
	return k, nil
}

func (k *link) close() { _ = k.conn.Close() } // The far end backs out when the socket ends, too.

// read returns false if no message is available.
func (k *link) read(ctx context.Context, o mqclient.GetOptions) (sighting, bool, error) {
	m, err := k.queue.Get(ctx, o)
	if errors.Is(err, message.ReasonNoMsgAvailable) {
		return sighting{}, false, nil
	} else if err != nil {
		return sighting{}, false, err
	}
	return sight(m, k.queue.Token()), true, nil
}

// get adds the first message with a MsgId, or with any if that is zero, to the unit.
func (k *link) get(ctx context.Context, id message.ID) (sighting, bool, error) {
	s, found, err := k.read(ctx, mqclient.GetOptions{Syncpoint: true, MsgID: id})
	if errors.Is(err, message.ReasonSyncpointLimitReached) && k.unit > 0 {
		k.limit = k.unit
		if err = k.backout(ctx); err == nil {
			err = errUnitFull
		}
	}
	if found {
		k.unit++
	}
	return s, found, err
}

// browse shows the messages with a MsgId, or all if that is zero, while more returns true.
func (k *link) browse(ctx context.Context, id message.ID, more func(sighting) bool) error {
	for first := true; ; first = false {
		s, found, err := k.read(ctx, mqclient.GetOptions{BrowseFirst: first, BrowseNext: !first, MsgID: id})
		if !found || !more(s) {
			return err
		}
	}
}

// await waits a while for a message. It browses, so that an interruption cannot
// leave a message in the unit that nobody has seen.
func (k *link) await(ctx context.Context, wait time.Duration) error {
	_, _, err := k.read(ctx, mqclient.GetOptions{BrowseFirst: true, Wait: wait})
	return err
}

// find browses for entries, and returns their sightings, with no Message for those that have gone.
func (k *link) find(ctx context.Context, entries []entry) ([]sighting, error) {
	found, wanted := make([]sighting, len(entries)), map[message.ID]int{}
	for _, e := range entries {
		wanted[e.msgID()]++
	}
	for id, n := range wanted {
		err := k.browse(ctx, id, func(s sighting) bool {
			for i, e := range entries {
				if found[i].Message == nil && e.is(s) {
					found[i], n = s, n-1
					break
				}
			}
			return n > 0
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (k *link) backout(ctx context.Context) error {
	if k.unit == 0 {
		return nil
	}
	k.unit = 0
	return k.conn.Backout(ctx)
}

func (k *link) commit(ctx context.Context) error {
	k.unit = 0
	if err := k.conn.Commit(ctx); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}
