package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/mq/mca"
	"mqbridge/sinks/file"
)

type statusCmd struct {
	All  bool `help:"Show the idle SYSTEM.* queues too."`
	JSON bool `name:"json" help:"Print one JSON object, with every queue and counter."`
}

func (c *statusCmd) Run(ctx context.Context, g *globals) error {
	client, err := g.client()
	if err != nil {
		return err
	}
	status, err := client.Status(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(g.stdout).Encode(status)
	}
	if !c.All {
		status.Queues = slices.DeleteFunc(status.Queues, isIdleSystemQueue)
	}
	return printStatus(g.stdout, status, time.Now())
}

func isIdleSystemQueue(q apiclient.QueueStatus) bool {
	return strings.HasPrefix(q.Name, "SYSTEM.") && q.Depth == 0 && q.StreamQueue == "" && len(q.Sinks) == 0 && len(q.LostCopies) == 0
}

func printStatus(w io.Writer, status *apiclient.Status, now time.Time) error {
	age := func(t time.Time) string {
		if t.IsZero() {
			return "-"
		}
		return max(now.Sub(t), 0).Round(time.Second).String()
	}
	readiness := "ready"
	if !status.Ready {
		readiness = "NOT ready: " + status.Problem
	}
	out := newTable(w)
	var notes []string
	if r := status.Replication; r != nil && status.Storage == (apiclient.Storage{}) { // It has no queue manager open.
		fmt.Fprintf(out, "Queue manager %s is not served here: %s.\n", printable(status.QMgr), printable(status.Problem))
		return printNotes(out, printReplication(out, r))
	}
	fmt.Fprintf(out, "Queue manager %s is %s. Its journal takes %v.\n", status.QMgr, readiness, file.Size(status.Storage.DiskBytes))
	if status.Replication != nil {
		notes = printReplication(out, status.Replication)
	}

	fmt.Fprintln(out, "\nQUEUE\tDEPTH\tMAXDEPTH\tOLDEST\tPUTS\tGETS\tSTREAMS TO")
	for _, q := range status.Queues {
		stream := "-"
		if q.StreamQueue != "" {
			stream = fmt.Sprintf("%s (%s)", q.StreamQueue, q.StreamQoS)
		}
		fmt.Fprintf(out, "%s\t%d\t%d\t%s\t%d\t%d\t%s\n", q.Name, q.Depth, q.MaxDepth, age(q.OldestPut), q.Puts, q.Gets, stream)
	}
	for _, lost := range status.LostCopies {
		notes = append(notes, describeLostCopies(lost))
	}

	if status.Dropped > 0 {
		notes = append(notes, fmt.Sprintf("Reports, events and publications dropped for want of a queue to take them: %d. The server's log says why.", status.Dropped))
	}

	if len(status.Sinks) > 0 {
		fmt.Fprintln(out, "\nSINK\tKIND\tQUEUE\tSTATE\tBACKLOG\tOLDEST\tDELIVERED\tDEAD-LETTERED\tSKIPPED\tEXPIRED\tFILTERED\tOVERFLOWED")
	}
	for _, s := range status.Sinks {
		if s.From != "" {
			notes = append(notes, fmt.Sprintf("Sink %s reads %s on %s.", s.Name, s.Queue, printable(s.From)))
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%d\t%s\t%d\t%d\t%d\t%d\t%d\t%d\n", s.Name, cmp.Or(s.Kind, "-"), s.Queue, s.State,
			s.Backlog, age(s.OldestPut), s.Delivered, s.DeadLettered, s.Skipped, s.Expired, s.Filtered, s.Overflowed)
		if s.Problem != "" && s.Kind != mca.Kind { // A sender's is told with its channel.
			notes = append(notes, fmt.Sprintf("Sink %s has been %s for %s: %s\n  Next: %s", s.Name, s.State, age(s.Since), printable(s.Problem), s.NextStep))
		}
	}
	return printNotes(out, append(notes, printChannels(out, status.Channels, age)...))
}

func printNotes(out *tabwriter.Writer, notes []string) error {
	for _, note := range notes {
		fmt.Fprintf(out, "\n%s\n", note)
	}
	return out.Flush()
}

func printChannels(out io.Writer, channels []apiclient.ChannelStatus, age func(time.Time) string) (notes []string) {
	if len(channels) > 0 {
		fmt.Fprintln(out, "\nCHANNEL\tTYPE\tSTATE\tPARTNER\tCONNAME\tXMITQ\tBACKLOG\tMESSAGES\tSEQUENCE\tLAST MESSAGE")
	}
	for _, c := range channels {
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\t%s\t%d\t%d\t%d\t%s\n", c.Name, c.Type, c.State, cmp.Or(printable(c.RemoteQMgr), "-"),
			cmp.Or(printable(c.ConnName), "-"), cmp.Or(c.XmitQueue, "-"), c.Backlog, c.Messages, c.LastSequence, age(c.LastMessage))
		if c.Problem != "" {
			notes = append(notes, fmt.Sprintf("Channel %s is %s: %s", c.Name, c.State, printable(c.Problem)))
		}
		if c.InDoubt && c.State != "running" {
			notes = append(notes, fmt.Sprintf("Channel %s has a batch in doubt, which it settles when it next reaches its partner.", c.Name))
		}
	}
	return notes
}
