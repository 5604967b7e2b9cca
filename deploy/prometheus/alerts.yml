# docs/runbook.md has a section for each alert.
groups:
  - name: mqbridge
    rules:
      - alert: BridgeDown
        expr: up{job="mqbridge"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot reach the bridge at {{ $labels.instance }}."
          runbook: docs/runbook.md#bridgedown

      - alert: BridgeNotReady
        # A standby is never ready. BridgeNoLeader covers it.
        expr: mqbridge_ready == 0 unless on (job, instance) mqbridge_replication_leader == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The bridge at {{ $labels.instance }} cannot take a durable put."
          runbook: docs/runbook.md#bridgenotready

      - alert: BridgeDiskFull
        expr: mqbridge_journal_full == 1
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.qmgr }} is full, and puts are refused."
          runbook: docs/runbook.md#bridgediskfull

      - alert: BridgeCopiesLost
        expr: mqbridge_stream_copies_lost_unacknowledged > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.queue }} has lost copies, with {{ $labels.reason }}."
          runbook: docs/runbook.md#bridgecopieslost

      - alert: BridgeQueueFilling
        # The last line leaves out what mq_prometheus reports of IBM's queue managers.
        expr: |
          ibmmq_queue_depth / (ibmmq_queue_attribute_max_depth > 0) > 0.8
          and on (job, instance) mqbridge_build_info
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} is over 80% of its MAXDEPTH."
          runbook: docs/runbook.md#bridgequeuefilling

      - alert: BridgeSinkStopped
        expr: mqbridge_sink_state{state=~"blocked|halted"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Sink {{ $labels.sink }} is {{ $labels.state }}, and needs an operator."
          runbook: docs/runbook.md#bridgesinkstopped

      - alert: BridgeSinkRetrying
        expr: mqbridge_sink_state{state="retrying"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} has been retrying for 5 minutes."
          runbook: docs/runbook.md#bridgesinkretrying

      - alert: BridgeSinkTrouble
        expr: mqbridge_sink_trouble == 1 and ignoring (state) mqbridge_sink_state{state="running"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} runs, but reports trouble."
          runbook: docs/runbook.md#bridgesinktrouble

      - alert: BridgeSinkBehind
        expr: mqbridge_sink_oldest_message_age_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The oldest message of sink {{ $labels.sink }} is over 15 minutes old."
          runbook: docs/runbook.md#bridgesinkbehind

      - alert: BridgeDeadLetters
        expr: increase(mqbridge_sink_dead_letters_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} has dead-lettered messages."
          runbook: docs/runbook.md#bridgedeadletters

      - alert: BridgeMessagesMissed
        # Overflow is what maxBacklog asks for.
        expr: increase(mqbridge_sink_missed_total{reason!="overflowed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} will never deliver some messages: {{ $labels.reason }}."
          runbook: docs/runbook.md#bridgemessagesmissed

      - alert: BridgeConnectorFailed
        expr: mqbridge_connector_state{state="failed"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Connector {{ $labels.connector }} has failed."
          runbook: docs/runbook.md#bridgeconnectorfailed

      - alert: BridgeMessagesDropped
        expr: increase(mqbridge_dropped_messages_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.qmgr }} has dropped reports, events or publications."
          runbook: docs/runbook.md#bridgemessagesdropped

  # These are silent without BRIDGE_NATS_URL. Bridges of one job, namespace and qmgr are taken to share a stream.
  - name: mqbridge-replication
    rules:
      - alert: BridgeNoLeader
        expr: max by (job, namespace, qmgr) (mqbridge_replication_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No bridge leads {{ $labels.qmgr }}."
          runbook: docs/runbook.md#bridgenoleader

      - alert: BridgeNoStandby
        expr: mqbridge_replication_standbys == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.qmgr }} has no standby to take over."
          runbook: docs/runbook.md#bridgenostandby

      - alert: BridgeStandbyLagging
        expr: mqbridge_replication_lag_records > 1000 or mqbridge_replication_lag_bytes > 64 * 2^20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The standby at {{ $labels.instance }} is far behind the leader."
          runbook: docs/runbook.md#bridgestandbylagging

      - alert: BridgeCutOffFromNATS
        expr: mqbridge_replication_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The bridge at {{ $labels.instance }} cannot reach NATS."
          runbook: docs/runbook.md#bridgecutofffromnats

      - alert: BridgeReplicationTrouble
        expr: mqbridge_replication_trouble == 1 and mqbridge_replication_connected == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The bridge at {{ $labels.instance }} reaches NATS, but reports trouble with the stream."
          runbook: docs/runbook.md#bridgereplicationtrouble

      - alert: BridgeLeaderFlapping
        expr: sum by (job, namespace, qmgr) (increase(mqbridge_replication_takeovers_total[15m])) > 4
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.qmgr }} keeps changing its leader."
          runbook: docs/runbook.md#bridgeleaderflapping

      - alert: BridgePromiseNotKept
        expr: max by (job, namespace, qmgr) (mqbridge_replication_warnings) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The set-up of {{ $labels.qmgr }} weakens the promise of replication."
          runbook: docs/runbook.md#bridgepromisenotkept
