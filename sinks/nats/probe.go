package nats

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/sinks"
)

var _ sinks.Prober = (*sink)(nil)

// Probe logs in and looks up the stream, which it does not create.
func (s *sink) Probe(ctx context.Context) (found string, err error) {
	conn := newConnection()
	defer conn.close()
	err = conn.during(ctx, func() error {
		if err := conn.dial(s.settings, "mqbridge check"); err != nil {
			return err
		}
		name, err := conn.streamOf(s.settings)
		switch missing := errors.Is(err, jetstream.ErrStreamNotFound); {
		case missing && s.settings.StreamCreation.Disabled:
			return errNoStream(s.settings.Subject)
		case missing:
			found = fmt.Sprintf("JetStream answers; stream %s has yet to be created", s.settings.newStreamName())
			return nil
		case err != nil:
			return err
		}
		found = fmt.Sprintf("JetStream answers; stream %s stores subject %s", name, s.settings.Subject)
		_, err = conn.streamInfo(name)
		return err
	})
	return found, err
}
