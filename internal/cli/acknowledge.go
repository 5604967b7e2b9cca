package cli

import (
	"context"
	"fmt"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
)

type acknowledgeCmd struct {
	Queue  string `arg:"" help:"The source queue, as status shows it."`
	Reason int32  `required:"" placeholder:"CODE" help:"The reason code that status shows."`
	Total  uint64 `required:"" placeholder:"N" help:"The total that status shows. Copies lost since then stay unacknowledged."`
}

func (c *acknowledgeCmd) Run(ctx context.Context, g *globals) error {
	client, err := g.client()
	if err != nil {
		return err
	}
	lost, err := client.AcknowledgeLostCopies(ctx, c.Queue, c.Reason, c.Total)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Acknowledged %d of the %d copies that %s has lost with reason %d.\n", lost.Total-lost.Count, lost.Total, lost.Queue, lost.Reason)
	if lost.Count > 0 {
		text += describeLostCopies(lost) + "\n"
	}
	_, err = fmt.Fprint(g.stdout, text)
	return err
}

func describeLostCopies(lost apiclient.LostCopies) string {
	argument := lost.Queue
	if argument == mqcore.DynamicSources {
		argument = "'" + argument + "'"
	}
	return fmt.Sprintf("Queue %s: lost copies: %d (reason %d, %s).\n  Next: mend the cause and reconcile, then run `bridge acknowledge %s --reason %[3]d --total %[6]d`",
		lost.Queue, lost.Count, lost.Reason, lost.ReasonName, argument, lost.Total)
}
