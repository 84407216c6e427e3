package io.annals.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.annals.base.Problem;

/** The kinds of entry in a partition's key store. An entry's name is its kind's letter and a text. */
public enum KeyEntry {
    /** A key's state. */
    STATE('k'),
    /** A retained change, as {@link RetainedCodec} names it. It is in the same partitions as its key's state. */
    RETAINED('c'),
    /** A layout, by its id. */
    LAYOUT('l'),
    /** The state of a key whose partition is not known. Every partition has it, until one makes it a {@link #STATE}. */
    SEED('s');

    private final char letter;

    KeyEntry(char letter) {
        this.letter = letter;
    }

    public byte[] name(String text) {
        return (letter + text).getBytes(UTF_8);
    }

    public boolean isKindOf(byte[] name) {
        return name[0] == letter;
    }

    public static KeyEntry of(byte[] name) {
        for (KeyEntry kind : values()) {
            if (kind.isKindOf(name)) {
                return kind;
            }
        }
        throw Problem.stop("the stored state has an entry that needs a later version of Annals");
    }

    public static String text(byte[] name) {
        return new String(name, 1, name.length - 1, UTF_8);
    }
}
