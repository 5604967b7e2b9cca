package drain

import (
	"errors"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Reach is where a message that is put to a name would arrive, before any streaming.
type Reach struct {
	// Queues are local: the one that the name resolves to, or a topic's subscribers'.
	Queues []string
	// QMgrs are the other queue managers for which it would wait on a transmission queue.
	QMgrs []string
	// Topic is the topic object, if the name is an alias of one.
	Topic string
}

// ReachOf follows aliases, remote definitions and subscriptions. Its error is
// the one that a put to the name would get.
func ReachOf(m *mqcore.Manager, conn *mqcore.Conn, name string) (Reach, error) {
	var reach Reach
	err := reach.add(m, conn, name, "", map[string]bool{})
	return reach, err
}

func (r *Reach) add(m *mqcore.Manager, conn *mqcore.Conn, name, qmgr string, topics map[string]bool) error {
	if qmgr == "" || qmgr == m.Name() {
		// Opening would make a queue from a model, and raise an event for an unknown name.
		object, err := queueObject(conn, name)
		switch {
		case err != nil:
			return err
		case object.Type == mqcore.ModelQueue:
			return message.Errorf(message.ReasonQTypeError, "%s is a model queue, which holds no messages", name)
		case object.Attributes["TARGTYPE"] == "TOPIC":
			return r.addSubscribers(m, conn, object, topics)
		}
	}
	q, err := conn.Open(name, mqcore.OpenOptions{Output: true, QMgr: qmgr})
	if err != nil {
		return err
	}
	if queue, owner := q.Resolved(); owner == m.Name() {
		r.Queues = append(r.Queues, queue)
	} else {
		r.QMgrs = append(r.QMgrs, owner)
	}
	return q.Close()
}

func (r *Reach) addSubscribers(m *mqcore.Manager, conn *mqcore.Conn, alias mqcore.Object, topics map[string]bool) error {
	name := alias.Attributes["TARGET"]
	topic, err := conn.Object(mqcore.Topic, name)
	if err != nil {
		return message.Errorf(message.ReasonUnknownAliasBaseQ, "%s is an alias of the topic %q, which is not defined", alias.Name, name)
	}
	if len(topics) == 0 {
		r.Topic = name
	} else if topics[name] {
		return nil
	}
	topics[name] = true
	status, err := conn.TopicStatus(topic.Attributes["TOPICSTR"])
	for _, subscription := range status.Subscriptions {
		// A subscription that has just ended, or that leads nowhere, receives nothing.
		if sub, err := conn.Object(mqcore.Subscription, subscription); err == nil {
			_ = r.add(m, conn, sub.Attributes["DEST"], sub.Attributes["DESTQMGR"], topics)
		}
	}
	return err
}

// queueObject returns the definition of a queue of any type.
func queueObject(conn *mqcore.Conn, name string) (object mqcore.Object, err error) {
	for _, kind := range []mqcore.ObjectType{mqcore.LocalQueue, mqcore.AliasQueue, mqcore.RemoteQueue, mqcore.ModelQueue} {
		if object, err = conn.Object(kind, name); !errors.Is(err, message.ReasonObjectWrongType) {
			break
		}
	}
	return object, err
}
