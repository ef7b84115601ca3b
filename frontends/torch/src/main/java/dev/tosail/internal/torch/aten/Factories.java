package dev.tosail.internal.torch.aten;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.stream.IntStream;

/** Operators that make a tensor from numbers, and the checks that compute nothing. */
final class Factories {
  private Factories() {}

  static void addTo(Catalog aten) {
    // Any value is right for the elements of an empty tensor.
    aten.add(
        "zeros zeros_like new_zeros zero empty empty_like new_empty"
            + " empty_strided new_empty_strided",
        call -> filled(call, 0));
    aten.add("ones ones_like new_ones", call -> filled(call, 1));
    aten.add("full full_like new_full", call -> filled(call, call.tensor("fill_value")));
    aten.add("scalar_tensor", call -> filled(call, call.tensor("s")));
    aten.add("linspace", Factories::evenlySpaced);
    aten.add("logspace", Factories::powers);
    aten.add("eye", Factories::identity);
    aten.add("fill", call -> filled(call, call.tensor("value")));

    aten.addSeveral(
        "_assert_tensor_metadata _assert_scalar _assert_async sym_constrain_range"
            + " sym_constrain_range_for_size",
        Factories::assertion);
  }

  static Node filled(Call call, int value) {
    return filled(call, call.builder().constant(Tensor.ofLongs(TensorType.of(DType.INT64), value)));
  }

  private static Node filled(Call call, Node value) {
    call.ignore(
        "self", "size", "stride", "dtype", "layout", "device", "pin_memory", "memory_format");
    TensorType type = call.resultTypes().get(0);
    Node element = Calls.promoted(call, value);
    return element
        .constant()
        .map(
            one ->
                call.builder()
                    .constant(
                        Tensor.lazy(
                            type,
                            () -> one.strided(type.shape(), 0, new int[type.shape().rank()]))))
        .orElseGet(() -> Formulas.broadcast(call.builder(), element, type.shape()));
  }

  private static Node evenlySpaced(Call call) {
    call.ignore("steps", "dtype", "layout", "device", "pin_memory");
    int steps = Calls.resultShape(call).size();
    double start = Calls.number(call, "start");
    double span = Calls.number(call, "end") - start;
    float[] values = new float[steps];
    for (int i = 0; i < steps; i++) {
      values[i] = (float) (start + span * i / Math.max(1, steps - 1));
    }
    return Calls.promoted(
        call,
        call.builder().constant(Tensor.ofFloats(TensorType.of(DType.FLOAT32, steps), values)));
  }

  private static Node powers(Call call) {
    double logBase = Math.log(call.number("base").orElse(10));
    return new Term(call.builder(), evenlySpaced(call)).times(logBase).then(Unary.EXP).node();
  }

  private static Node identity(Call call) {
    call.ignore("n", "m", "dtype", "layout", "device", "pin_memory");
    TensorType type = call.resultTypes().get(0);
    int columns = type.shape().dim(1);
    return call.builder()
        .constant(
            Tensor.ofInts(
                type,
                IntStream.range(0, type.shape().size())
                    .map(i -> i / columns == i % columns ? 1 : 0)
                    .toArray()));
  }

  private static List<Node> assertion(Call call) {
    call.ignore(
        "a", "self", "size", "stride", "dtype", "device", "layout", "assert_msg", "min", "max");
    return List.of();
  }
}
