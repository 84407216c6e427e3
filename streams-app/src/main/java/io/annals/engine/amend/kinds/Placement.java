package io.annals.engine.amend.kinds;

import io.annals.engine.amend.read.KeyData;
import io.annals.engine.amend.read.KeyForms;
import io.annals.engine.amend.read.Workspace;
import io.annals.schema.Origin;
import io.annals.state.Binding;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Says which partition each key's next change will come to. Where that is not certain, the key is seeded in all of them.
 * A prediction from the key's hash is safe, since a history then checks the hash of each key that it does not find.
 */
final class Placement {
    private final Workspace workspace;
    private final @Nullable Integer form;
    private final boolean hashed;
    private final boolean moved;

    Placement(Workspace workspace, KeyForms forms) {
        this.workspace = workspace;
        Binding binding = workspace.binding();
        Collection<Binding> stored = workspace.stored().bindings().values();
        boolean formChanged = binding.keyForm() == null || forms.differFrom(binding.keyForm(), workspace.applied());
        form = formChanged ? forms.latest() : binding.keyForm();
        boolean hashesChanged = stored.stream().anyMatch(each -> each.partitions() != binding.partitions())
                || (formChanged && binding.keyForm() != null);
        hashed = (hashesChanged || binding.hashed() || stored.isEmpty())
                && (forms.latest() == null
                        ? binding.hashed()
                        : forms.areHashed(
                                binding.hashed() || stored.stream().anyMatch(each -> each.partitions() == 1)));
        moved = hashesChanged || (binding.hashed() && !hashed);
    }

    /** Returns what {@link #partition} goes by, besides a key's data. */
    Object basis() {
        return Arrays.asList(form, hashed, moved, workspace.stored().bindings().isEmpty());
    }

    boolean haveMoved() {
        return moved && workspace.input().partitions() > 1;
    }

    Binding bind(List<String> keyColumns) {
        return workspace.binding().withKey(keyColumns, form).withHashing(hashed);
    }

    @Nullable
    Integer partition(KeyData data) {
        int partitions = workspace.input().partitions();
        List<KeyData.SortedEvent> keyed = data.events().stream()
                .filter(each -> each.hash() >= 0 && Objects.equals(each.keyForm(), form))
                .toList();
        if (partitions == 1) {
            return 0;
        } else if (hashed && !keyed.isEmpty()) {
            return keyed.get(keyed.size() - 1).hash() % partitions;
        } else if (moved) {
            return null;
        }
        // A record that has been applied may be from before an earlier move.
        return data.ownState()
                .map(KeyData.Stored::partition)
                .or(() -> keyed.stream()
                        .map(each -> each.event().origin())
                        .filter(origin -> !workspace.stored().bindings().isEmpty() && !workspace.isApplied(origin))
                        .findAny()
                        .map(Origin::partition))
                .orElse(null);
    }
}
