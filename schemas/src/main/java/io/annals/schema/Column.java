package io.annals.schema;

public record Column(String name, ColumnType type) {}
