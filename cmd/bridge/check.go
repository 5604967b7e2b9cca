package main

import (
	"fmt"
	"log/slog"
	"os"

	"mqbridge/config"
	"mqbridge/internal/server"
)

type checkCmd struct{}

func (*checkCmd) Run(g *globals) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	warnings := slog.NewTextHandler(g.stderr, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutTime})
	report, err := server.Check(settings, server.Options{Logger: slog.New(warnings)})
	if err != nil {
		return err
	}
	for _, q := range report.Queues {
		if q.StreamQueue != "" {
			fmt.Fprintf(g.stdout, "Queue %s streams to %s (%s).\n", q.Name, q.StreamQueue, q.StreamQoS)
		}
	}
	for _, sink := range report.Sinks {
		if sink.File != nil {
			fmt.Fprintf(g.stdout, "Sink %s drains %s to the archive %s.\n", sink.Name, sink.Queue, sink.File.Dir)
			continue
		}
		fmt.Fprintf(g.stdout, "Sink %s drains %s to the Kafka topic %s.\n", sink.Name, sink.Queue, sink.Kafka.Topic)
		if sink.DeadLetterQueue == "" {
			fmt.Fprintln(g.stdout, "  It has no deadLetterQueue, so it stops at a message that Kafka can never take.")
		}
		for _, note := range sink.Kafka.Notes(sink.Name) {
			fmt.Fprintf(g.stdout, "  %s\n", note)
		}
	}
	_, err = fmt.Fprintf(g.stdout, "OK: queue manager %s, scripts: %d, sinks: %d. No destination was contacted.\n", report.QMgr, report.Scripts, len(report.Sinks))
	return err
}

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}
