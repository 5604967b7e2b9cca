package queue

import (
	"context"
	"fmt"

	"mqbridge/sinks"
)

// Probe opens the target as a delivery would, and puts nothing.
func (s *remoteSink) Probe(ctx context.Context) (string, error) {
	trial := &remoteSink{settings: s.settings}
	defer func() { _ = trial.Close() }() // it changed nothing
	if _, err := trial.Open(ctx, sinks.Session{}); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s on queue manager %s opens for output", s.settings.Name, trial.conn.QMgr()), nil
}
