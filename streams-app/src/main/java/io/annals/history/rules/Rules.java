package io.annals.history.rules;

import static java.util.Objects.requireNonNullElse;

import io.annals.history.model.Erasures;
import io.annals.history.model.Event;
import io.annals.history.model.Event.Change;
import io.annals.history.model.Key;
import io.annals.history.model.KeyState;
import io.annals.history.model.Note;
import io.annals.history.model.Outcome;
import io.annals.history.model.Result;
import io.annals.history.model.RetainedChange;
import io.annals.history.model.RetainedChanges;
import io.annals.history.model.RetainedId;
import io.annals.history.model.Settings;
import io.annals.history.model.Truncates;
import io.annals.history.model.Write;
import io.annals.schema.Layout;
import io.annals.schema.Operation;
import io.annals.schema.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Applies events to the keys of one partition. For each key that an event touches, {@link ArrivalChecks} comes first,
 * then an {@link OrderedKey} finds the change's place, and {@link VersionRules} makes the versions. The rules only read
 * the keys' states: the caller stores the {@link Result}. For many threads.
 */
public final class Rules {
    /** Gives the rules the stored state of a partition's keys. */
    public interface States {
        @Nullable
        KeyState find(Key key);

        /** Called only under {@code order_by: valid_time}. */
        default RetainedChanges retained(Key key) {
            throw new UnsupportedOperationException("these states are in log order");
        }

        default Erasures erasures() {
            return Erasures.NONE;
        }
    }

    /** The reason of a dead letter whose key is computed, and has been computed for another source row too. */
    public static final String COLLISION = "sql gives its row the key that another row of the source has had";

    private final Settings settings;
    private final Map<Layout, Tracking> trackings = new ConcurrentHashMap<>();
    private volatile @Nullable Rules withoutWindow;

    public Rules(Settings settings) {
        this.settings = settings;
    }

    public Settings settings() {
        return settings;
    }

    /** Returns the same rules with no {@code late_window}, under which no change is too late. */
    public Rules withoutWindow() {
        Rules known = withoutWindow;
        if (known == null) {
            known = new Rules(settings.withoutWindow());
            withoutWindow = known;
        }
        return known;
    }

    public Result apply(Event event, States states, Truncates truncates) {
        Application application = new Application(states, truncates);
        if (event instanceof Change change) {
            return application.result(application.apply(change), change.time());
        }
        if (event instanceof Event.NullRecord record) {
            Key key = Key.of(record.key());
            KeyState state = states.find(key);
            Outcome outcome = state == null
                    ? Outcome.UNCHANGED
                    : application.load(key, state).apply(record);
            return application.result(outcome, null);
        }
        if (event instanceof Event.Truncate truncate) {
            if (truncates.isResent(truncate)) {
                return application.result(Outcome.RESENT, truncate.time());
            }
            Outcome outcome = settings.truncatesDelete() ? Outcome.DELETED : Outcome.IGNORED;
            return new Application(states, truncates.after(truncate, settings)).result(outcome, truncate.time());
        }
        return application.result(Outcome.IGNORED, null);
    }

    /**
     * Offers a key the truncates that it has missed, and drops the changes that have fallen out of {@code late_window}.
     * The result has no state if there was nothing to do.
     */
    public Result sweep(Key key, KeyState state, States states, Truncates truncates) {
        Application application = new Application(states, truncates);
        if (state.retained() != null || (state.timeline().live() != null && state.truncates() < truncates.count())) {
            application.load(key, state).key().dropOld();
        }
        return application.result(application.writes.isEmpty() ? Outcome.UNCHANGED : Outcome.DELETED, null);
    }

    Tracking tracking(Row row) {
        return trackings.computeIfAbsent(row.layout(), layout -> new Tracking(settings, layout));
    }

    /** Applies one event, to one key or to both keys of a change of key, and gathers the result. */
    private final class Application {
        private final States states;
        private final Truncates truncates;
        private final Map<Key, ArrivalChecks> keys = new LinkedHashMap<>(2);
        private final List<Write> writes = new ArrayList<>(2);
        private final Set<Note> notes = EnumSet.noneOf(Note.class);

        Application(States states, Truncates truncates) {
            this.states = states;
            this.truncates = truncates;
        }

        Outcome apply(Change change) {
            Row from = change.move() == null ? null : change.move().from();
            boolean erased = states.erasures().cover(change.row(), change.origin());
            if (from == null) {
                return erased ? Outcome.IGNORED : load(change.row()).apply(change);
            }
            KeyState old = states.find(Key.of(from));
            if (change.operation() == Operation.UPDATE && !states.erasures().cover(from, change.origin())) {
                load(from).apply(change.as(Operation.DELETE, from), null);
            }
            Change insert = change.as(Operation.INSERT, change.row());
            return erased ? Outcome.IGNORED : load(change.row()).apply(insert, old == null ? null : old.lastRow());
        }

        private ArrivalChecks load(Row row) {
            Key key = Key.of(row);
            return load(key, requireNonNullElse(states.find(key), KeyState.UNSEEN));
        }

        ArrivalChecks load(Key key, KeyState state) {
            OrderedKey ordered = settings.validTime() == null
                    ? new LogOrderKey(new VersionRules(Rules.this, state.timeline(), writes, notes))
                    : new ValidTimeKey(Rules.this, state, states.retained(key), truncates.retained(), writes);
            ArrivalChecks checks = new ArrivalChecks(settings, ordered, state, truncates, notes);
            keys.put(key, checks);
            return checks;
        }

        Result result(Outcome outcome, @Nullable Instant time) {
            Map<Key, KeyState> changed = new LinkedHashMap<>(2);
            Map<Key, Map<RetainedId, Optional<RetainedChange>>> edits =
                    settings.validTime() == null ? Map.of() : new LinkedHashMap<>(2);
            String refusal = null;
            for (Map.Entry<Key, ArrivalChecks> entry : keys.entrySet()) {
                ArrivalChecks checks = entry.getValue();
                changed.put(entry.getKey(), checks.state());
                if (!checks.key().edits().isEmpty()) {
                    edits.put(entry.getKey(), checks.key().edits());
                }
                // In a change of key, the new key's half decides. But a delete that is too late must not go unreported.
                if (checks.refusal() != null && (outcome == Outcome.DEAD_LETTER || settings.validTime() != null)) {
                    refusal = checks.refusal();
                }
            }
            Outcome counted = refusal == null ? outcome : Outcome.DEAD_LETTER;
            return new Result(counted, changed, edits, writes, notes, truncates, time, refusal);
        }
    }
}
