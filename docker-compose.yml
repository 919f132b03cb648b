# One machine, for trials: Kafka keeps one copy and has no password, so every port is on loopback.
name: fordo

x-fordo: &fordo
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  # A worker or a gateway waits until Kafka answers. The console ends, and is restarted.
  depends_on: [kafka]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s

services:
  kafka:
    image: apache/kafka:4.2.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A topic that a client made by accident would not have the settings that the worker needs.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  worker:
    <<: *fordo
    deploy:
      replicas: 2
    environment: &worker
      FORDO_BOOTSTRAP: kafka:19092
      FORDO_TASK: order

  # This and the console start only when their profile is named, since they need the files under `secrets`.
  gateway:
    <<: *fordo
    profiles: [gateway]
    command: [gateway]
    ports: ["127.0.0.1:8068:8068"]
    secrets: [meta_app_secret, meta_verify_token]
    environment:
      FORDO_BOOTSTRAP: kafka:19092
      FORDO_META_APP_SECRET_FILE: /run/secrets/meta_app_secret
      FORDO_META_VERIFY_TOKEN_FILE: /run/secrets/meta_verify_token

  console:
    <<: *fordo
    profiles: [console]
    command: [console]
    ports: ["127.0.0.1:8067:8067"]
    secrets: [console_token]
    environment:
      <<: *worker
      FORDO_CONSOLE_TOKEN_FILE: /run/secrets/console_token
      # On disk, since /tmp is memory.
      FORDO_CONSOLE_VIEW: /var/tmp/console.sqlite
    volumes: [/var/tmp]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8067))"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/fordo.json

volumes:
  kafka:
  prometheus:

secrets:
  meta_app_secret: {file: secrets/meta_app_secret}
  meta_verify_token: {file: secrets/meta_verify_token}
  console_token: {file: secrets/console_token}
