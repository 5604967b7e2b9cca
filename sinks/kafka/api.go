package kafka

import (
	"context"
	"errors"

	"mqbridge/sinks"
)

// NewWithEncoder returns a sink whose records come from e.
func NewWithEncoder(Settings, Encoder, Tolerance) (sinks.Sink, error) {
	return nil, errors.ErrUnsupported
}

// ClusterID asks the brokers which cluster they belong to.
func ClusterID(context.Context, Settings) (string, error) { return "", errors.ErrUnsupported }
