package dev.tosail.internal.tosa;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Shorts;
import com.google.flatbuffers.FlatBufferBuilder;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes one FlatBuffers table by field name. Tables cannot nest while they are built, so vectors
 * and strings are written at once, and the table itself by {@link #finish}.
 */
final class TableWriter {
  private static final int DATA_ALIGNMENT = 8;

  private final FlatBufferBuilder out;
  private final Layout layout;
  private final List<Runnable> fields = new ArrayList<>();

  TableWriter(FlatBufferBuilder out, Layout layout) {
    // TOSA's defaults are not all zero, so no field is left out.
    this.out = out.forceDefaults(true);
    this.layout = layout;
  }

  TableWriter integer(String field, int value) {
    fields.add(() -> out.addInt(layout.slot(field), value, 0));
    return this;
  }

  TableWriter octet(String field, int value) {
    fields.add(() -> out.addByte(layout.slot(field), (byte) value, 0));
    return this;
  }

  TableWriter integers(String field, List<Integer> values) {
    out.startVector(Integer.BYTES, values.size(), Integer.BYTES);
    Lists.reverse(values).forEach(out::addInt);
    return reference(field, out.endVector());
  }

  TableWriter shorts(String field, List<Integer> values) {
    out.startVector(Short.BYTES, values.size(), Short.BYTES);
    Lists.reverse(values).forEach(value -> out.addShort(Shorts.checkedCast(value)));
    return reference(field, out.endVector());
  }

  TableWriter bytes(String field, byte[] data) {
    out.prep(DATA_ALIGNMENT, data.length);
    return reference(field, out.createByteVector(data));
  }

  TableWriter text(String field, String text) {
    return reference(field, out.createSharedString(text));
  }

  TableWriter texts(String field, List<String> texts) {
    return references(field, texts.stream().map(out::createSharedString).toList());
  }

  TableWriter reference(String field, int offset) {
    fields.add(() -> out.addOffset(layout.slot(field), offset, 0));
    return this;
  }

  TableWriter references(String field, List<Integer> offsets) {
    return reference(field, out.createVectorOfTables(Ints.toArray(offsets)));
  }

  /** The table's offset, for other tables to refer to. */
  int finish() {
    out.startTable(layout.fields().size());
    fields.forEach(Runnable::run);
    return out.endTable();
  }
}
