# The sink connector loads the tables, so only the explorer has a postgres block.
name: shop
data_dir: ${env:ANNALS_DATA_DIR}
kafka:
  bootstrap.servers: ${env:KAFKA_SERVERS}
schema_registry:
  url: ${env:REGISTRY_URL}/apis/ccompat/v6
http:
  host: ${env:ANNALS_HTTP_HOST}
  port: ${env:ANNALS_HTTP_PORT}
  token: ${env:ANNALS_TOKEN}
  postgres:
    url: ${env:HISTORY_URL}
    user: ${env:HISTORY_USER}
    password: ${env:HISTORY_PASSWORD}
histories:
  - name: customers
    topic: shop.public.customers
    config:
      exclude_cols: [last_login]
  - name: listings
    topic: shop.public.listings
