package metrics

import (
	"net"

	"mqbridge/internal/mq/mca"
	"mqbridge/mqcore"
)

var (
	channelStatus    = gauge("ibmmq_channel_status", "The channel's MQCHS value.")
	channelSquash    = gauge("ibmmq_channel_status_squash", "0 if stopped, 1 if in transition, 2 if running.")
	channelInstances = gauge("ibmmq_channel_cur_inst", "Instances of the channel.")
	channelMessages  = untyped("ibmmq_channel_messages", "Messages moved by the latest connection, as a counter.")
	channelBatches   = untyped("ibmmq_channel_batches", "Batches of the latest connection, as a counter.")
	channelSent      = untyped("ibmmq_channel_bytes_sent", "Bytes sent by the latest connection, as a counter.")
	channelReceived  = untyped("ibmmq_channel_bytes_rcvd", "Bytes received by the latest connection, as a counter.")
	channelInDoubt   = gauge("mqbridge_channel_in_doubt", "1 while a batch of the message channel is in doubt.")
)

const clientChannel = "SVRCONN"

// channelStates holds each state's MQCHS value, and mq_prometheus's summary of it. INACTIVE is the zero value.
var channelStates = map[string]struct{ value, squashed float64 }{
	"BINDING": {1, 1}, "STARTING": {2, 1}, "RUNNING": {3, 2}, "STOPPING": {4, 1}, "RETRYING": {5, 1}, "STOPPED": {6, 0}, "PAUSED": {8, 0},
}

// peer is what one series stands for. Instances from one host share it, or each reconnection would start new series.
type peer struct{ channel, kind, connName, remoteQMgr string }

func (s *scrape) channels(clients []mqcore.ChannelStatus, movers []mca.Status) {
	peers := map[peer][]mca.Status{}
	for _, instance := range append(clientInstances(clients), movers...) {
		if host, _, err := net.SplitHostPort(instance.ConnName); err == nil {
			instance.ConnName = host
		}
		p := peer{instance.Name, instance.Type, instance.ConnName, instance.RQMName}
		peers[p] = append(peers[p], instance)
	}
	for p, instances := range peers {
		s.channel(p, instances)
	}
}

func clientInstances(clients []mqcore.ChannelStatus) (instances []mca.Status) {
	for _, channel := range clients {
		if len(channel.Instances) == 0 {
			instances = append(instances, mca.Status{Name: channel.Name, Type: clientChannel, State: "STOPPED"})
		}
		for _, client := range channel.Instances {
			instance := mca.Status{Name: channel.Name, Type: clientChannel, State: "RUNNING", ConnName: client.Address}
			if client.Stopping {
				instance.State = "STOPPING"
			}
			instances = append(instances, instance)
		}
	}
	return instances
}

// channel adds up the instances, and gives the state of the healthiest.
func (s *scrape) channel(p peer, instances []mca.Status) {
	var sum mca.Status
	var live float64
	state := channelStates[instances[0].State]
	for _, instance := range instances {
		own := channelStates[instance.State]
		if own.squashed > state.squashed {
			state = own
		}
		live += oneIf(instance.State != "STOPPED")
		sum.Msgs += instance.Msgs
		sum.Batches += instance.Batches
		sum.BytesSent += instance.BytesSent
		sum.BytesReceived += instance.BytesReceived
		sum.InDoubt = sum.InDoubt || instance.InDoubt
	}
	identity := []string{"channel", p.channel, "type", mqTypeName(p.kind), "connname", p.connName, "rqmname", p.remoteQMgr}
	l := s.ibm.with(identity...)
	s.add(channelStatus, l, state.value)
	s.add(channelSquash, l, state.squashed)
	s.add(channelInstances, l, live)
	if p.kind != clientChannel {
		s.add(channelMessages, l, float64(sum.Msgs))
		s.add(channelBatches, l, float64(sum.Batches))
		s.add(channelSent, l, float64(sum.BytesSent))
		s.add(channelReceived, l, float64(sum.BytesReceived))
		s.add(channelInDoubt, s.own.with(identity...), oneIf(sum.InDoubt))
	}
}

// mqTypeName turns MQSC's word for a type into that of its MQCHT constant, which mq_prometheus uses.
func mqTypeName(kind string) string {
	switch kind {
	case "SDR":
		return "SENDER"
	case "RCVR":
		return "RECEIVER"
	}
	return kind
}
