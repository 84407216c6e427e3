package io.annals.benchmarks.faults;

import io.annals.benchmarks.Shell;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** A small file system of the run's own, which can be filled up; or a plain folder, where none may be mounted. */
final class Disk implements AutoCloseable {
    private final Path folder = Files.createTempDirectory("annals-disk-");
    private final Path ballast = folder.resolve("ballast");
    private final @Nullable String refusal;

    Disk(long megabytes) throws IOException, InterruptedException {
        refusal = mount(folder, megabytes);
        // PostgreSQL may run as another user.
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
    }

    private static @Nullable String mount(Path folder, long megabytes) throws InterruptedException {
        try {
            Shell.run("mount", "-t", "tmpfs", "-o", "size=" + megabytes + "m", "annals", folder.toString());
            return null;
        } catch (IOException refused) {
            return String.valueOf(refused.getMessage());
        }
    }

    Path folder() {
        return folder;
    }

    /** Why it is only a folder. */
    Optional<String> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** Takes all the room that there is now. */
    void fill() throws IOException {
        if (refusal != null) {
            throw new IllegalStateException(folder + " is on a disk that others use");
        }
        byte[] block = new byte[1 << 20];
        try (OutputStream out = Files.newOutputStream(ballast, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            while (true) {
                out.write(block);
            }
        } catch (IOException full) {
            if (!Files.exists(ballast)) {
                throw full;
            }
        }
    }

    void free() throws IOException {
        Files.delete(ballast);
    }

    static void unmount(Path folder) throws IOException {
        try {
            Shell.run("umount", "--lazy", folder.toString());
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() throws IOException {
        if (refusal == null) {
            unmount(folder);
        }
        PathUtils.deleteDirectory(folder);
    }
}
