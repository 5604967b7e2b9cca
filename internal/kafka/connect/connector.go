package connect

import (
	"slices"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/mqcore"
	"mqbridge/sinks/kafka"
)

// connector is a stored connector and what has come of it. It is passed by value,
// so a reader's copy never changes.
type connector struct {
	stored
	plan *conf.Plan
	spec drain.Spec
	// fault is why the config cannot be used, and refused why the Set did not take spec.
	fault, refused error
	// live says that the Set has been given a sink for this connector.
	live bool
}

// prepare resolves the placeholders of s afresh and makes its sink, without starting it.
func (c *Connectors) prepare(s stored) connector {
	plan := c.o.Worker.Plan(s.Config, c.o.Own, s.Trusted)
	if c.o.Manager.Replicated() {
		s.Local = s.Local || len(plan.Problems) == 0 && plan.Input.Local || !s.Pending && c.hasClaim(s.Name, plan.Input.Queue)
	}
	if s.Local && !plan.Input.Local {
		plan = c.o.Worker.Plan(s.Config, func(string, int) bool { return true }, s.Trusted)
		plan.Warnings = append(plan.Warnings, "mq.connection.name.list named this queue manager on another machine, so the queue stays local; "+
			"remove the key, or change the config if it now means another queue manager")
	}
	plan.CheckQMgr(c.o.Manager.Name())
	k := connector{stored: s, plan: plan}
	if len(plan.Problems) > 0 {
		var faults []string
		for _, p := range plan.Problems {
			faults = append(faults, p.Key+": "+p.Text)
		}
		k.fault = invalidConfig(faults...)
		return k
	}
	sink, err := kafka.NewWithEncoder(plan.Kafka, plan.Encoder, plan.Tolerance)
	if err != nil {
		k.fault = invalidConfig(k.conceal(err.Error()))
		return k
	}
	k.spec = drain.Spec{
		Name: SinkName(s.Name), Queue: plan.Input.Queue, DeadLetterQueue: plan.DeadLetterQueue,
		Kind: "kafka", Sink: sink, Managed: true, BatchMessages: plan.BatchSize,
		MinBackoff: plan.MinBackoff, MaxBackoff: plan.MaxBackoff,
		CheckResume: func() error { return c.checkStateQueue(plan.Input) },
	}
	if !plan.Input.Local {
		k.spec.From = &drain.Remote{Settings: plan.Input.Client(), MustBeEmpty: plan.Input.StateQueue}
	}
	return k
}

// hasClaim reports whether a connector has been draining a local queue, as one may have before an import.
func (c *Connectors) hasClaim(name, queue string) bool {
	return slices.ContainsFunc(c.o.Manager.Claims(), func(claim *mqcore.Claim) bool {
		return claim.Name() == SinkName(name) && claim.Queue() == queue
	})
}

func (c *Connectors) logWarnings(k connector) {
	for _, warning := range slices.Concat(k.plan.Warnings, k.plan.Encoder.Notes()) {
		c.o.Logger.Warn("a connector's config needs a look", "connector", k.Name, "warning", k.conceal(warning))
	}
}

// conceal puts placeholders back where a sink's trouble quotes what they resolved to.
func (k connector) conceal(text string) string { return k.plan.Conceal(text) }
