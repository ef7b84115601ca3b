package dev.tosail.internal.pte;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * A FlatBuffers table in a file that may be damaged. Whatever does not fit throws {@link
 * IllegalArgumentException} or {@link IndexOutOfBoundsException}.
 */
final class StoredTable {
  private final ByteBuffer file;
  private final int start;

  /**
   * The bytes of vectors that may still be read. Tables that share one could else cost any time.
   */
  private final AtomicLong budget;

  private StoredTable(ByteBuffer file, int start, AtomicLong budget) {
    this.file = file;
    this.start = start;
    this.budget = budget;
  }

  static StoredTable root(ByteBuffer file) {
    return new StoredTable(file, file.getInt(0), new AtomicLong(4L * file.limit()));
  }

  long get(Field.Scalar field) {
    int at = position(field);
    return at == 0 ? 0 : scalarAt(at, field.width());
  }

  List<Long> get(Field.Scalars field) {
    return items(field, field.width()).mapToObj(at -> scalarAt(at, field.width())).toList();
  }

  ByteBuffer get(Field.Bytes field) {
    int at = position(field);
    return at == 0
        ? ByteBuffer.allocate(0)
        : file.slice(follow(at) + Integer.BYTES, length(follow(at), Byte.BYTES));
  }

  StoredTable get(Field.Child field) {
    return find(field).orElseThrow(() -> new IllegalArgumentException("a table is missing"));
  }

  Optional<StoredTable> find(Field.Child field) {
    int at = position(field);
    return at == 0 ? Optional.empty() : Optional.of(tableAt(at));
  }

  List<StoredTable> get(Field.Children field) {
    return items(field, Integer.BYTES).mapToObj(this::tableAt).toList();
  }

  String text(Field.Bytes field) {
    return StandardCharsets.UTF_8.decode(get(field)).toString();
  }

  /** Which of some kinds, given in the order of their tags, a union holds. */
  <K> K kind(Field.Union field, K[] kinds) {
    long tag = get(field.tag());
    checkArgument(tag >= 1 && tag <= kinds.length, "a table has the unknown kind %s", tag);
    return kinds[(int) tag - 1];
  }

  /** Where a field lies, or 0 if it is left out. */
  private int position(Field field) {
    int vtable = start - file.getInt(start);
    int entry = Integer.BYTES + Short.BYTES * field.slot();
    int offset = entry < file.getChar(vtable) ? file.getChar(vtable + entry) : 0;
    return offset == 0 ? 0 : start + offset;
  }

  private IntStream items(Field field, int width) {
    int at = position(field);
    if (at == 0) {
      return IntStream.empty();
    }
    int vector = follow(at);
    return IntStream.range(0, length(vector, width)).map(i -> vector + Integer.BYTES + i * width);
  }

  private int length(int vector, int width) {
    int length = file.getInt(vector);
    long bytes = Integer.toUnsignedLong(length) * width;
    checkArgument(bytes <= file.limit() - vector - Integer.BYTES, "a list runs past its end");
    checkArgument(budget.addAndGet(-bytes) >= 0, "its lists hold more than fits in it");
    return length;
  }

  private StoredTable tableAt(int pointer) {
    return new StoredTable(file, follow(pointer), budget);
  }

  private int follow(int pointer) {
    return pointer + file.getInt(pointer);
  }

  private long scalarAt(int at, int width) {
    return switch (width) {
      case Byte.BYTES -> file.get(at);
      case Integer.BYTES -> file.getInt(at);
      default -> file.getLong(at);
    };
  }
}
