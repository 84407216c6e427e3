package io.annals.history;

import java.util.List;

/**
 * A place in the source's log.
 *
 * @param server positions of different servers say nothing about each other; empty when the source names none
 */
public record Position(String server, List<Long> parts) {}
