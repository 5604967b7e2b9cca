package main

import (
	"fmt"
	"io"
	"log/slog"

	"mqbridge/internal/server"
)

type checkCmd struct {
	Worker     string   `arg:"" optional:"" help:"A Kafka Connect worker file, to check the start of 'bridge connect'."`
	Connectors []string `arg:"" optional:"" name:"connector" help:"Its connectors."`
}

func (c *checkCmd) Run(g *globals) error {
	settings, err := connectSettings(c.Worker, c.Connectors)
	if err != nil {
		return err
	}
	if err := describeConnect(g.stdout, settings); err != nil {
		return err
	}
	report, err := server.Check(settings, server.Options{Logger: warningsTo(g.stderr)})
	if err != nil {
		return err
	}
	for _, q := range report.Queues {
		if q.StreamQueue != "" {
			fmt.Fprintf(g.stdout, "Queue %s streams to %s (%s).\n", q.Name, q.StreamQueue, q.StreamQoS)
		}
	}
	for _, channel := range report.Channels {
		transport := "without TLS"
		if cipher := channel.Attributes["SSLCIPH"]; cipher != "" {
			transport = "with TLS (" + cipher + ")"
		}
		fmt.Fprintf(g.stdout, "Channel %s takes MQ clients %s.\n", channel.Name, transport)
	}
	for _, sink := range report.Sinks {
		summary, notes := sink.Describe()
		fmt.Fprintln(g.stdout, summary)
		for _, note := range notes {
			fmt.Fprintf(g.stdout, "  %s\n", note)
		}
	}
	_, err = fmt.Fprintf(g.stdout, "OK: queue manager %s, scripts: %d, sinks: %d. No destination was contacted.\n", report.QMgr, report.Scripts, len(report.Sinks))
	return err
}

// warningsTo returns the log of a command that borrows the server's code.
func warningsTo(w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutTime}))
}

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}
