# For docker-compose.yml, which mounts this folder at /etc/prometheus.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mqbridge # BridgeDown looks for this name
    static_configs:
      - targets: ["bridge:9157"]
