package server

import (
	"errors"
	"fmt"

	"mqbridge/internal/drain"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// warnOfStreaming logs set-ups that are legal, as in IBM MQ, but seldom meant.
func (s *server) warnOfStreaming(m *mqcore.Manager, specs []drain.Spec) (err error) {
	conn, err := connect(m)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	queues, err := conn.QueueStatuses()
	if err != nil {
		return err
	}
	for _, q := range queues {
		if q.StreamQueue == "" {
			continue
		}
		if _, err := conn.Object(mqcore.LocalQueue, q.StreamQueue); errors.Is(err, message.ReasonUnknownObjectName) {
			outcome := "its copies will be lost"
			if q.StreamQoS == "MUSTDUP" {
				outcome = "puts to it will fail with 2085"
			}
			s.Logger.Warn(fmt.Sprintf("queue %s streams to %s, which is not defined, so %s (%s); define that queue, or correct STREAMQ",
				q.Name, q.StreamQueue, outcome, q.StreamQoS))
		}
		for _, spec := range specs {
			if spec.Queue == q.Name {
				s.Logger.Warn(fmt.Sprintf("sink %s drains %s, which has a STREAMQ, so it takes the application's originals; to take the copies, drain %s",
					spec.Name, q.Name, q.StreamQueue))
			}
		}
	}
	return nil
}
