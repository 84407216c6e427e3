package io.annals.inspect.passage;

import com.github.difflib.DiffUtils;
import com.github.difflib.algorithm.DiffAlgorithmListener;
import com.github.difflib.patch.AbstractDelta;
import io.annals.schema.BadRecord;
import io.annals.schema.RawJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds where two whole values differ: by path in JSON, and by word in text. */
public final class Passages {
    private static final int SHORT_TEXT = 80;
    private static final int CONTEXT = 30;
    private static final int LONGEST_SHOWN = 600;
    /** Two passages with fewer words and spaces between them are one. */
    private static final int NEAR = 4;
    /** With more, the values have little in common, and aligning them would take long. */
    private static final int MOST_EDITS = 400;

    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]{1,40}|.", Pattern.DOTALL);
    private static final Pattern BLANK = Pattern.compile("[\\s\\p{Z}\\p{Cf}]");
    private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_]*");

    /** The items of the old list and of the new that stand for each other. The ends are not included. */
    private record Edit(int oldFrom, int oldTo, int newFrom, int newTo) {}

    private final List<Passage> found = new ArrayList<>();

    private Passages() {}

    /** Returns none for values whose difference is seen at a glance. */
    public static List<Passage> between(String before, String after) {
        Passages passages = new Passages();
        Object oldDocument = document(before);
        Object newDocument = document(after);
        if (oldDocument != null && newDocument != null) {
            passages.compareJson("$", oldDocument, newDocument);
        }
        boolean onlyBlanks =
                BLANK.matcher(before).replaceAll("").equals(BLANK.matcher(after).replaceAll(""));
        if (passages.found.isEmpty() && (onlyBlanks || isLong(before, after) || oldDocument != null)) {
            passages.compareText(null, before, after);
        }
        return passages.found;
    }

    private static boolean isLong(String before, String after) {
        return Math.min(before.length(), after.length()) > SHORT_TEXT;
    }

    /** Null unless it is a JSON object or array. */
    private static @Nullable Object document(String text) {
        try {
            return text.stripLeading().startsWith("{") || text.stripLeading().startsWith("[")
                    ? RawJson.parse(text)
                    : null;
        } catch (BadRecord plainText) {
            return null;
        }
    }

    private void compareJson(String path, @Nullable Object before, @Nullable Object after) {
        if (Objects.equals(before, after)) {
            return;
        }
        if (before instanceof Map<?, ?> old && after instanceof Map<?, ?> now) {
            Stream.concat(old.keySet().stream(), now.keySet().stream())
                    .distinct()
                    .forEach(name -> {
                        String inner = path
                                + (PLAIN_NAME.matcher(name.toString()).matches()
                                        ? "." + name
                                        : "[" + RawJson.text(name) + "]");
                        if (old.containsKey(name) && now.containsKey(name)) {
                            compareJson(inner, old.get(name), now.get(name));
                        } else {
                            addWhole(
                                    inner,
                                    old.containsKey(name) ? json(old.get(name)) : null,
                                    now.containsKey(name) ? json(now.get(name)) : null);
                        }
                    });
        } else if (before instanceof List<?> old && after instanceof List<?> now) {
            edits(old, now).forEach(edit -> compareElements(path, old, now, edit));
        } else if (before instanceof String old && after instanceof String now && isLong(old, now)) {
            compareText(path, old, now);
        } else {
            addWhole(path, json(before), json(after));
        }
    }

    /** An element's index is that in the new array, unless it was removed. */
    private void compareElements(String path, List<?> before, List<?> after, Edit edit) {
        for (int old = edit.oldFrom, now = edit.newFrom; old < edit.oldTo || now < edit.newTo; old++, now++) {
            if (old < edit.oldTo && now < edit.newTo) {
                compareJson(path + "[" + now + "]", before.get(old), after.get(now));
            } else if (old < edit.oldTo) {
                addWhole(path + "[" + old + "]", json(before.get(old)), null);
            } else {
                addWhole(path + "[" + now + "]", null, json(after.get(now)));
            }
        }
    }

    private static String json(@Nullable Object value) {
        return value == null ? "null" : RawJson.text(value);
    }

    private void addWhole(String path, @Nullable String before, @Nullable String after) {
        found.add(
                new Passage(path, "", before == null ? null : shown(before), after == null ? null : shown(after), ""));
    }

    private void compareText(@Nullable String path, String before, String after) {
        List<String> old =
                WORD.matcher(before).results().map(MatchResult::group).toList();
        List<String> now = WORD.matcher(after).results().map(MatchResult::group).toList();
        List<Edit> edits = new ArrayList<>();
        for (Edit edit : edits(old, now)) {
            Edit last = !edits.isEmpty() && edit.oldFrom - edits.get(edits.size() - 1).oldTo < NEAR
                    ? edits.remove(edits.size() - 1)
                    : edit;
            edits.add(new Edit(last.oldFrom, edit.oldTo, last.newFrom, edit.newTo));
        }
        for (int i = 0; i < edits.size(); i++) {
            Edit edit = edits.get(i);
            String lead = text(old, i == 0 ? 0 : edits.get(i - 1).oldTo, edit.oldFrom);
            String trail = text(old, edit.oldTo, i + 1 < edits.size() ? edits.get(i + 1).oldFrom : old.size());
            found.add(new Passage(
                    path,
                    characters(lead) > CONTEXT ? "…" + end(lead, CONTEXT) : lead,
                    shown(text(old, edit.oldFrom, edit.oldTo)),
                    shown(text(now, edit.newFrom, edit.newTo)),
                    characters(trail) > CONTEXT ? start(trail, CONTEXT) + "…" : trail));
        }
    }

    private static String text(List<String> words, int from, int to) {
        return String.join("", words.subList(from, to));
    }

    private static String shown(String text) {
        int leftOut = characters(text) - LONGEST_SHOWN;
        return leftOut < LONGEST_SHOWN / 10
                ? text
                : start(text, LONGEST_SHOWN / 2) + "[… " + leftOut + " characters …]" + end(text, LONGEST_SHOWN / 2);
    }

    private static int characters(String text) {
        return text.codePointCount(0, text.length());
    }

    private static String start(String text, int characters) {
        return text.substring(0, text.offsetByCodePoints(0, characters));
    }

    private static String end(String text, int characters) {
        return text.substring(text.offsetByCodePoints(text.length(), -characters));
    }

    /** Past {@link #MOST_EDITS}, all between the same start and the same end is one edit. */
    private static List<Edit> edits(List<?> before, List<?> after) {
        int shorter = Math.min(before.size(), after.size());
        int head = 0;
        int tail = 0;
        while (head < shorter && Objects.equals(before.get(head), after.get(head))) {
            head++;
        }
        while (head + tail < shorter
                && Objects.equals(before.get(before.size() - 1 - tail), after.get(after.size() - 1 - tail))) {
            tail++;
        }
        Edit whole = new Edit(head, before.size() - tail, head, after.size() - tail);
        try {
            return DiffUtils.diff(
                            comparable(before.subList(head, whole.oldTo)),
                            comparable(after.subList(head, whole.newTo)),
                            new Patience())
                    .getDeltas()
                    .stream()
                    .map(delta -> edit(delta, whole.oldFrom))
                    .toList();
        } catch (CancellationException unlike) {
            return List.of(whole);
        }
    }

    /** A JSON array may hold null. */
    private static List<Optional<Object>> comparable(List<?> items) {
        return items.stream().map(Optional::<Object>ofNullable).toList();
    }

    private static Edit edit(AbstractDelta<?> delta, int offset) {
        int old = offset + delta.getSource().getPosition();
        int now = offset + delta.getTarget().getPosition();
        return new Edit(
                old,
                old + delta.getSource().size(),
                now,
                now + delta.getTarget().size());
    }

    private static final class Patience implements DiffAlgorithmListener {
        @Override
        public void diffStart() {}

        @Override
        public void diffStep(int edits, int most) {
            if (edits > MOST_EDITS) {
                throw new CancellationException();
            }
        }

        @Override
        public void diffEnd() {}
    }
}
