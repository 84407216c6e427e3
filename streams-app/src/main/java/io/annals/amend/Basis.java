package io.annals.amend;

import io.annals.history.Key;
import io.annals.schema.Version;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The versions that a replay keeps where the topic does not reach. By default they are the history's own. */
interface Basis {
    Basis OWN = new Basis() {};

    /** Called each time that the workspace has caught up, before the topic is read. */
    default void read() throws SQLException {}

    /** Is given the history's own. */
    default List<Version> versions(Folder folder, List<Version> own, Report report) {
        return own;
    }

    /** What turns the kept ones into this history's; null if they are. */
    default @Nullable UnaryOperator<List<Version>> derivation(Key key) {
        return null;
    }

    /** Whether the history's stored states go with these versions. */
    default boolean fitsState() {
        return true;
    }

    default boolean makesUpForExpiredInput() {
        return false;
    }

    default void conclude(Report report) {}

    default void committed(Amendment amendment, Publication publication, Report report) throws SQLException {}
}
