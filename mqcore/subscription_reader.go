package mqcore

import (
	"errors"
	"hash/fnv"

	"mqbridge/mqcore/message"
)

// ID names the subscription to Conn.OpenSubscriptionQueue.
func (s *Subscriber) ID() message.ID { return s.conn.m.subscriptionID(s.name) }

func (m *Manager) subscriptionID(name string) message.ID {
	hash := fnv.New64a()
	_, _ = hash.Write(append(m.run[:len(m.run):len(m.run)], name...)) // It never fails.
	return m.idWith(hash.Sum64())
}

// OpenSubscriptionQueue opens the queue of a subscription that a Subscriber has open,
// so that several connections can share its work. It needs the authority that
// resuming the subscription would. Pooled sessions keep such handles while they are
// idle, so these do not stop the subscription from being deleted, and then fail with QDeleted.
func (c *Conn) OpenSubscriptionQueue(id message.ID) (handle *Queue, err error) {
	err = c.locked(func() error {
		if err := c.checkHandleLimit(); err != nil {
			return err
		}
		s := c.m.activeSubscription(id)
		if s == nil {
			return message.Errorf(message.ReasonNoSubscription, "no subscription with the id %s is open; its subscriber may have closed", id)
		}
		// That it is in use is checked last, and is what is wanted here.
		if err := c.checkResumable(s); !errors.Is(err, message.ReasonSubscriptionInUse) {
			return err
		}
		var to destination
		if err := c.resume(&to, s); err != nil {
			return err
		}
		options := subscriberOpen
		options.yields = isManaged(s.definition)
		handle = c.newHandle(to.hops[0].name, to, options)
		return nil
	})
	return handle, err
}

func (m *Manager) activeSubscription(id message.ID) *subscription {
	for _, s := range m.subscriptions {
		if s.active && m.subscriptionID(s.name) == id {
			return s
		}
	}
	return nil
}
