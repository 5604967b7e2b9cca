package queue

import (
	"errors"
	"fmt"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/qmgr/catalog"
)

// Settings configure a queue sink.
type Settings struct {
	// Name is the queue to put to. It may be an alias.
	Name string `yaml:"name"`
	// KeepReplyTo keeps the reply-to fields, the report options and the type of a
	// request. Whoever gets the copy can then answer the original's sender.
	KeepReplyTo bool `yaml:"keepReplyTo"`
	// At is the queue manager that has the queue, if it is not this one. Delivery is then at least once.
	At *Remote `yaml:"at"`
}

// Remote says how to reach another queue manager.
type Remote = mqclient.Remote

// Validate checks the settings without looking at any queue.
func (s Settings) Validate() error {
	if s.Name == "" {
		return errors.New("name is missing: name the queue to put to, such as TEST.ORDERS")
	}
	if err := catalog.CheckName(catalog.QLocal, s.Name); err != nil {
		return fmt.Errorf("name: %w", err)
	}
	if s.At != nil {
		if _, err := s.At.Settings(); err != nil {
			return fmt.Errorf("at: %w", err)
		}
	}
	return nil
}
