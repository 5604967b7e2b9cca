apiVersion: 1
providers:
  - name: mqbridge
    type: file
    options:
      path: /var/lib/grafana/dashboards
