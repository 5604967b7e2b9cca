package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/sinks"
	"mqbridge/sinks/kafka"
)

const (
	contactTimeout = 20 * time.Second
	contactsAtOnce = 8
)

// Contact is the outcome of testing the NATS cluster, or one end of a sink or a connector.
type Contact struct {
	// Subject is such as "sink analytics", and Found what the test showed, unless Err is set.
	Subject, Found string
	Err            error
}

// contact is a test that has yet to run.
type contact struct {
	subject string
	probe   func(context.Context) (string, error)
	conceal func(string) string
}

// contacts lists the tests of the NATS cluster, the configured sinks, and the connectors in files.
func (s *server) contacts(specs []drain.Spec) (all []contact, err error) {
	if s.settings.Replication != nil {
		all = append(all, contact{"replication", s.probeCluster, verbatim})
	}
	add := func(subject string, from *drain.Remote, queue string, sink sinks.Sink, conceal func(string) string) {
		if from != nil {
			all = append(all, contact{subject, func(ctx context.Context) (string, error) { return probeInput(ctx, from, queue) }, conceal})
		}
		if p, ok := sink.(sinks.Prober); ok {
			all = append(all, contact{subject, p.Probe, conceal})
		}
	}
	for _, spec := range specs {
		if !spec.Managed {
			add("sink "+spec.Name, spec.From, spec.Queue, spec.Sink, verbatim)
		}
	}
	for _, c := range s.declared {
		sink, err := kafka.NewWithEncoder(c.Plan.Kafka, c.Plan.Encoder, c.Plan.Tolerance)
		if err != nil {
			return nil, fmt.Errorf("%s: connector %s: %s", c.Path, c.Name, c.Plan.Conceal(err.Error()))
		}
		var from *drain.Remote
		if !c.Plan.Input.Local {
			from = &drain.Remote{Settings: c.Plan.Input.Client()}
		}
		add("connector "+c.Name, from, c.Plan.Input.Queue, sink, c.Plan.Conceal)
	}
	return all, nil
}

func verbatim(text string) string { return text }

func (s *server) probeCluster(ctx context.Context) (string, error) {
	found, warnings, err := jetstream.Probe(ctx, memberOptions(s.settings, s.Options))
	for _, warning := range warnings {
		s.Logger.Warn(warning)
	}
	return found, err
}

// Connect tests every destination and remote queue, and delivers nothing.
func (r Report) Connect(ctx context.Context) []Contact {
	outcomes := make([]Contact, len(r.contacts))
	var probing errgroup.Group
	probing.SetLimit(contactsAtOnce)
	for i, c := range r.contacts {
		probing.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, contactTimeout)
			defer cancel()
			found, err := c.probe(ctx)
			if err != nil {
				found, err = "", errors.New(c.conceal(err.Error()))
			}
			outcomes[i] = Contact{Subject: c.subject, Found: c.conceal(found), Err: err}
			return nil
		})
	}
	_ = probing.Wait() // Each outcome has its own error.
	return outcomes
}

// probeInput opens for browsing only. Opening for input would shut out a running sink, or be shut out by it.
func probeInput(ctx context.Context, from *drain.Remote, queue string) (string, error) {
	conn, err := mqclient.Dial(ctx, from.Settings)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }() // it changed nothing
	if _, err := conn.Open(ctx, queue, mqclient.OpenOptions{Browse: true}); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s on queue manager %s opens for browsing", queue, conn.QMgr()), nil
}
