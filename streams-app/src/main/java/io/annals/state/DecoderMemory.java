package io.annals.state;

/** What the decoder of records must know again after a restart. */
public final class DecoderMemory {
    public static final String ENTRY = "decoder";

    private DecoderMemory() {}

    public static byte[] encode(byte[] memory) {
        Encoder out = new Encoder();
        out.bytes(memory);
        return out.done();
    }

    public static byte[] decode(byte[] stored) {
        return new Decoder(stored).bytes();
    }
}
