package nats

import (
	"cmp"
	"fmt"
	"strings"
)

// publishPermissions lists every subject that the sink publishes to.
func (s Settings) publishPermissions() []string {
	stream := cmp.Or(s.Stream, "*")
	subjects := []string{s.Subject, "$JS.API.STREAM.NAMES", "$JS.API.STREAM.INFO." + stream, "$JS.API.STREAM.MSG.GET." + stream}
	if !s.StreamCreation.Disabled {
		subjects = append(subjects, "$JS.API.STREAM.CREATE."+s.newStreamName())
	}
	return subjects
}

// Notes returns, as lines of text, what the administrator of NATS must know
// about the sink of this name.
func (s Settings) Notes(sinkName string) []string {
	notes := []string{fmt.Sprintf("If NATS checks permissions, let the user of sink %s subscribe to _INBOX.> and publish to: %s",
		sinkName, strings.Join(s.publishPermissions(), " "))}
	if s.TLS.InsecureSkipVerify {
		notes = append(notes, "Warning: tls.insecureSkipVerify lets any server pose as NATS. Set tls.caFile instead.")
	}
	return notes
}
