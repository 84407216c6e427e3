name: shop
postgres:
  url: jdbc:postgresql://127.0.0.1:${env:PGPORT}/shop
  user: postgres
  password: ${env:PGPASSWORD}
capture:
  connector.class: io.debezium.connector.postgresql.PostgresConnector
  topic.prefix: shop
  database.hostname: 127.0.0.1
  database.port: ${env:PGPORT}
  database.dbname: shop
  database.user: postgres
  database.password: ${env:PGPASSWORD}
defaults:
  updated_at: updated_at
histories:
  - name: customers
    topic: shop.public.customers
    config:
      check_cols: [name, plan]
  - name: listings
    topic: shop.public.listings
