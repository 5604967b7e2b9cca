package cli

import (
	"io"
	"text/tabwriter"
)

// newTable aligns tab-separated cells when it is flushed. A line without a tab ends a table.
func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
