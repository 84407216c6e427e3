package io.annals.amend;

import io.annals.history.Amended;
import io.annals.schema.Action;
import io.annals.state.Binding;
import io.annals.topology.Survey;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What is particular to one kind of amendment. */
interface Work {
    /** How much input may be missing, whatever allow_partial says. */
    default Survey.Tolerance tolerance() {
        return Survey.Tolerance.NONE;
    }

    /** Files what else it needs. Called each time that the workspace has caught up. */
    void read() throws IOException, SQLException;

    /** Called in each pass, for each key, with what it has. */
    Amended decide(Folder folder, Amended before, Report report);

    /** Ends a pass. It may refuse what the pass has shown. */
    void conclude(Report report);

    /** The partition that the key's next change will come to; null if that is not known. */
    @Nullable
    Integer partition(Folder folder);

    /** How many of that partition's truncates the key has been offered, given what its state said. */
    default int truncatesOffered(int before, int partition) {
        return before;
    }

    /** What the state will be bound to, but for the output topic. */
    Binding binding();

    /** Whether the rows follow today's settings from here on, also in copies that run with others. */
    default boolean imposesSettings() {
        return false;
    }

    /** The time of the partition's first change after a gap, if it has read that. */
    default @Nullable Instant firstUnread(int partition) {
        return null;
    }

    /** What becomes of the rows that it removes. */
    default Action removal() {
        return Action.WITHDRAW;
    }

    /** Adds what is stored by partition and not by key. */
    default void publish(Publication publication) throws SQLException {}

    /** Called after the commit, while the history is still paused. */
    default void committed(Amendment amendment, Publication publication, Report report) throws SQLException {}
}
