// Package connect runs Kafka Connect's MQ source connectors as sinks of a
// drain.Set, and serves Connect's REST API over them.
//
// The journal holds what was asked for: a config with its placeholders
// unresolved, and a target state. A change is stored as pending, then made to the
// sink, then stored as done, so a start finishes whatever a crash cut short.
package connect

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
)

// Options configure Connectors. Manager, Worker and Users are required.
type Options struct {
	Manager *mqcore.Manager
	Worker  *conf.Worker
	// Own recognises this bridge's MQ listener.
	Own   conf.Listener
	Users *auth.Users
	// WorkerID is the host:port that statuses show, and Version the program's.
	WorkerID, Version string
	Logger            *slog.Logger
}

// Connectors is the connectors of one queue manager. Call Open, Declare, Specs,
// drain.Start and Attach in that order. After that it is safe for concurrent use.
// It starts no goroutine: stopping the Set stops the connectors.
type Connectors struct {
	o Options
	// turn lets one change run at a time. Readers do not wait for it.
	turn      *semaphore.Weighted
	clusterID atomic.Pointer[string]

	mu     sync.Mutex
	set    *drain.Set
	byName map[string]connector
}

// Open loads the stored connectors. One whose config no longer works is FAILED, and no error.
func Open(o Options) (*Connectors, error) {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	c := &Connectors{o: o, turn: semaphore.NewWeighted(1), byName: map[string]connector{}}
	for _, value := range o.Manager.Keys(keySpace) {
		s, err := decodeStored(value)
		if err != nil {
			return nil, err
		}
		c.show(c.prepare(s))
	}
	return c, nil
}

// Specs returns the sinks that are to be there from the start, for drain.Start. It leaves
// to Attach only those that have a claim or a remote account already, and
// either stand still or might be refused for a fault that is not in the operator's files,
// and those that may not yet take over from Kafka Connect.
func (c *Connectors) Specs() []drain.Spec {
	var specs []drain.Spec
	known := drain.Tally(c.o.Manager)
	for _, k := range c.all() {
		_, claimed := known[k.spec.Name]
		due := k.fault == nil && (!claimed || k.State == running && (k.Trusted || !k.Pending))
		k.spec.StartPaused = k.State != running
		if due && c.checkCutOver(k) == nil && drain.Check(c.o.Manager, append(slices.Clip(specs), k.spec)) == nil {
			specs = append(specs, k.spec)
			k.live = true
			c.show(k)
		}
	}
	return specs
}

// Attach gives set the sinks that Specs left out, and finishes pending changes. A
// connector that set refuses is FAILED. The error is the journal's.
func (c *Connectors) Attach(ctx context.Context, set *drain.Set) error {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.turn.Release(1)
	c.mu.Lock()
	c.set = set
	c.mu.Unlock()
	for _, k := range c.all() {
		if k.live && !k.Pending {
			c.logWarnings(k)
		} else if err := c.launch(ctx, k); err != nil {
			return err
		}
	}
	return nil
}

func (c *Connectors) sinks() *drain.Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.set
}

// all returns the connectors in order of name.
func (c *Connectors) all() []connector {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.byName), func(a, b connector) int { return cmp.Compare(a.Name, b.Name) })
}

func (c *Connectors) find(name string) (connector, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k, found := c.byName[name]
	if !found {
		return k, notFound("Connector %s not found", name)
	}
	return k, nil
}

// show makes k what readers see. Its queue keeps copies for it even while it is stopped or has failed.
func (c *Connectors) show(k connector) {
	var queue string
	if k.plan != nil && k.plan.Input.Local {
		queue = k.plan.Input.Queue
	}
	c.o.Manager.ExpectSink(SinkName(k.Name), queue)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byName[k.Name] = k
}

func (c *Connectors) hide(name string) {
	c.o.Manager.ExpectSink(SinkName(name), "")
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byName, name)
}
