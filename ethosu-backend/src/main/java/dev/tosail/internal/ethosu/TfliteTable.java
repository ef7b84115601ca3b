package dev.tosail.internal.ethosu;

import com.google.flatbuffers.Table;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A table in a {@code .tflite} file, whose fields are read by their slots. An absent one is zero or
 * empty. What lies outside the file throws {@link IndexOutOfBoundsException}.
 */
final class TfliteTable extends Table {
  private TfliteTable(ByteBuffer file, int pointer) {
    __reset(pointer + file.getInt(pointer), file);
  }

  static TfliteTable root(ByteBuffer file) {
    return new TfliteTable(file.slice().order(ByteOrder.LITTLE_ENDIAN), 0);
  }

  int octet(int slot) {
    return field(slot) == 0 ? 0 : bb.get(bb_pos + field(slot));
  }

  int integer(int slot) {
    return field(slot) == 0 ? 0 : bb.getInt(bb_pos + field(slot));
  }

  Optional<TfliteTable> table(int slot) {
    return field(slot) == 0
        ? Optional.empty()
        : Optional.of(new TfliteTable(bb, bb_pos + field(slot)));
  }

  /** The bytes of a vector whose elements have a width. */
  ByteBuffer vector(int slot, int width) {
    int at = field(slot);
    return (at == 0 ? bb.slice(0, 0) : bb.slice(__vector(at), __vector_len(at) * width))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  String text(int slot) {
    return StandardCharsets.UTF_8.decode(vector(slot, Byte.BYTES)).toString();
  }

  List<Integer> integers(int slot) {
    return words(slot, bb::getInt);
  }

  List<TfliteTable> tables(int slot) {
    return words(slot, at -> new TfliteTable(bb, at));
  }

  private <T> List<T> words(int slot, IntFunction<T> atPosition) {
    return IntStream.range(0, vector(slot, Integer.BYTES).limit() / Integer.BYTES)
        .mapToObj(i -> atPosition.apply(__vector(field(slot)) + i * Integer.BYTES))
        .toList();
  }

  private int field(int slot) {
    return __offset(Integer.BYTES + Short.BYTES * slot);
  }
}
