# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: BridgeDown is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'up{job="mqbridge",instance="a"}', values: 1 1 0x9}
      - {series: 'up{job="other",instance="b"}', values: 0x11}
    alert_rule_test:
      - {eval_time: 2m, alertname: BridgeDown, exp_alerts: []}
      - eval_time: 4m
        alertname: BridgeDown
        exp_alerts:
          - exp_labels: {severity: critical, job: mqbridge, instance: a}
            exp_annotations: {summary: "Prometheus cannot reach the bridge at a.", runbook: "docs/runbook.md#bridgedown"}

  - name: BridgeNotReady is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_ready{instance="a"}', values: 0 0 1 0x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: BridgeNotReady, exp_alerts: []}
      - eval_time: 6m
        alertname: BridgeNotReady
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The bridge at a cannot take a durable put.", runbook: "docs/runbook.md#bridgenotready"}

  - name: BridgeDiskFull is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_journal_full{qmgr="QM1"}', values: 0 0 1 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: BridgeDiskFull, exp_alerts: []}
      - eval_time: 2m
        alertname: BridgeDiskFull
        exp_alerts:
          - exp_labels: {severity: critical, qmgr: QM1}
            exp_annotations: {summary: "The disk of QM1 is full, and puts are refused.", runbook: "docs/runbook.md#bridgediskfull"}

  - name: BridgeCopiesLost is quiet, and then fires until the loss is acknowledged
    interval: 1m
    input_series:
      - {series: 'mqbridge_stream_copies_lost_unacknowledged{queue="ORDERS",reason="MQRC_Q_FULL"}', values: 0 0 0 4x90 0x9}
    alert_rule_test:
      - {eval_time: 2m, alertname: BridgeCopiesLost, exp_alerts: []}
      - {eval_time: 99m, alertname: BridgeCopiesLost, exp_alerts: []}
      - eval_time: 90m
        alertname: BridgeCopiesLost
        exp_alerts:
          - exp_labels: {severity: critical, queue: ORDERS, reason: MQRC_Q_FULL}
            exp_annotations: {summary: "ORDERS has lost copies, with MQRC_Q_FULL.", runbook: "docs/runbook.md#bridgecopieslost"}

  - name: BridgeQueueFilling is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'ibmmq_queue_depth{instance="a",queue="ORDERS"}', values: 80x3 81x9}
      - {series: 'ibmmq_queue_attribute_max_depth{instance="a",queue="ORDERS"}', values: 100x13}
      - {series: 'mqbridge_build_info{instance="a"}', values: 1x13}
      - {series: 'ibmmq_queue_depth{instance="ibm",queue="FULL"}', values: 100x13}
      - {series: 'ibmmq_queue_attribute_max_depth{instance="ibm",queue="FULL"}', values: 100x13}
    alert_rule_test:
      - {eval_time: 5m, alertname: BridgeQueueFilling, exp_alerts: []}
      - eval_time: 7m
        alertname: BridgeQueueFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, queue: ORDERS}
            exp_annotations: {summary: "ORDERS is over 80% of its MAXDEPTH.", runbook: "docs/runbook.md#bridgequeuefilling"}

  - name: BridgeSinkStopped is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_sink_state{sink="kafka",queue="ORDERS.COPY",state="halted"}', values: 0 0 1x9}
      - {series: 'mqbridge_sink_state{sink="kafka",queue="ORDERS.COPY",state="paused"}', values: 1 1 0x9}
    alert_rule_test:
      - {eval_time: 1m, alertname: BridgeSinkStopped, exp_alerts: []}
      - eval_time: 4m
        alertname: BridgeSinkStopped
        exp_alerts:
          - exp_labels: {severity: critical, sink: kafka, queue: ORDERS.COPY, state: halted}
            exp_annotations: {summary: "Sink kafka is halted, and needs an operator.", runbook: "docs/runbook.md#bridgesinkstopped"}

  - name: BridgeSinkRetrying is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_sink_state{sink="kafka",queue="ORDERS.COPY",state="retrying"}', values: 1 1 1 0 1x9}
    alert_rule_test:
      - {eval_time: 8m, alertname: BridgeSinkRetrying, exp_alerts: []}
      - eval_time: 10m
        alertname: BridgeSinkRetrying
        exp_alerts:
          - exp_labels: {severity: warning, sink: kafka, queue: ORDERS.COPY, state: retrying}
            exp_annotations: {summary: "Sink kafka has been retrying for 5 minutes.", runbook: "docs/runbook.md#bridgesinkretrying"}

  - name: BridgeSinkTrouble is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_sink_trouble{sink="kafka",queue="ORDERS.COPY"}', values: 1x40}
      - {series: 'mqbridge_sink_state{sink="kafka",queue="ORDERS.COPY",state="running"}', values: 0x19 1x20}
    alert_rule_test:
      - {eval_time: 19m, alertname: BridgeSinkTrouble, exp_alerts: []}
      - eval_time: 36m
        alertname: BridgeSinkTrouble
        exp_alerts:
          - exp_labels: {severity: warning, sink: kafka, queue: ORDERS.COPY}
            exp_annotations: {summary: "Sink kafka runs, but reports trouble.", runbook: "docs/runbook.md#bridgesinktrouble"}

  - name: BridgeSinkBehind is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_sink_oldest_message_age_seconds{sink="kafka",queue="ORDERS.COPY"}', values: 0+60x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: BridgeSinkBehind, exp_alerts: []}
      - eval_time: 22m
        alertname: BridgeSinkBehind
        exp_alerts:
          - exp_labels: {severity: warning, sink: kafka, queue: ORDERS.COPY}
            exp_annotations: {summary: "The oldest message of sink kafka is over 15 minutes old.", runbook: "docs/runbook.md#bridgesinkbehind"}

  - name: BridgeDeadLetters is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_sink_dead_letters_total{sink="kafka",queue="ORDERS.COPY"}', values: 7x4 8x4}
    alert_rule_test:
      - {eval_time: 4m, alertname: BridgeDeadLetters, exp_alerts: []}
      - eval_time: 6m
        alertname: BridgeDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, sink: kafka, queue: ORDERS.COPY}
            exp_annotations: {summary: "Sink kafka has dead-lettered messages.", runbook: "docs/runbook.md#bridgedeadletters"}

  - name: BridgeMessagesMissed is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_sink_missed_total{sink="kafka",queue="ORDERS.COPY",reason="expired"}', values: 0x4 2x4}
      - {series: 'mqbridge_sink_missed_total{sink="kafka",queue="ORDERS.COPY",reason="overflowed"}', values: 0+9x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: BridgeMessagesMissed, exp_alerts: []}
      - eval_time: 6m
        alertname: BridgeMessagesMissed
        exp_alerts:
          - exp_labels: {severity: warning, sink: kafka, queue: ORDERS.COPY, reason: expired}
            exp_annotations: {summary: "Sink kafka will never deliver some messages: expired.", runbook: "docs/runbook.md#bridgemessagesmissed"}

  - name: BridgeConnectorFailed is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_connector_state{connector="orders",state="failed"}', values: 0 0 1x9}
      - {series: 'mqbridge_connector_state{connector="orders",state="running"}', values: 1 1 0x9}
    alert_rule_test:
      - {eval_time: 1m, alertname: BridgeConnectorFailed, exp_alerts: []}
      - eval_time: 4m
        alertname: BridgeConnectorFailed
        exp_alerts:
          - exp_labels: {severity: critical, connector: orders, state: failed}
            exp_annotations: {summary: "Connector orders has failed.", runbook: "docs/runbook.md#bridgeconnectorfailed"}

  - name: BridgeMessagesDropped is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_dropped_messages_total{qmgr="QM1"}', values: 0x4 1x4}
    alert_rule_test:
      - {eval_time: 4m, alertname: BridgeMessagesDropped, exp_alerts: []}
      - eval_time: 6m
        alertname: BridgeMessagesDropped
        exp_alerts:
          - exp_labels: {severity: warning, qmgr: QM1}
            exp_annotations: {summary: "QM1 has dropped reports, events or publications.", runbook: "docs/runbook.md#bridgemessagesdropped"}

  - name: BridgeNoLeader lets a failover pass, and is not hushed by another queue manager
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_leader{instance="a",qmgr="QM1"}', values: 1 1 0 0 0 0 0}
      - {series: 'mqbridge_replication_leader{instance="b",qmgr="QM1"}', values: 0 0 0 1 0 0 0}
      - {series: 'mqbridge_replication_leader{instance="c",qmgr="QM2"}', values: 1x6}
    alert_rule_test:
      - {eval_time: 3m, alertname: BridgeNoLeader, exp_alerts: []}
      - eval_time: 6m
        alertname: BridgeNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, qmgr: QM1}
            exp_annotations: {summary: "No bridge leads QM1.", runbook: "docs/runbook.md#bridgenoleader"}

  - name: BridgeNoStandby is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_standbys{instance="b",qmgr="QM1"}', values: 1 0 0 1 0x9}
    alert_rule_test:
      - {eval_time: 7m, alertname: BridgeNoStandby, exp_alerts: []}
      - eval_time: 10m
        alertname: BridgeNoStandby
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, qmgr: QM1}
            exp_annotations: {summary: "QM1 has no standby to take over.", runbook: "docs/runbook.md#bridgenostandby"}

  - name: BridgeStandbyLagging is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_lag_records{instance="b",qmgr="QM1"}', values: 5000 5000 3 2000x9}
      - {series: 'mqbridge_replication_lag_bytes{instance="b",qmgr="QM1"}', values: 0 0 0 99000000x9}
    alert_rule_test:
      - {eval_time: 6m, alertname: BridgeStandbyLagging, exp_alerts: []}
      - eval_time: 9m
        alertname: BridgeStandbyLagging
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, qmgr: QM1}
            exp_annotations: {summary: "The standby at b is far behind the leader.", runbook: "docs/runbook.md#bridgestandbylagging"}

  - name: BridgeCutOffFromNATS is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_connected{instance="b",qmgr="QM1"}', values: 1 0 1 0x5}
    alert_rule_test:
      - {eval_time: 3m, alertname: BridgeCutOffFromNATS, exp_alerts: []}
      - eval_time: 5m
        alertname: BridgeCutOffFromNATS
        exp_alerts:
          - exp_labels: {severity: critical, instance: b, qmgr: QM1}
            exp_annotations: {summary: "The bridge at b cannot reach NATS.", runbook: "docs/runbook.md#bridgecutofffromnats"}

  - name: BridgeReplicationTrouble is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_trouble{instance="b",qmgr="QM1"}', values: 1x15}
      - {series: 'mqbridge_replication_connected{instance="b",qmgr="QM1"}', values: 0x6 1x8}
    alert_rule_test:
      - {eval_time: 8m, alertname: BridgeReplicationTrouble, exp_alerts: []}
      - eval_time: 13m
        alertname: BridgeReplicationTrouble
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, qmgr: QM1}
            exp_annotations: {summary: "The bridge at b reaches NATS, but reports trouble with the stream.", runbook: "docs/runbook.md#bridgereplicationtrouble"}

  - name: BridgeLeaderFlapping is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_takeovers_total{instance="a",qmgr="QM1"}', values: 0x15 1 1 2 2 3 3}
      - {series: 'mqbridge_replication_takeovers_total{instance="b",qmgr="QM1"}', values: 0x15 0 1 1 2 2 3}
    alert_rule_test:
      - {eval_time: 17m, alertname: BridgeLeaderFlapping, exp_alerts: []}
      - eval_time: 21m
        alertname: BridgeLeaderFlapping
        exp_alerts:
          - exp_labels: {severity: warning, qmgr: QM1}
            exp_annotations: {summary: "QM1 keeps changing its leader.", runbook: "docs/runbook.md#bridgeleaderflapping"}

  - name: BridgePromiseNotKept is quiet, and then fires
    interval: 1m
    input_series:
      - {series: 'mqbridge_replication_warnings{instance="a",qmgr="QM1"}', values: 0 0 1x9}
      - {series: 'mqbridge_replication_warnings{instance="b",qmgr="QM1"}', values: 0 0 1x9}
    alert_rule_test:
      - {eval_time: 5m, alertname: BridgePromiseNotKept, exp_alerts: []}
      - eval_time: 8m
        alertname: BridgePromiseNotKept
        exp_alerts:
          - exp_labels: {severity: warning, qmgr: QM1}
            exp_annotations: {summary: "The set-up of QM1 weakens the promise of replication.", runbook: "docs/runbook.md#bridgepromisenotkept"}

  - name: A healthy leader and standby fire nothing
    interval: 1m
    input_series:
      - {series: 'up{job="mqbridge",instance="b"}', values: 1x30}
      - {series: 'mqbridge_ready{instance="a"}', values: 1x30}
      - {series: 'mqbridge_ready{instance="b"}', values: 0x30}
      - {series: 'mqbridge_replication_leader{instance="a",qmgr="QM1"}', values: 1x30}
      - {series: 'mqbridge_replication_leader{instance="b",qmgr="QM1"}', values: 0x30}
      - {series: 'mqbridge_replication_standbys{instance="a",qmgr="QM1"}', values: 1x30}
      - {series: 'mqbridge_replication_connected{instance="b",qmgr="QM1"}', values: 1x30}
      - {series: 'mqbridge_replication_trouble{instance="b",qmgr="QM1"}', values: 0x30}
      - {series: 'mqbridge_replication_warnings{instance="b",qmgr="QM1"}', values: 0x30}
      - {series: 'mqbridge_replication_lag_records{instance="b",qmgr="QM1"}', values: 3x30}
      - {series: 'mqbridge_replication_lag_bytes{instance="b",qmgr="QM1"}', values: 90000x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: BridgeNotReady still fires for a leader
    interval: 1m
    input_series:
      - {series: 'mqbridge_ready{instance="a"}', values: 0x5}
      - {series: 'mqbridge_ready{instance="b"}', values: 0x5}
      - {series: 'mqbridge_replication_leader{instance="a",qmgr="QM1"}', values: 1x5}
      - {series: 'mqbridge_replication_leader{instance="b",qmgr="QM1"}', values: 0x5}
    alert_rule_test:
      - eval_time: 4m
        alertname: BridgeNotReady
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The bridge at a cannot take a durable put.", runbook: "docs/runbook.md#bridgenotready"}
