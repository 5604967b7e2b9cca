package kafka

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mqbridge/testenv"
)

var defaultProperties = map[string]string{
	"process.roles":              "broker,controller",
	"node.id":                    "1",
	"controller.listener.names":  "CONTROLLER",
	"inter.broker.listener.name": "PLAINTEXT",
	"auto.create.topics.enable":  "false",
	"listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT," +
		"SASL_SSL:SASL_SSL,SSL:SSL",

	// Transactions and groups on a single node.
	"offsets.topic.replication.factor":         "1",
	"offsets.topic.num.partitions":             "1",
	"transaction.state.log.replication.factor": "1",
	"transaction.state.log.min.isr":            "1",
	"transaction.state.log.num.partitions":     "1",
	"group.initial.rebalance.delay.ms":         "0",

	// A killed broker cannot register again until its old session has timed out.
	"broker.heartbeat.interval.ms": "250",
	"broker.session.timeout.ms":    "6000",

	"num.network.threads":            "1",
	"num.io.threads":                 "2",
	"background.threads":             "2",
	"log.cleaner.dedupe.buffer.size": "4194304",
	"log.index.size.max.bytes":       "1048576",
}

// configure chooses the addresses and writes server.properties.
func (b *Broker) configure(o Options) (err error) {
	if b.Addr, err = address(o.Port); err != nil {
		return err
	}
	controller, err := address(0)
	if err != nil {
		return err
	}
	properties := maps.Clone(defaultProperties)
	listeners := "PLAINTEXT://" + b.Addr
	if o.Secure {
		if err := b.secure(properties); err != nil {
			return err
		}
		listeners += ",SASL_SSL://" + b.SASLAddr + ",SSL://" + b.MutualTLSAddr
	}
	advertised := listeners
	for i, relay := range o.Relays {
		addr, err := address(0)
		if err != nil {
			return err
		}
		b.Relayed = append(b.Relayed, addr)
		name := fmt.Sprintf(",RELAYED%d:", i)
		listeners, advertised = listeners+name+"//"+addr, advertised+name+"//"+relay
		properties["listener.security.protocol.map"] += name + "PLAINTEXT"
	}
	properties["listeners"] = listeners + ",CONTROLLER://" + controller
	properties["advertised.listeners"] = advertised
	properties["controller.quorum.voters"] = "1@" + controller
	properties["log.dirs"] = filepath.Join(b.dir, "data")
	maps.Copy(properties, o.Properties)

	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", name, properties[name])
	}
	return os.WriteFile(b.propertiesPath(), []byte(text.String()), 0o600)
}

// address returns the loopback address of port, or of a free one for 0.
func address(port int) (addr string, err error) {
	if port == 0 {
		port, err = testenv.ReservePort()
	}
	return testenv.Loopback(port), err
}

// clusterID differs between brokers, and is the same whenever dir is used again.
func clusterID(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	sum[0] &= 0x7f // a leading '-' would pass for a command-line flag
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}
