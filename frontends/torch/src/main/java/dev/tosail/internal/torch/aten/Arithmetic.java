package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Elu;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.LeakyRelu;
import dev.tosail.ops.Pointwise;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.Optional;
import java.util.function.Function;

/** Elementwise arithmetic and activations. */
final class Arithmetic {
  private static final Elu SELU = new Elu(1.6732632423543772, 1.0507009873554805, 1);

  private Arithmetic() {}

  static void addTo(Catalog aten) {
    aten.add("add", call -> sum(call, Binary.ADD, "self", "other"));
    aten.add("sub subtract", call -> sum(call, Binary.SUBTRACT, "self", "other"));
    aten.add("rsub", call -> sum(call, Binary.SUBTRACT, "other", "self"));
    aten.add("mul multiply", binary(Binary.MULTIPLY));

    aten.add("maximum max.other", binary(Binary.MAXIMUM));
    aten.add("minimum min.other", binary(Binary.MINIMUM));

    aten.add("abs absolute", Arithmetic::abs);
    aten.add("neg negative _neg_view", call -> negate(call.builder(), call.tensor("self")));
    aten.add("erf special_erf", pointwise(Unary.ERF));
    aten.add("exp", pointwise(Unary.EXP));
    aten.add("log", pointwise(Unary.LOG));
    aten.add("reciprocal", pointwise(Unary.RECIPROCAL));
    aten.add("rsqrt", pointwise(Unary.RSQRT));
    aten.add("sqrt", pointwise(Unary.SQRT));

    aten.add("sigmoid special_expit", pointwise(Unary.SIGMOID));
    aten.add("tanh", pointwise(Unary.TANH));
    aten.add("silu", pointwise(Unary.SILU));
    aten.add("hardsigmoid", pointwise(Unary.HARD_SIGMOID));
    aten.add("hardswish", pointwise(Unary.HARD_SWISH));
    aten.add(
        "gelu",
        call ->
            apply(
                call,
                call.text("approximate").orElse("none").equals("tanh")
                    ? Unary.GELU_TANH
                    : Unary.GELU));
    aten.add(
        "leaky_relu",
        call -> apply(call, new LeakyRelu(call.number("negative_slope").orElse(0.01))));

    aten.add("prelu", Arithmetic::prelu);
    aten.add("rrelu rrelu_with_noise rrelu_with_noise_functional", Arithmetic::meanSlope);
    aten.add(
        "elu",
        call ->
            apply(
                call,
                new Elu(
                    call.number("alpha").orElse(1),
                    call.number("scale").orElse(1),
                    call.number("input_scale").orElse(1))));
    aten.add("selu", call -> apply(call, SELU));
    aten.add(
        "celu",
        call -> {
          double alpha = call.number("alpha").orElse(1);
          return apply(call, new Elu(alpha, 1, 1 / alpha));
        });
    aten.add("relu", call -> clamp(call, Clamp.RELU));
    aten.add("relu6", call -> clamp(call, new Clamp(0, 6)));
    aten.add(
        "hardtanh",
        call ->
            clamp(
                call,
                new Clamp(call.number("min_val").orElse(-1), call.number("max_val").orElse(1))));
    aten.add(
        "clamp clip clamp_min clamp_max",
        call ->
            clamp(
                call,
                new Clamp(
                    call.number("min").orElse(Double.NEGATIVE_INFINITY),
                    call.number("max").orElse(Double.POSITIVE_INFINITY))));
    aten.add(
        "clamp.Tensor clip.Tensor clamp_min.Tensor clamp_max.Tensor", Arithmetic::clampByTensors);
  }

  private static Function<Call, Node> binary(Binary op) {
    return call ->
        Formulas.binary(
            call.builder(),
            inKind(call, op),
            Calls.promoted(call, "self"),
            Calls.promoted(call, "other"));
  }

  /** On booleans, arithmetic is logic. */
  private static Elementwise inKind(Call call, Binary op) {
    if (call.resultTypes().get(0).dtype() != DType.BOOL) {
      return op;
    }
    return op == Binary.ADD || op == Binary.MAXIMUM ? Bitwise.OR : Bitwise.AND;
  }

  /** The second operand is scaled by {@code alpha}. */
  private static Node sum(Call call, Binary op, String first, String second) {
    Builder b = call.builder();
    return Formulas.binary(
        b,
        inKind(call, op),
        Calls.promoted(call, first),
        scaled(b, Calls.promoted(call, second), call.number("alpha").orElse(1)));
  }

  static Node scaled(Builder b, Node x, double factor) {
    return factor == 1 ? x : Formulas.binary(b, Binary.MULTIPLY, x, factor);
  }

  private static Function<Call, Node> pointwise(Pointwise function) {
    return call -> apply(call, function);
  }

  private static Node apply(Call call, Pointwise function) {
    return call.builder().add(function, Calls.promoted(call, "self"));
  }

  /** One slope makes one table. With a slope for each channel, the two halves are added. */
  private static Node prelu(Call call) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    Node slopes = call.tensor("weight");
    int count = slopes.shape().size();
    Optional<Tensor> single = count == 1 ? Calls.known(slopes) : Optional.empty();
    if (single.isPresent()) {
      return b.add(new LeakyRelu(single.get().borrowFloats()[0]), x);
    }
    Shape ones = Shape.ones(x.shape().rank());
    Node negative = b.add(new Clamp(Double.NEGATIVE_INFINITY, 0), x);
    Node channels = Formulas.reshape(b, slopes, count == 1 ? ones : ones.with(1, count));
    return b.add(Binary.ADD, b.add(Clamp.RELU, x), b.add(Binary.MULTIPLY, negative, channels));
  }

  private static Node meanSlope(Call call) {
    call.ignore("noise");
    if (call.flag("training").orElse(false)) {
      throw Layers.inTraining(call);
    }
    return apply(
        call,
        new LeakyRelu(
            (call.number("lower").orElse(1.0 / 8) + call.number("upper").orElse(1.0 / 3)) / 2));
  }

  private static Node negate(Builder b, Node x) {
    return x.type().dtype().isFloat()
        ? b.add(Unary.NEGATE, x)
        : b.add(Binary.SUBTRACT, Formulas.scalar(b, x, 0), x);
  }

  private static Node abs(Call call) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    if (x.type().dtype().isFloat()) {
      return b.add(Unary.ABS, x);
    }
    return x.type().dtype().min() == 0 ? x : b.add(Binary.MAXIMUM, x, negate(b, x));
  }

  private static Node clamp(Call call, Clamp range) {
    Builder b = call.builder();
    Node x = Calls.promoted(call, "self");
    DType dtype = x.type().dtype();
    if (dtype.isFloat()) {
      return b.add(range, x);
    }
    Node raised =
        range.low() > (double) dtype.min() ? Formulas.binary(b, Binary.MAXIMUM, x, range.low()) : x;
    return range.high() < (double) dtype.max()
        ? Formulas.binary(b, Binary.MINIMUM, raised, range.high())
        : raised;
  }

  private static Node clampByTensors(Call call) {
    return limit(
        call,
        Binary.MINIMUM,
        limit(call, Binary.MAXIMUM, Calls.promoted(call, "self"), "min"),
        "max");
  }

  private static Node limit(Call call, Binary op, Node x, String bound) {
    return call.optionalTensor(bound)
        .map(y -> Formulas.binary(call.builder(), op, x, Calls.promoted(call, y)))
        .orElse(x);
  }
}
