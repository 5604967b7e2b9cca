package metrics

import "mqbridge/internal/storage/jetstream"

var (
	replicationInfo        = gauge("mqbridge_replication_info", "1, with this member's name and its stream's in the labels.")
	replicationLeader      = gauge("mqbridge_replication_leader", "1 on the leader, and 0 on a standby.")
	replicationEpoch       = gauge("mqbridge_replication_epoch", "The latest failover that this member knows of.")
	replicationTakeovers   = counter("mqbridge_replication_takeovers_total", "Times that this process has become the leader.")
	replicationLagRecords  = gauge("mqbridge_replication_lag_records", "Records of the stream that this member's folder lacks.")
	replicationLagBytes    = gauge("mqbridge_replication_lag_bytes", "Bytes of the stream that this member's folder lacks.")
	replicationStandbys    = gauge("mqbridge_replication_standbys", "Standbys that the leader hears from.")
	replicationConnected   = gauge("mqbridge_replication_connected", "1 while there is a connection to NATS.")
	replicationTrouble     = gauge("mqbridge_replication_trouble", "1 while something keeps this member from following or leading.")
	replicationWarnings    = gauge("mqbridge_replication_warnings", "Settings of NATS or of the sinks that weaken the promise.")
	replicationStreamBytes = gauge("mqbridge_replication_stream_bytes", "The size of the stream.")
)

// replication needs no queue manager, so a standby serves it too. The role is a value
// and not a label, so that each series carries on through a failover.
func (s *scrape) replication(qmgr string, member *jetstream.Status) {
	l, leads := labels{}.with("qmgr", qmgr), member.Role == jetstream.Leader
	s.add(replicationInfo, l.with("member", member.Instance, "stream", member.Stream), 1)
	s.add(replicationLeader, l, oneIf(leads))
	s.add(replicationEpoch, l, float64(member.Epoch))
	s.add(replicationTakeovers, l, float64(member.Takeovers))
	s.add(replicationLagRecords, l, float64(member.LagRecords))
	s.add(replicationLagBytes, l, float64(member.LagBytes))
	s.add(replicationConnected, l, oneIf(member.Connected))
	s.add(replicationTrouble, l, oneIf(member.Trouble != ""))
	s.add(replicationWarnings, l, float64(len(member.Warnings)))
	s.add(replicationStreamBytes, l, float64(member.StreamBytes))
	if leads {
		s.add(replicationStandbys, l, float64(len(member.Standbys)))
	}
}
