package dev.tosail.internal.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/** The fields of a FlatBuffers table, in the order of their slots. */
record Layout(List<String> fields) {
  static final Layout FILE = of("version", "regions");
  static final Layout VERSION = of("major", "minor", "patch", "draft");
  static final Layout REGION = of("name", "blocks");
  static final Layout BLOCK = of("name", "operators", "tensors", "inputs", "outputs", "shapes");
  static final Layout OPERATOR =
      of("code", "attribute_code", "attributes", "inputs", "outputs", "location");
  static final Layout LOCATION = of("text");
  static final Layout TENSOR = of("name", "shape", "type", "data");
  static final Layout SHAPE = of("name", "rank", "data");

  private static Layout of(String... fields) {
    return new Layout(List.of(fields));
  }

  int slot(String field) {
    checkArgument(fields.contains(field), "%s is not among %s", field, fields);
    return fields.indexOf(field);
  }
}
