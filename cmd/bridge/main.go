// Command bridge is a durable queue manager that copies messages to stream
// queues and drains them to Kafka and to archives.
package main

import (
	"os"

	"mqbridge/internal/cli"
)

// stampedVersion is set by -ldflags "-X main.stampedVersion=v1.2.3".
var stampedVersion string

func main() { os.Exit(cli.Main(stampedVersion)) }
