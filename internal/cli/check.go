package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"mqbridge/config"
	"mqbridge/internal/server"
	"mqbridge/internal/storage/jetstream"
)

type checkCmd struct {
	Worker     string   `arg:"" optional:"" help:"A Kafka Connect worker file, to check the start of 'bridge connect'."`
	Connectors []string `arg:"" optional:"" name:"connector" help:"Its connectors."`
	Connect    bool     `help:"Also test each destination, each remote queue and the NATS cluster. Nothing is delivered, and running sinks are not disturbed."`
}

func (c *checkCmd) Run(ctx context.Context, g *globals) error {
	settings, err := connectSettings(c.Worker, c.Connectors)
	if err != nil {
		return err
	}
	if err := describeConnect(g.stdout, settings); err != nil {
		return err
	}
	report, err := server.Check(settings, server.Options{Logger: warningsTo(g.stderr)})
	printChanges(g.stdout, settings, report)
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
	if r := settings.Replication; r != nil {
		fmt.Fprintf(g.stdout, "Instance %s keeps the journal on the stream %s, at %s.\n", r.Instance, jetstream.StreamName(settings.QMgr), strings.Join(r.Servers(), ", "))
		for _, note := range report.Notes {
			fmt.Fprintf(g.stdout, "  Note: %s.\n", printable(note))
		}
	}
	contacted := "No destination was contacted."
	if c.Connect {
		if err := printContacts(g.stdout, report.Connect(ctx)); err != nil {
			return err
		}
		contacted = "Nothing was delivered."
	}
	_, err = fmt.Fprintf(g.stdout, "OK: queue manager %s, scripts: %d, sinks: %d, connectors: %d. %s\n",
		report.QMgr, report.Scripts, len(report.Sinks), report.Connectors, contacted)
	return err
}

// printChanges says nothing of a start that fails before it changes anything.
func printChanges(w io.Writer, settings *config.Settings, report server.Report) {
	switch {
	case !report.StartedBefore:
	case settings.Replication != nil:
		fmt.Fprintf(w, "The next failover is rehearsed on this instance's copy of the queue manager, in %s.\n", printable(settings.DataDir))
	default:
		fmt.Fprintf(w, "The next start is rehearsed on the queue manager in %s.\n", printable(settings.DataDir))
	}
	if !report.StartedBefore && len(report.Changes) > 0 {
		fmt.Fprintf(w, "%s holds no queue manager yet, so a first start is rehearsed.\n", printable(settings.DataDir))
	}
	for _, c := range report.Changes {
		line := "Will " + c.Action.Verb + " " + c.Subject
		if c.Detail != "" {
			line += ": " + c.Detail
		}
		if c.Warning {
			line = "Warning: w" + line[1:]
		}
		fmt.Fprintf(w, "%s.\n", printable(line))
	}
}

func printContacts(w io.Writer, contacts []server.Contact) error {
	failed := 0
	for _, c := range contacts {
		verdict, detail := "ok", c.Found
		if c.Err != nil {
			verdict, detail = "FAIL", c.Err.Error()
			failed++
		}
		fmt.Fprintf(w, "%-4s  %s: %s\n", verdict, printable(c.Subject), printable(detail))
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d connection tests failed; mend what the FAIL lines name", failed, len(contacts))
	}
	return nil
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
