package dev.tosail.internal.pte;

import com.google.common.collect.Lists;
import com.google.flatbuffers.FlatBufferBuilder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * A FlatBuffers table that is yet to be written. Empty vectors are kept: the runtime needs them.
 */
final class DraftTable {
  private final List<Entry> entries = new ArrayList<>();
  private int slots;

  /** FlatBuffers writes what a field points to before the table, and so each field in two steps. */
  private interface Entry {
    Runnable prepare(FlatBufferBuilder out);
  }

  DraftTable with(Field.Scalar field, long value) {
    int slot = field.slot();
    return add(
        field,
        out ->
            () -> {
              if (value != 0) {
                addScalar(out, field.width(), value);
                out.slot(slot);
              }
            });
  }

  DraftTable with(Field.Scalars field, List<? extends Number> values) {
    return point(
        field,
        out -> {
          out.startVector(field.width(), values.size(), field.width());
          Lists.reverse(values).forEach(value -> addScalar(out, field.width(), value.longValue()));
          return out.endVector();
        });
  }

  DraftTable with(Field.Bytes field, String text) {
    return point(field, out -> out.createString(text));
  }

  DraftTable with(Field.Child field, DraftTable child) {
    return point(field, child::write);
  }

  DraftTable with(Field.Children field, List<DraftTable> children) {
    return point(
        field,
        out ->
            out.createVectorOfTables(
                children.stream().mapToInt(child -> child.write(out)).toArray()));
  }

  @SuppressWarnings("EnumOrdinal") // The kinds are declared in the order of their tags.
  DraftTable with(Field.Union field, Enum<?> kind, DraftTable member) {
    return with(field.tag(), kind.ordinal() + 1L).with(field.member(), member);
  }

  /** A whole FlatBuffer with this table at its root. */
  ByteBuffer finish(String identifier) {
    FlatBufferBuilder out = new FlatBufferBuilder();
    out.finish(write(out), identifier);
    return out.dataBuffer().slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  private int write(FlatBufferBuilder out) {
    List<Runnable> fields = entries.stream().map(entry -> entry.prepare(out)).toList();
    out.startTable(slots);
    fields.forEach(Runnable::run);
    return out.endTable();
  }

  private DraftTable point(Field field, ToIntFunction<FlatBufferBuilder> target) {
    return add(
        field,
        out -> {
          int offset = target.applyAsInt(out);
          return () -> out.addOffset(field.slot(), offset, 0);
        });
  }

  private DraftTable add(Field field, Entry entry) {
    slots = Math.max(slots, field.slot() + 1);
    entries.add(entry);
    return this;
  }

  private static void addScalar(FlatBufferBuilder out, int width, long value) {
    switch (width) {
      case Byte.BYTES -> out.addByte((byte) value);
      case Integer.BYTES -> out.addInt((int) value);
      default -> out.addLong(value);
    }
  }
}
