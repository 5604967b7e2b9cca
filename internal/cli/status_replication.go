package cli

import (
	"fmt"
	"io"

	"mqbridge/internal/api/apiclient"
	"mqbridge/sinks/file"
)

// printReplication prints the instances that this one knows of, and returns notes on what is amiss.
func printReplication(out io.Writer, r *apiclient.Replication) (notes []string) {
	fmt.Fprintf(out, "This is instance %s, in epoch %d. The stream %s takes %v.\n", printable(r.Instance), r.Epoch, printable(r.Stream), file.Size(r.StreamBytes))
	fmt.Fprintln(out, "\nINSTANCE\tROLE\tLAG")
	if r.Leader != "" {
		fmt.Fprintf(out, "%s\t%s\t-\n", printable(r.Leader), apiclient.RoleLeader)
	}
	standbys := r.Standbys
	if r.Role == apiclient.RoleStandby {
		standbys = []apiclient.Standby{{Instance: r.Instance, LagRecords: r.LagRecords, LagBytes: r.LagBytes}}
	}
	for _, s := range standbys {
		lag := "none"
		if !r.Connected {
			lag = "unknown"
		} else if s.LagRecords > 0 || s.LagBytes > 0 {
			lag = fmt.Sprintf("records: %d, %v", s.LagRecords, file.Size(s.LagBytes))
		}
		fmt.Fprintf(out, "%s\t%s\t%s\n", printable(s.Instance), apiclient.RoleStandby, lag)
	}

	switch {
	case r.Trouble != "":
		notes = append(notes, "Replication is in trouble: "+printable(r.Trouble))
	case !r.Connected:
		notes = append(notes, "This instance is not connected to NATS.")
	case len(standbys) == 0:
		notes = append(notes, "No standby is following, so none can take over; start another instance with the same BRIDGE_QMGR and BRIDGE_NATS_URL.")
	}
	for _, warning := range r.Warnings {
		notes = append(notes, "Warning: "+printable(warning))
	}
	return notes
}
