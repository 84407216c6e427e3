# A source database, Debezium in Kafka Connect, Avro through a registry, Annals, and its sink. For trying out only:
# nothing here has replicas or real passwords.
name: annals

x-addresses: &addresses
  KAFKA_SERVERS: kafka:19092
  REGISTRY_URL: http://registry:8080

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 36

x-postgres: &postgres
  image: postgres:17
  healthcheck:
    <<: *health
    # Over TCP, which opens only after the first start's scripts have run.
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]

services:
  source:
    <<: *postgres
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: ${SOURCE_PASSWORD:-postgres}
    ports: ["127.0.0.1:15432:5432"]
    volumes:
      - source:/var/lib/postgresql/data
      - ./deploy/compose/source.sql:/docker-entrypoint-initdb.d/source.sql:ro

  history:
    <<: *postgres
    environment:
      POSTGRES_DB: warehouse
      POSTGRES_PASSWORD: ${HISTORY_PASSWORD:-postgres}
    ports: ["127.0.0.1:15433:5432"]
    volumes:
      - history:/var/lib/postgresql/data
      - ./deploy/compose/history.sql:/docker-entrypoint-initdb.d/history.sql:ro

  kafka:
    # Not 4.3 or 4.4, whose single broker can leave a transaction hanging after a restart.
    image: apache/kafka:4.1.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports: ["127.0.0.1:9092:9092"]
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]

  registry:
    image: apicurio/apicurio-registry-sql:2.6.13.Final
    environment:
      REGISTRY_DATASOURCE_URL: jdbc:postgresql://history/registry
      REGISTRY_DATASOURCE_USERNAME: postgres
      REGISTRY_DATASOURCE_PASSWORD: ${HISTORY_PASSWORD:-postgres}
    ports: ["127.0.0.1:8081:8080"]
    depends_on:
      history: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://localhost:8080/health/ready"]

  connect:
    build: {context: ., dockerfile: deploy/Dockerfile, target: connect}
    environment:
      <<: *addresses
      SOURCE_HOST: source
      SOURCE_PORT: 5432
      SOURCE_USER: postgres
      SOURCE_PASSWORD: ${SOURCE_PASSWORD:-postgres}
      HISTORY_URL: jdbc:postgresql://history/warehouse
      HISTORY_USER: postgres
      HISTORY_PASSWORD: ${HISTORY_PASSWORD:-postgres}
    ports: ["127.0.0.1:8083:8083"]
    volumes:
      - ./deploy/compose/worker.properties:/etc/connect/worker.properties:ro
    depends_on:
      kafka: {condition: service_healthy}
      registry: {condition: service_healthy}
      source: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8083/health"]

  connectors:
    image: curlimages/curl:8.14.1
    entrypoint: [sh, -ec]
    command:
      - |
        for name in postgres-source annals-sink; do
          curl --fail-with-body --silent --show-error --retry 10 --retry-all-errors --request PUT \
            --json "@/connectors/$$name.json" "http://connect:8083/connectors/$$name/config"
        done
    volumes:
      - ./connectors/examples:/connectors:ro
    depends_on:
      connect: {condition: service_healthy}

  annals:
    build: {context: ., dockerfile: deploy/Dockerfile, target: annals}
    environment:
      <<: *addresses
      ANNALS_DATA_DIR: /var/lib/annals
      ANNALS_HTTP_HOST: 0.0.0.0
      ANNALS_HTTP_PORT: 8080
      ANNALS_TOKEN: ${ANNALS_TOKEN:-only-for-trying-out}
      HISTORY_URL: jdbc:postgresql://history/warehouse
      HISTORY_USER: postgres
      HISTORY_PASSWORD: ${HISTORY_PASSWORD:-postgres}
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - annals:/var/lib/annals
      - ./deploy/compose/annals.yml:/etc/annals/annals.yml:ro
    depends_on:
      connectors: {condition: service_completed_successfully}
    stop_grace_period: 45s
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health/ready"]

volumes:
  source:
  history:
  kafka:
  annals:
