# A queue manager on two bridges and three NATS servers: see docs/replication.md.
# All share one machine here, so this is for trying things out. Ports are
# published on loopback only, and those of NATS not at all.
#
#   cd deploy/replicated
#   export BRIDGE_ADMIN_PASSWORD=choose-one NATS_PASSWORD=$(openssl rand -hex 16)
#   docker compose up --build --wait
#   docker compose exec bridge-a bridge cluster init    # the first time only
#   docker compose exec bridge-a bridge status
#
# Consoles: http://127.0.0.1:9080 and :9081    MQ: 127.0.0.1(1414),127.0.0.1(1415)
name: mqbridge-replicated

x-nats: &nats
  image: nats:2.15.3-alpine
  command: [--config, /etc/nats/nats.conf]
  restart: unless-stopped

x-nats-environment: &nats-environment
  # NATS parses a variable as it does its file, hence the inner quotes.
  NATS_PASSWORD: '"${NATS_PASSWORD:?choose letters and digits, as it goes in a URL}"'

x-bridge: &bridge
  build: ../..
  read_only: true
  tmpfs: [/tmp]
  restart: unless-stopped
  # Time to settle the batch in flight, seal the archive and hand over.
  stop_grace_period: 1m
  # The image's own check asks for readiness, which a standby never has.
  healthcheck:
    test: [CMD, bridge, health, --live]
  # This orders the stop too.
  depends_on:
    nats-1: {condition: service_started}
    nats-2: {condition: service_started}
    nats-3: {condition: service_started}
    archive-owner: {condition: service_completed_successfully}

x-bridge-environment: &bridge-environment
  BRIDGE_ADMIN_PASSWORD: ${BRIDGE_ADMIN_PASSWORD:?choose a password for the user admin}
  BRIDGE_APP_PASSWORD: ${BRIDGE_APP_PASSWORD:-}
  BRIDGE_MQ_ADDR: 0.0.0.0:1414
  BRIDGE_HTTP_ADDR: 0.0.0.0:9080
  # These passwords never leave this machine. On several, put BRIDGE_TLS_CERT,
  # BRIDGE_TLS_KEY and tls:// addresses for NATS in place of this.
  BRIDGE_PLAINTEXT_PASSWORDS: mq,http,replication
  BRIDGE_QMGR: QM1
  BRIDGE_CONFIG: /etc/bridge.yaml
  BRIDGE_NATS_URL: >-
    nats://bridge:${NATS_PASSWORD}@nats-1:4222,
    nats://bridge:${NATS_PASSWORD}@nats-2:4222,
    nats://bridge:${NATS_PASSWORD}@nats-3:4222

services:
  nats-1:
    <<: *nats
    environment: {<<: *nats-environment, NATS_HOST: nats-1}
    volumes: [./nats.conf:/etc/nats/nats.conf:ro, nats-1:/data]
  nats-2:
    <<: *nats
    environment: {<<: *nats-environment, NATS_HOST: nats-2}
    volumes: [./nats.conf:/etc/nats/nats.conf:ro, nats-2:/data]
  nats-3:
    <<: *nats
    environment: {<<: *nats-environment, NATS_HOST: nats-3}
    volumes: [./nats.conf:/etc/nats/nats.conf:ro, nats-3:/data]

  bridge-a:
    <<: *bridge
    environment: {<<: *bridge-environment, BRIDGE_INSTANCE: bridge-a}
    ports: [127.0.0.1:1414:1414, 127.0.0.1:9080:9080, 127.0.0.1:9157:9157]
    volumes: [./bridge.yaml:/etc/bridge.yaml:ro, bridge-a:/data, archive:/archive]
  bridge-b:
    <<: *bridge
    environment: {<<: *bridge-environment, BRIDGE_INSTANCE: bridge-b}
    ports: [127.0.0.1:1415:1414, 127.0.0.1:9081:9080, 127.0.0.1:9158:9157]
    volumes: [./bridge.yaml:/etc/bridge.yaml:ro, bridge-b:/data, archive:/archive]

  # A new volume belongs to root, and the bridge's image has no chown.
  archive-owner:
    image: nats:2.15.3-alpine
    entrypoint: [chown, "65532:65532", /archive]
    volumes: [archive:/archive]

volumes:
  nats-1:
  nats-2:
  nats-3:
  bridge-a:
  bridge-b:
  archive:
