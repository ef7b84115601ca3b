package dev.tosail.internal.pte;

/** A field of a FlatBuffers table: its slot and how it is stored. Every default here is zero. */
sealed interface Field {
  int slot();

  /** An integer of so many bytes, or the bits of a double. */
  record Scalar(int slot, int width) implements Field {}

  /** A vector of integers of so many bytes. */
  record Scalars(int slot, int width) implements Field {}

  /** A string, or a vector of bytes that is read as a whole. */
  record Bytes(int slot) implements Field {}

  record Child(int slot) implements Field {}

  record Children(int slot) implements Field {}

  /** A table of one of several kinds. The kind's tag takes this slot, and the table the next. */
  record Union(int slot) implements Field {
    Scalar tag() {
      return new Scalar(slot, Byte.BYTES);
    }

    Child member() {
      return new Child(slot + 1);
    }
  }
}
