histories:
  - name: plain
    extract: {}
    config: {unique_key: id}
  - name: typed
    extract: {}
    config:
      unique_key: id
      updated_at: seen
      decimal_comma: true
      column_types: {id: bigint, price: "numeric(18,2)", born: date, paid: boolean, tags: "text[]", span: interval}
