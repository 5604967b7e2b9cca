package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
)

// farQueue is a destination on another queue manager.
type farQueue struct {
	*mqclient.Queue
	// scope is where the name leads, so that a queue and its aliases count as one.
	scope string
	// held is what it had when it was opened, and what the run has put since.
	held map[message.Digest]holding
}

// holding counts the messages with one digest.
type holding struct {
	queued, put   int32
	notPersistent bool
}

// farQueues opens each destination once, and browses it then.
type farQueues struct {
	conn    *mqclient.Conn
	byName  map[string]*farQueue
	byScope map[string]*farQueue
}

func (f *farQueues) open(ctx context.Context, name string) (*farQueue, error) {
	if name == "" {
		return nil, errNoSourceQueue
	}
	if q := f.byName[name]; q != nil {
		return q, nil
	}
	handle, err := f.conn.Open(ctx, name, mqclient.OpenOptions{Output: true, SetAllContext: true})
	if errors.Is(err, message.ReasonNotAuthorized) {
		err = fmt.Errorf("%w; to keep each message's context the user needs +put and +setall on the queue, and +setall on the queue manager", err)
	}
	if err != nil {
		return nil, err
	}
	queue, qmgr := handle.Resolved()
	q := &farQueue{Queue: handle, scope: cmp.Or(queue, name) + "@" + cmp.Or(qmgr, f.conn.QMgr())}
	if same := f.byScope[q.scope]; same != nil {
		q.held = same.held
	} else if q.held, err = f.browse(ctx, name); err != nil {
		return nil, fmt.Errorf("%w; replay browses the queue so as not to put what is still there, which needs +browse and GET(ENABLED)", err)
	}
	f.byName[name], f.byScope[q.scope] = q, q
	return q, nil
}

func (f *farQueues) browse(ctx context.Context, name string) (map[message.Digest]holding, error) {
	held := map[message.Digest]holding{}
	q, err := f.conn.Open(ctx, name, mqclient.OpenOptions{Browse: true})
	if errors.Is(err, message.ReasonOptionNotValidForType) {
		return held, nil // A remote queue or a topic holds no messages.
	}
	if err != nil {
		return nil, err
	}
	for o := (mqclient.GetOptions{BrowseFirst: true}); ctx.Err() == nil; o = (mqclient.GetOptions{BrowseNext: true}) {
		msg, err := q.Get(ctx, o)
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			return held, q.Close(ctx)
		}
		if err != nil {
			return nil, err
		}
		digest := msg.Digest()
		h := held[digest]
		h.queued++
		h.notPersistent = h.notPersistent || msg.Persistence != message.Persistent
		held[digest] = h
	}
	return nil, ctx.Err()
}
