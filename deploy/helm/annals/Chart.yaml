apiVersion: v2
name: annals
description: Exact SCD Type 2 history from Debezium change streams
type: application
version: 0.1.0
appVersion: 0.1.0
