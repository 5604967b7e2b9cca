package rest

import (
	"errors"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// noDynamicName is a name that no queue can have. With it, opening a model
// fails before it makes a queue, which would outlive the request.
const noDynamicName = "?"

// open opens any queue but a model.
func open(conn *mqcore.Conn, name string, o mqcore.OpenOptions) (*mqcore.Queue, error) {
	// Requests overlap, so they must not shut each other out under DEFSOPT(EXCL).
	o.Shared, o.DynamicName = o.Input, noDynamicName
	q, err := conn.Open(name, o)
	if errors.Is(err, message.ReasonDynamicQNameError) {
		return nil, message.Errorf(message.ReasonQTypeError,
			"%s is a model queue, which holds no messages; use a local queue, or a dynamic one that an application has made from it", name)
	}
	return q, err
}

// destination is the queue, or else the topic string, that a path names.
type destination struct{ queue, topic string }

func (c *call) destination() destination { return destination{c.queue(), c.r.PathValue("topic")} }

// sender returns what puts or publishes to the destination, and what to call afterwards.
func (d destination) sender(conn *mqcore.Conn) (send func(*message.Message, mqcore.PutOptions) error, done func(), err error) {
	if d.topic != "" {
		return func(m *message.Message, o mqcore.PutOptions) error {
			return conn.Publish(mqcore.TopicName{String: d.topic}, m, o)
		}, func() {}, nil
	}
	q, err := open(conn, d.queue, mqcore.OpenOptions{Output: true})
	if err != nil {
		return nil, nil, err
	}
	return q.Put, func() { _ = q.Close() }, nil
}
