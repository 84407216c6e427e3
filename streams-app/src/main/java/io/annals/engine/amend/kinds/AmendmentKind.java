package io.annals.engine.amend.kinds;

import io.annals.engine.amend.publish.Decision;
import io.annals.engine.amend.publish.Report;
import io.annals.engine.amend.read.KeyData;
import io.annals.history.rebuild.KeyRecord;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/** What is particular to one kind of amendment, such as a replay or an erasure. */
public interface AmendmentKind {
    /** Has the workspace catch up, and sorts into it what else is needed. Called before the pause, and again in it. */
    void read() throws IOException, SQLException;

    /** Called for each key, on several threads, and again for a key that has changed since. It may count only in the report. */
    Decision decide(KeyData data, KeyRecord before, Report report);

    /**
     * Returns what its decisions rest on, besides a key's own data and the workspace's basis. If that differs after
     * a reading, every key is decided again.
     */
    default Object basis() {
        return List.of();
    }

    /** Called with the counts of all keys. Throws to refuse what they show. */
    Effects conclude(Report report);
}
