package server

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"mqbridge/config"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/mq/mqclient"
)

// remoteInput returns the other queue manager that a sink drains, or nil.
func (s *server) remoteInput(sink config.Sink) (*drain.Remote, error) {
	if sink.From == nil {
		return nil, nil
	}
	client, err := s.otherQueueManager("from", sink.From)
	return &drain.Remote{Settings: client}, err
}

// checkRemoteTarget finds the loops through another queue manager that show without asking it.
func (s *server) checkRemoteTarget(sink config.Sink) error {
	if sink.ToQueue == nil || sink.ToQueue.At == nil {
		return nil
	}
	target, err := s.otherQueueManager("at", sink.ToQueue.At)
	if err != nil || sink.From == nil || sink.ToQueue.Name != sink.Queue {
		return err
	}
	sources, err := mqclient.ParseConnName(sink.From.ConnName)
	for _, source := range sources {
		if slices.ContainsFunc(target.Addrs, func(addr string) bool { return strings.EqualFold(addr, source) }) {
			return fmt.Errorf("its copies would come back to it, as it drains %s at %s and puts there too; name another queue", sink.Queue, source)
		}
	}
	return err
}

// otherQueueManager refuses this bridge's own listener, through which a sink would
// escape the checks for loops, and which `bridge drain` does not open.
func (s *server) otherQueueManager(key string, remote *config.Remote) (mqclient.Settings, error) {
	client, err := remote.Settings()
	if err != nil {
		return client, fmt.Errorf("%s: %w", key, err)
	}
	own := ownListener(s.settings.MQAddr, s.mqAddr, thisMachine())
	for _, addr := range client.Addrs {
		host, digits, _ := net.SplitHostPort(addr)
		if port, _ := strconv.Atoi(digits); own(host, port) {
			return client, fmt.Errorf("%s: %s is this bridge's own MQ listener; for a local queue leave %[1]s out, "+
				"and if another queue manager has that address, set BRIDGE_MQ_ADDR to another or to off", key, addr)
		}
	}
	return client, nil
}
