package connect

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"mqbridge/internal/flow/drain"
)

const (
	sinkPrefix   = "connect-"
	maxNameBytes = 1024
)

var unfitForSink = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// SinkName returns the name of a connector's sink: "connect-NAME" where that can
// name a sink, else "connect.", the start of the name, and a digest of all of it.
// The journal knows the sink by this name, so it must never change.
func SinkName(connector string) string {
	if drain.CheckName(sinkPrefix+connector) == nil {
		return sinkPrefix + connector
	}
	digest := sha256.Sum256([]byte(connector))
	return fmt.Sprintf("connect.%.23s.%x", unfitForSink.ReplaceAllString(connector, "_"), digest[:8])
}

func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return invalidConfig("name: a connector needs a name")
	case strings.ContainsFunc(name, unicode.IsControl):
		return invalidConfig("name: it may not hold control characters")
	case len(name) > maxNameBytes:
		return invalidConfig(fmt.Sprintf("name: it is limited to %d bytes", maxNameBytes))
	}
	return nil
}
