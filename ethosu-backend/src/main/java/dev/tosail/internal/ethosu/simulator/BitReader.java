package dev.tosail.internal.ethosu.simulator;

import dev.tosail.spi.Simulator.Fault;

/** Reads fields of up to 32 bits, from the low end of each byte. */
final class BitReader {
  private final byte[] bytes;
  private int next;
  private long buffer;
  private int buffered;

  BitReader(byte[] bytes) {
    this.bytes = bytes;
  }

  int read(int count) {
    if (buffered < count) {
      refill(count);
    }
    int field = (int) (buffer & ((1L << count) - 1));
    buffer >>>= count;
    buffered -= count;
    return field;
  }

  private void refill(int needed) {
    for (; buffered <= Long.SIZE - Byte.SIZE && next < bytes.length; buffered += Byte.SIZE) {
      buffer |= (bytes[next++] & 0xffL) << buffered;
    }
    if (buffered < needed) {
      throw new Fault("has weights that are cut short");
    }
  }

  /** Skips to the start of the next byte, unless it is there already. */
  void align() {
    read(buffered % Byte.SIZE);
  }

  long remaining() {
    return buffered + (long) (bytes.length - next) * Byte.SIZE;
  }
}
