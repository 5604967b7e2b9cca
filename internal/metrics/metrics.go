// Package metrics describes a server to Prometheus.
package metrics

import (
	"mqbridge/internal/connect"
	"mqbridge/internal/drain"
	"mqbridge/internal/mca"
	"mqbridge/mqcore"
)

// Parts are what one life of a queue manager consists of.
type Parts struct {
	Manager    *mqcore.Manager
	Sinks      *drain.Set
	Channels   *mca.Channels
	Connectors *connect.Connectors
}
