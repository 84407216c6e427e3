# kubectl create secret generic annals --from-literal=PGPASSWORD=... --from-literal=KAFKA_PASSWORD=... \
#   --from-literal=ANNALS_TOKEN=$(openssl rand -hex 24)
secrets:
  env: [annals]

config:
  name: shop
  max_record_size: 4MB
  kafka:
    bootstrap.servers: kafka:9093
    replication.factor: 3
    topic.segment.ms: 86400000
    security.protocol: SASL_SSL
    sasl.mechanism: SCRAM-SHA-512
    sasl.jaas.config: org.apache.kafka.common.security.scram.ScramLoginModule required username="annals" password="${env:KAFKA_PASSWORD}";
  postgres:
    url: jdbc:postgresql://warehouse/warehouse
    user: annals
    password: ${env:PGPASSWORD}
  http:
    token: ${env:ANNALS_TOKEN}
  histories:
    - name: customers
      topic: shop.public.customers
