# The bridge with a one-node Kafka, a little traffic, Prometheus and Grafana, for
# trying things out. Ports are published on loopback only.
#
#   export BRIDGE_ADMIN_PASSWORD=choose-one
#   docker compose up --build --wait
#   echo hello | docker compose exec -T bridge bridge put DEV.QUEUE.1
#   kcat -C -b 127.0.0.1:9092 -t mq.stream -X isolation.level=read_committed
#
# Console: http://127.0.0.1:9080    Dashboard: http://127.0.0.1:3000
name: mqbridge

services:
  bridge:
    build: .
    environment:
      # Without a password the server listens only on loopback, which a
      # published port cannot reach.
      BRIDGE_ADMIN_PASSWORD: ${BRIDGE_ADMIN_PASSWORD:?choose a password for the user admin}
      BRIDGE_APP_PASSWORD: ${BRIDGE_APP_PASSWORD:-}
      BRIDGE_MQ_ADDR: 0.0.0.0:1414
      BRIDGE_HTTP_ADDR: 0.0.0.0:9080
      # These passwords never leave this machine. Before you publish a port more
      # widely, put BRIDGE_TLS_CERT and BRIDGE_TLS_KEY in place of this.
      BRIDGE_PLAINTEXT_PASSWORDS: mq,http
      BRIDGE_KAFKA_BROKERS: kafka:19092
    ports:
      - 127.0.0.1:1414:1414
      - 127.0.0.1:9080:9080
      - 127.0.0.1:9157:9157
    volumes:
      - bridge-data:/data
    read_only: true
    tmpfs:
      - /tmp
    restart: unless-stopped
    # Time to settle the batch in flight and seal the archive.
    stop_grace_period: 1m
    # This orders the stop too. Puts do not wait for Kafka, so nor does the start.
    depends_on:
      - kafka

  kafka:
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Transactions on a single node.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka-data:/var/lib/kafka/data
    restart: unless-stopped

  # The bridge's image has no shell, so the producer and consumer run in curl's.
  traffic:
    image: curlimages/curl:8.11.1
    entrypoint: [sh, /traffic.sh]
    init: true
    environment:
      BRIDGE_URL: http://bridge:9080
      BRIDGE_PASSWORD: ${BRIDGE_ADMIN_PASSWORD:?choose a password for the user admin}
    volumes:
      - ./deploy/demo/traffic.sh:/traffic.sh:ro
    read_only: true
    restart: unless-stopped
    depends_on:
      bridge:
        condition: service_healthy

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus-data:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_ADMIN_PASSWORD: ${BRIDGE_ADMIN_PASSWORD:?choose a password for the user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/mqbridge.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/var/lib/grafana/dashboards:ro
    restart: unless-stopped
    depends_on:
      - prometheus

volumes:
  bridge-data:
  kafka-data:
  prometheus-data:
