package dev.tosail.internal.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Reads one FlatBuffers table by field name. An absent field reads as zero or empty. Whatever lies
 * outside the file throws {@link IndexOutOfBoundsException} before any memory is spent on it.
 */
final class TableReader {
  private static final int VTABLE_HEADER = 4;

  private final ByteBuffer file;
  private final int start;
  private final Layout layout;

  /**
   * The bytes of vectors that may still be read. Tables that share one could else cost any time.
   */
  private final AtomicLong budget;

  private TableReader(ByteBuffer file, int start, Layout layout, AtomicLong budget) {
    this.budget = budget;
    this.file = file;
    this.start = start;
    this.layout = layout;
  }

  static TableReader root(byte[] bytes, Layout layout) {
    ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    // A name is stored once, however often it is read.
    return new TableReader(
        file, file.getInt(0), layout, new AtomicLong(8L * bytes.length + (8 << 20)));
  }

  int integer(String field) {
    return position(field).map(file::getInt).orElse(0);
  }

  int octet(String field) {
    return position(field).map(at -> Byte.toUnsignedInt(file.get(at))).orElse(0);
  }

  List<Integer> integers(String field) {
    return words(field).mapToObj(file::getInt).toList();
  }

  List<Integer> shorts(String field) {
    return elements(field, Short.BYTES).mapToObj(at -> (int) file.getShort(at)).toList();
  }

  /** A float32 that is stored as a vector of its bytes. */
  float real(String field) {
    return bytes(field).getFloat(0);
  }

  /** A view of the file, not a copy. */
  ByteBuffer bytes(String field) {
    return position(field).map(this::bytesAt).orElse(ByteBuffer.allocate(0));
  }

  String text(String field) {
    return decode(bytes(field));
  }

  List<String> texts(String field) {
    return words(field).mapToObj(at -> decode(bytesAt(at))).toList();
  }

  Optional<TableReader> table(String field, Layout inner) {
    return position(field).map(at -> new TableReader(file, follow(at), inner, budget));
  }

  List<TableReader> tables(String field, Layout inner) {
    return words(field).mapToObj(at -> new TableReader(file, follow(at), inner, budget)).toList();
  }

  private Optional<Integer> position(String field) {
    int vtable = start - file.getInt(start);
    int entry = VTABLE_HEADER + Short.BYTES * layout.slot(field);
    int offset = entry < file.getChar(vtable) ? file.getChar(vtable + entry) : 0;
    return offset == 0 ? Optional.empty() : Optional.of(start + offset);
  }

  private int follow(int at) {
    return at + file.getInt(at);
  }

  private ByteBuffer bytesAt(int at) {
    int vector = follow(at);
    return file.slice(vector + Integer.BYTES, length(vector, Byte.BYTES))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  private int length(int vector, int width) {
    int length = file.getInt(vector);
    Objects.checkFromIndexSize(vector + Integer.BYTES, (long) length * width, file.limit());
    checkArgument(
        budget.addAndGet(-(long) length * width) >= 0, "its lists hold more than fits in it");
    return length;
  }

  /** The positions of the elements of a vector of integers or references. */
  private IntStream words(String field) {
    return elements(field, Integer.BYTES);
  }

  private IntStream elements(String field, int width) {
    Optional<Integer> vector = position(field).map(this::follow);
    if (vector.isEmpty()) {
      return IntStream.empty();
    }
    int first = vector.get() + Integer.BYTES;
    return IntStream.range(0, length(vector.get(), width)).map(i -> first + i * width);
  }

  private static String decode(ByteBuffer text) {
    return StandardCharsets.UTF_8.decode(text).toString();
  }
}
