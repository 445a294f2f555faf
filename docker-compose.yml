# A whole deployment on one machine. docs/deploying.md says how to make the keys that it asks for.
name: greenroom

x-settings: &settings
  GREENROOM_MONGO_URL: mongodb://greenroom:${MONGO_PASSWORD:?see docs/deploying.md}@mongo:27017
  GREENROOM_KAFKA_URL: kafka:9092
  GREENROOM_KAFKA_PARTITIONS: "2"
  GREENROOM_INTERNAL_KEY: ${GREENROOM_INTERNAL_KEY:?see docs/deploying.md}
  GREENROOM_DRAIN_SECONDS: "150"
  OTEL_EXPORTER_OTLP_ENDPOINT: http://traces:4318
  # One without a value is passed on if it is set.
  GREENROOM_JUDGE_MODEL:
  GREENROOM_CUSTOMER_MODEL:
  GREENROOM_EMBEDDING_MODEL:
  GREENROOM_PRICES:
  GREENROOM_SEARCH_URL:
  GREENROOM_ALLOWED_ADDRESSES:
  GREENROOM_MAX_REPLAY_TESTS:
  GREENROOM_MAX_SIMULATION_TESTS:
  GREENROOM_CORS_ORIGINS:
  GREENROOM_REQUESTS_PER_MINUTE:
  GREENROOM_AUDIT_DAYS:
  GREENROOM_WORKER_CAPACITY:
  GREENROOM_LEASE_SECONDS:
  GREENROOM_STALL_SECONDS:

x-models: &models
  OPENAI_BASE_URL:
  OPENAI_API_KEY:
  OPENAI_ORG_ID:
  OPENAI_PROJECT_ID:
  OPENAI_CUSTOM_HEADERS:
  GREENROOM_MODELS:
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:

x-secret-keys: &secret-keys
  GREENROOM_SECRET_KEYS: ${GREENROOM_SECRET_KEYS:?see docs/deploying.md}

x-oidc: &oidc
  GREENROOM_OIDC_ISSUER:
  GREENROOM_OIDC_AUDIENCE:
  GREENROOM_OIDC_ORGANISATION_CLAIM:
  GREENROOM_OIDC_ROLE_CLAIM:

x-container: &container
  image: greenroom:0.1.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, stores]

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 200s
  depends_on:
    prepare: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz', timeout=4)"]
    interval: 10s
    start_period: 60s

services:
  prepare:
    <<: *container
    build: .
    pull_policy: build
    command: [admin, prepare]
    environment: *settings
    depends_on:
      kafka: {condition: service_healthy}
      mongo: {condition: service_healthy}

  greenroom-gateway:
    <<: *service
    command: [service, gateway, --host=0.0.0.0, --port=8080, --metrics-port=9090]
    environment:
      <<: [*settings, *secret-keys, *oidc]
      GREENROOM_OPERATOR_KEY: ${GREENROOM_OPERATOR_KEY:?see docs/deploying.md}
    ports: ["127.0.0.1:8080:8080"]

  greenroom-catalog:
    <<: *service
    command: [service, catalog, --host=0.0.0.0, --port=8080, --metrics-port=9090]
    environment: *settings

  greenroom-orchestrator:
    <<: *service
    command: [service, orchestrator, --host=0.0.0.0, --port=8080, --metrics-port=9090]
    environment:
      <<: [*settings, *secret-keys]

  greenroom-executor:
    <<: *service
    command: [service, executor, --host=0.0.0.0, --port=8080, --metrics-port=9090]
    environment:
      <<: [*settings, *models, *secret-keys]

  greenroom-judge:
    <<: *service
    command: [service, judge, --host=0.0.0.0, --port=8080, --metrics-port=9090]
    environment:
      <<: [*settings, *models]

  greenroom-forecaster:
    <<: *service
    command: [service, forecaster, --host=0.0.0.0, --port=8080, --metrics-port=9090]
    environment:
      <<: [*settings, *models]

  greenroom-console:
    <<: *service
    command: [service, console, --host=0.0.0.0, --port=8080]
    networks: [default]
    depends_on:
      greenroom-gateway: {condition: service_healthy}
    environment:
      <<: *oidc
      GREENROOM_SESSION_KEY: ${GREENROOM_SESSION_KEY:?see docs/deploying.md}
      GREENROOM_OIDC_CLIENT_ID:
      GREENROOM_OIDC_CLIENT_SECRET:
      GREENROOM_OIDC_SCOPE:
      GREENROOM_CONSOLE_URL:
    ports: ["127.0.0.1:8081:8080"]

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    networks: [stores]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: "broker,controller"
      KAFKA_LISTENERS: "PLAINTEXT://:9092,CONTROLLER://localhost:9093"
      KAFKA_ADVERTISED_LISTENERS: "PLAINTEXT://kafka:9092"
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: "1@localhost:9093"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data/logs
      KAFKA_HEAP_OPTS: -Xmx768m
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, "--bootstrap-server=kafka:9092"]
      interval: 30s
      start_period: 90s

  mongo:
    image: mongo:8.0
    restart: unless-stopped
    networks: [stores]
    # A slow operation is logged with its documents, which hold customers' words.
    command: [--wiredTigerCacheSizeGB=0.5, --slowOpSampleRate=0]
    environment:
      MONGO_INITDB_ROOT_USERNAME: greenroom
      MONGO_INITDB_ROOT_PASSWORD: ${MONGO_PASSWORD:?see docs/deploying.md}
    volumes: ["mongo:/data/db"]
    healthcheck:
      # By name: the server that creates the user at the first start listens on loopback only.
      test: [CMD, mongosh, --quiet, --host=mongo, "--eval=db.runCommand({ping: 1})"]
      interval: 30s
      start_period: 60s

  traces:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

networks:
  default:
  stores: {internal: true}

volumes:
  kafka:
  mongo:
