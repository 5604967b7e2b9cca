package queue

import (
	"errors"
	"fmt"

	"mqbridge/internal/catalog"
)

// Settings configure a queue sink.
type Settings struct {
	// Name is the queue to put to. It may be an alias.
	Name string `yaml:"name"`
	// KeepReplyTo keeps the reply-to fields, the report options and the type of a
	// request. Whoever gets the copy can then answer the original's sender.
	KeepReplyTo bool `yaml:"keepReplyTo"`
}

// Validate checks the settings without looking at any queue.
func (s Settings) Validate() error {
	if s.Name == "" {
		return errors.New("name is missing: name the queue to put to, such as TEST.ORDERS")
	}
	if err := catalog.CheckName(catalog.QLocal, s.Name); err != nil {
		return fmt.Errorf("name: %w", err)
	}
	return nil
}
