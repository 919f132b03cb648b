apiVersion: 1
providers:
  - name: fordo
    type: file
    options:
      path: /etc/grafana/dashboards
