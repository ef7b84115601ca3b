package dev.tosail.internal.tosa;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableBiMap;
import dev.tosail.ir.DType;
import java.util.Optional;

/** TOSA's names for element kinds. */
final class ElementTypes {
  private static final ImmutableBiMap<DType, String> NAMES =
      ImmutableBiMap.of(
          DType.BOOL, "BOOL",
          DType.INT4, "INT4",
          DType.INT8, "INT8",
          DType.INT16, "INT16",
          DType.INT32, "INT32",
          DType.INT48, "INT48",
          DType.FLOAT16, "FP16",
          DType.BFLOAT16, "BF16",
          DType.FLOAT32, "FP32");

  private ElementTypes() {}

  static String name(DType dtype) {
    checkArgument(NAMES.containsKey(dtype), "TOSA has no %s", dtype);
    return requireNonNull(NAMES.get(dtype));
  }

  static Optional<DType> named(String name) {
    return Optional.ofNullable(NAMES.inverse().get(name));
  }
}
