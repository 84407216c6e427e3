package io.annals.history;

import io.annals.schema.Action;
import io.annals.schema.Version;

public record Write(Action action, Version version) {}
