package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"mqbridge/config"
	"mqbridge/internal/kafka/connect"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/server"
)

// describeConnect prints how each key of the worker and the connectors will be
// treated. It prints no value, as any may be a secret.
func describeConnect(w io.Writer, settings *config.Settings) error {
	worker, connectors, err := server.PlanConnectors(settings)
	if err != nil || worker == nil {
		return err
	}
	// A worker's file has the syntax of a connector's, whose reader gives the lines.
	workerFile, err := conf.ReadConnectors(settings.Connect.Worker)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Worker %s:\n", settings.Connect.Worker)
	if err := printTreatments(w, settings.Connect.Worker, workerFile[0].Lines, worker.Treatments()); err != nil {
		return err
	}
	for _, c := range connectors {
		fmt.Fprintf(w, "Connector %s:\n", printable(c.Name))
		if err := printTreatments(w, c.Path, c.Lines, c.Plan.Treatments); err != nil {
			return err
		}
		fmt.Fprintf(w, "  Input: %s\n", printable(c.Plan.Input.String()))
		warnings := c.Plan.Warnings
		if len(c.Plan.Problems) == 0 {
			warnings = slices.Concat(warnings, c.Plan.Encoder.Notes())
			printOutput(w, c.Name, c.Plan)
		}
		for _, warning := range warnings {
			fmt.Fprintf(w, "  Warning: %s\n", printable(warning))
		}
	}
	return nil
}

func printTreatments(w io.Writer, path string, lines map[string]int, treatments []conf.Treatment) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	inFileOrder := func(a, b conf.Treatment) int { return lines[a.Key] - lines[b.Key] }
	for _, t := range slices.SortedStableFunc(slices.Values(treatments), inFileOrder) {
		outcome := strings.ToLower(t.Kind.String())
		if t.Note != "" {
			outcome += ": " + printable(t.Note)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", server.Place(path, lines[t.Key]), printable(t.Key), outcome)
	}
	return table.Flush()
}

func printOutput(w io.Writer, name string, plan *conf.Plan) {
	lines := []string{fmt.Sprintf("Output: topic %s at %s", plan.Kafka.Topic, strings.Join(plan.Kafka.Brokers, ","))}
	if topic := plan.Tolerance.DeadLetterTopic; topic != "" {
		lines = append(lines, "Dead letters: topic "+topic)
	}
	// At least once asks nothing of the cluster or of consumers that Kafka Connect did not.
	if plan.Kafka.Delivery != "at-least-once" {
		lines = append(lines, plan.Kafka.NotesWith(connect.SinkName(name), plan.Tolerance)...)
	}
	for _, line := range lines {
		fmt.Fprintf(w, "  %s\n", printable(line))
	}
}
