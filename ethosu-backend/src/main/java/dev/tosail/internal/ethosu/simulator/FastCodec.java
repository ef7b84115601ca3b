package dev.tosail.internal.ethosu.simulator;

import java.util.Arrays;

/**
 * Decodes the U85's fast format: a header, and then a byte for each weight, or an index of 4 or 2
 * bits into the header's table.
 */
final class FastCodec {
  private static final int HEADER_BYTES = 32;
  private static final int RESERVED_BITS = 102;

  private FastCodec() {}

  /** The weights, and after them whatever the stream's padding decodes to. */
  static short[] decode(byte[] stream) {
    BitReader header = new BitReader(stream);
    boolean raw = header.read(1) == 1;
    boolean smallTable = header.read(1) == 1;
    for (int i = 0; i < RESERVED_BITS; i++) {
      header.read(1);
    }
    int adjustment = (byte) header.read(Byte.SIZE);
    int[] table = new int[16];
    Arrays.setAll(table, i -> StandardCodec.signed(header.read(9)));

    int bits = raw ? Byte.SIZE : smallTable ? 2 : 4;
    short[] weights = new short[(stream.length - HEADER_BYTES) * (Byte.SIZE / bits)];
    if (raw) {
      for (int i = 0; i < weights.length; i++) {
        weights[i] = (short) (stream[HEADER_BYTES + i] - adjustment);
      }
    } else {
      for (int i = 0; i < weights.length; i++) {
        weights[i] = (short) table[header.read(bits)];
      }
    }
    return weights;
  }
}
