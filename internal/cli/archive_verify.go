package cli

import (
	"context"
	"errors"
	"fmt"

	"mqbridge/internal/archive"
)

type archiveVerifyCmd struct {
	archiveArgs
	Collected bool `help:"Accept that the oldest files are gone, as a collector or a bucket's lifecycle rule removes them."`
}

func (c *archiveVerifyCmd) Run(ctx context.Context, g *globals) error {
	folder, selection, err := c.open(ctx, g)
	if err != nil {
		return err
	}
	trouble := archiveTrouble{g: g}
	checks := archive.Verification{Selection: selection, Collected: c.Collected, Observer: trouble.observer(), Problem: trouble.report}
	totals, err := checks.Run(ctx, folder)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s intact (%d open), with %s", countNoun(totals.Files, "file"), totals.Open, countNoun(totals.Records, "message"))
	if !selection.IsZero() {
		summary += fmt.Sprintf(", %d selected", totals.Selected)
	}
	_, err = fmt.Fprintln(g.stdout, summary)
	if totals.Problems > 0 {
		return errors.Join(err, fmt.Errorf("found %s; restore those files from a backup, or use --collected if the oldest were removed on purpose",
			countNoun(totals.Problems, "problem")))
	}
	return err
}
