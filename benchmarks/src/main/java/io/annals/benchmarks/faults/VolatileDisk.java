package io.annals.benchmarks.faults;

import io.annals.benchmarks.Program;
import io.annals.benchmarks.Shell;
import io.annals.benchmarks.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** An ext4 file system in a file of the run's own, whose power can be cut: it then loses whatever was not synced. */
final class VolatileDisk implements AutoCloseable {
    private final Path image;
    private final Path folder;
    private final @Nullable String refusal;
    private int canariesLost;

    VolatileDisk(Path parent) throws IOException, InterruptedException {
        image = parent.resolve("disk.img");
        folder = Files.createDirectory(parent.resolve("disk"));
        refusal = create();
    }

    private @Nullable String create() throws InterruptedException {
        try {
            Shell.run("xfs_io", "-V");
            Shell.run("mkfs.ext4", "-q", image.toString(), "8G");
            mount();
            return null;
        } catch (IOException refused) {
            return String.valueOf(refused.getMessage());
        }
    }

    private void mount() throws IOException, InterruptedException {
        // Else ext4 would sync by itself every few seconds, and before a file is renamed.
        Shell.run("mount", "-o", "loop,commit=300,noauto_da_alloc", image.toString(), folder.toString());
    }

    Path folder() {
        return folder;
    }

    /** Why it is only a folder. */
    Optional<String> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** Cuts the power under the program that uses it, and mounts what is left. */
    void losePower(Program user) throws IOException, InterruptedException, TimeoutException {
        if (refusal != null) {
            throw new IllegalStateException(folder + " is on a disk that others use");
        }
        user.signal("STOP");
        Path canary = folder.resolve("canary");
        String unsynced = UUID.randomUUID().toString();
        Files.writeString(canary, unsynced);
        // Without -f, not even the file system's journal is written.
        Shell.run("xfs_io", "-x", "-c", "shutdown", folder.toString());
        user.kill();
        Wait.until("the disk to be free", () -> {
            Shell.run("umount", folder.toString());
            return true;
        });
        mount();
        canariesLost += Files.exists(canary) && Files.readString(canary).equals(unsynced) ? 0 : 1;
    }

    /** How many of the losses have taken a write that was left unsynced on purpose. */
    int canariesLost() {
        return canariesLost;
    }

    @Override
    public void close() throws IOException {
        if (refusal == null) {
            Disk.unmount(folder);
        }
    }
}
