package dev.tosail.internal.tosa;

import dev.tosail.internal.tosa.Translations.Translation;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.FloatBinary;
import dev.tosail.ops.tosa.FloatCast;
import dev.tosail.ops.tosa.FloatClamp;
import dev.tosail.ops.tosa.FloatMatMul;
import dev.tosail.ops.tosa.FloatReduce;
import dev.tosail.ops.tosa.FloatUnary;
import java.util.List;
import java.util.stream.Stream;

/** The {@link Translations} of the operators that only floats have. */
final class FloatTranslations {
  private FloatTranslations() {}

  static Stream<Translation<?>> all() {
    Stream.Builder<Translation<?>> all = Stream.builder();
    // Only NEGATE looks at the zero points, and only MUL at the shift.
    for (FloatUnary function : FloatUnary.values()) {
      all.add(
          new Translation<>(
              function.tosaName(),
              FloatUnary.class,
              (op, node) ->
                  new Arguments()
                      .put("input_zp", element(node, 0))
                      .put("output_zp", element(node, 0)),
              s -> function));
    }
    for (FloatBinary binary : FloatBinary.values()) {
      all.add(
          new Translation<>(
              binary.tosaName(),
              FloatBinary.class,
              (op, node) -> new Arguments().put("shift", DType.INT8, 0),
              s -> binary));
    }
    for (Reduce.Kind kind : List.of(Reduce.Kind.SUM, Reduce.Kind.MAX, Reduce.Kind.MIN)) {
      all.add(
          Translations.alongAxis(
              FloatReduce.class, FloatReduce::axis, axis -> new FloatReduce(kind, axis)));
    }
    return all.add(
            new Translation<>(
                "CAST",
                FloatCast.class,
                (op, node) -> new Arguments(),
                s -> new FloatCast(s.result().dtype())))
        .add(
            new Translation<>(
                "CLAMP",
                FloatClamp.class,
                (op, node) ->
                    new Arguments()
                        .put("min_val", element(node, op.low()))
                        .put("max_val", element(node, op.high())),
                s -> new FloatClamp(number(s, "min_val"), number(s, "max_val"))))
        .add(
            new Translation<>(
                "MATMUL",
                FloatMatMul.class,
                (op, node) ->
                    new Arguments()
                        .put("a_zp", element(node.input(0), 0))
                        .put("b_zp", element(node.input(1), 0)),
                s -> new FloatMatMul()))
        .build();
  }

  private static Tensor element(Node node, double value) {
    return Tensor.filled(TensorType.of(node.type().dtype(), 1), value);
  }

  private static double number(Translations.Stored stored, String name) {
    return stored.arguments().tensor(name).borrowFloats()[0];
  }
}
