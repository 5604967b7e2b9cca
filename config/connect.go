package config

import (
	"path/filepath"
	"strings"
)

// Connect is how a server stands in for Kafka Connect.
type Connect struct {
	// Addr is where the Connect API is served. If it is blank the API is off,
	// unless Standalone is set and Off is not.
	Addr string
	// Off is set if the API was switched off in so many words.
	Off bool
	// Worker is the worker file. Without one, connectors write to Brokers.
	Worker  string
	Brokers []string
	// Standalone is set by `bridge connect`, and Files are the connector files that it names.
	Standalone bool
	Files      []string
	// AllowedPaths and AllowedEnv are what configs that come over the API may read.
	AllowedPaths, AllowedEnv []string
}

func (v variables) connect(e environment) (c Connect, err error) {
	c = Connect{Off: isOff(v.ConnectAddr), Worker: v.ConnectWorker, Brokers: splitList(v.KafkaBrokers), AllowedEnv: splitList(v.ConnectAllowedEnv)}
	for _, name := range c.AllowedEnv {
		e.used[name] = true
	}
	for path := range strings.SplitSeq(v.ConnectAllowedPaths, ",") { // not splitList, as a path may hold spaces
		if path = strings.TrimSpace(path); path != "" {
			c.AllowedPaths = append(c.AllowedPaths, filepath.Clean(path))
		}
	}
	if v.ConnectAddr != "" && !c.Off {
		c.Addr, err = v.ConnectAddr, checkAddr("BRIDGE_CONNECT_ADDR", v.ConnectAddr)
	}
	return c, err
}
