package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

type searchCmd struct {
	ID    string `arg:"" help:"A MsgId or a CorrelId: 48 hex digits, with or without ID: before them."`
	Since string `placeholder:"TIME" help:"Put at or after this time: 2026-12-25T09:30:00Z, 2026-12-25, or how long ago, as in 2h."`
	Until string `placeholder:"TIME" help:"Put before this time."`
	JSON  bool   `help:"Print the answer as JSON, with the records."`
}

func (*searchCmd) Help() string {
	return "Exits 0 if it finds a message, 1 if there is none or it fails, and 3 if it finds none but could not search everything."
}

func (c *searchCmd) Run(ctx context.Context, g *globals) error {
	id, err := message.ParseID(strings.TrimSpace(c.ID))
	if err != nil {
		return err
	}
	window, err := (&selectionFlags{Since: c.Since, Until: c.Until}).selection(time.Now())
	if err != nil {
		return err
	}
	client, err := g.client()
	if err != nil {
		return err
	}
	result, err := client.Search(ctx, id, window.Since, window.Until)
	if err != nil {
		return err
	}
	if c.JSON {
		err = json.NewEncoder(g.stdout).Encode(result)
	} else if len(result.Matches) > 0 {
		err = printMatches(g.stdout, id, result.Matches)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(g.stderr, "found %s\n", countMessages(len(result.Matches)))
	for _, why := range result.Incomplete {
		fmt.Fprintf(g.stderr, "incomplete: %s\n", printable(why))
	}
	switch {
	case len(result.Matches) > 0:
		return nil
	case len(result.Incomplete) > 0:
		return exitCode(3)
	}
	return exitCode(1)
}

func printMatches(w io.Writer, id message.ID, matches []apiclient.Match) error {
	out := newTable(w)
	fmt.Fprintln(out, "PUT\tMATCHES\tBYTES\tSOURCE\tWHERE")
	for _, m := range matches {
		field, where := "CorrelId", "queue "+m.Queue
		if m.Record.MsgID == id {
			field = "MsgId"
		}
		if m.Queue == "" {
			where = "archive " + m.Archive + ", " + m.File
		}
		fmt.Fprintf(out, "%s\t%s\t%d\t%s\t%s\n",
			m.Record.PutTime.UTC().Format(time.RFC3339), field, m.BodyBytes, printable(m.Record.SourceQueue), printable(where))
	}
	return out.Flush()
}
