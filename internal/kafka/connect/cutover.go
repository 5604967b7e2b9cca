package connect

import (
	"errors"
	"fmt"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var errStateQueue = errors.New("mq.exactly.once.state.queue is not empty")

// checkCutOver keeps a connector from running while Kafka Connect has a batch of a
// local queue in doubt: Kafka may hold those messages, though they are still queued.
// The drain loop asks another queue manager the same, whenever it connects.
func (c *Connectors) checkCutOver(k connector) error {
	if k.State != running {
		return nil
	}
	return c.checkStateQueue(k.plan.Input)
}

func (c *Connectors) checkStateQueue(in conf.Input) error {
	if !in.Local || in.StateQueue == "" {
		return nil
	}
	conn, err := c.o.Manager.Connect(mqcore.Identity{Privileged: true})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	reach, err := drain.ReachOf(c.o.Manager, conn, in.StateQueue)
	if errors.Is(err, message.ReasonUnknownObjectName) {
		return nil // Kafka Connect cannot have used it.
	}
	for _, queue := range reach.Queues {
		status, err := conn.QueueStatus(queue)
		if err != nil {
			return err
		}
		if status.Depth > 0 {
			return fmt.Errorf("%w: %s holds a message, so Kafka Connect has a batch in doubt, which would reach Kafka twice; "+
				"run the connector under Kafka Connect until that queue is empty, and stop it there", errStateQueue, in.StateQueue)
		}
	}
	return err
}
