package main

import "mqbridge/internal/api/apiclient"

func init() { register(workload{name: "drain", order: 50, run: drainBesideBareProducer}) }

func drainBesideBareProducer(t *scope) {
	broker, messages := startKafka(t), backlogFor(50_000)
	headers := sinkHeaders(t, broker)
	var q drainedQueue
	var bare bareProducer
	results := alternate(t, contender{
		name: "bridge",
		start: func(t *scope) []int {
			q = startKafkaSink(newFeed(t, broker, "bridge", 1<<10))
			q.steer(apiclient.SinkPause)
			q.fill(messages)
			q.sinkRate(0) // warms the broker
			return nil
		},
		run: func(t *scope) sample {
			q.fill(messages)
			stop := profile(t, q.server.PID())
			rate := q.sinkRate(0)
			stop()
			q.verify()
			return sample{"rate": rate}
		},
	}, contender{
		name: "bare franz-go producer",
		start: func(t *scope) []int {
			bare = newBareProducer(newFeed(t, broker, "bare", 1<<10))
			bare.rate(messages, headers)
			return nil
		},
		run: func(*scope) sample {
			rate := bare.rate(messages, headers)
			bare.verify()
			return sample{"rate": rate}
		},
	})
	t.report(measuredRow("Draining a backlog into Kafka, exactly once", results, "rate", "a second", atLeast(0.8)))
}

// measuredRow sets one measure of the first result, the bridge's, beside that of the second.
func measuredRow(work string, results []result, measure, unit string, goal target) row {
	return row{work: work, bridge: results[0].median(measure, unit), beside: []figure{results[1].median(measure, unit)}, target: goal}
}
