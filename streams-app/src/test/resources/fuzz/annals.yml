histories:
  - name: plain
    topic: t
  - name: hinted
    topic: t
    config:
      unique_key: id
      updated_at: updated_at
      untracked_changes: overwrite
      exclude_cols: c_text
      soft_delete_col: gone
      extra_columns: [changed_columns, unknown_columns, source_tx_id]
      column_types:
        {c_numeric_18_2: "numeric(18,2)", c_numeric_array: "numeric(6,2)[]", c_date: date, c_time: time_micros,
         c_timetz: timetz, c_timestamp: timestamp_micros, c_timestamptz: timestamptz, c_interval: interval,
         c_uuid: uuid, c_jsonb: jsonb, c_bytea: bytea, c_float4: real}
