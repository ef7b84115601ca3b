package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Normalize;
import dev.tosail.spi.Call;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The norms that compute their statistics from each input. */
final class Norms {
  private static final double EPSILON = 1e-5;

  private Norms() {}

  static void addTo(Catalog aten) {
    aten.add("layer_norm native_layer_norm", call -> trailing(call, EPSILON, /* centred= */ true));
    aten.add(
        "rms_norm _fused_rms_norm", call -> trailing(call, Math.ulp(1f), /* centred= */ false));
    aten.add("group_norm", call -> grouped(call, Calls.integer(call, "num_groups")));
    aten.add(
        "native_group_norm",
        call -> {
          call.ignore("N", "C", "HxW");
          return grouped(call, Calls.integer(call, "group"));
        });
    aten.add("instance_norm", Norms::instance);
  }

  private static Node trailing(Call call, double epsilon, boolean centred) {
    Node x = call.tensor("input");
    int rank = x.shape().rank();
    int axis = rank - Calls.integers(call, "normalized_shape").size();
    Node rows =
        Formulas.reshape(
            call.builder(), x, x.shape().replace(axis, rank, x.shape().size(axis, rank)));
    return Calls.shaped(
        call,
        normalize(call, new Normalize(axis, 1, call.number("eps").orElse(epsilon), centred), rows));
  }

  private static Node grouped(Call call, long groups) {
    return normalize(call, centred(call, 1, Ints.checkedCast(groups)), call.tensor("input"));
  }

  private static Node instance(Call call) {
    call.ignore("momentum");
    if (!call.flag("use_input_stats").orElse(true)) {
      return Layers.batchNorm(call);
    }
    if (call.optionalTensor("running_mean").isPresent()) {
      throw Layers.inTraining(call);
    }
    return grouped(call, call.tensor("input").shape().dim(1));
  }

  /** A batch norm that keeps no statistics. */
  static Node overBatch(Call call) {
    call.ignore("training");
    Builder b = call.builder();
    Node x = call.tensor("input");
    int channels = x.shape().dim(1);
    if (x.shape().dim(0) == 1) {
      return grouped(call, channels);
    }
    Permutation order = Permutation.moving(x.shape().rank(), 1, 0);
    return Formulas.transpose(
        b, normalize(call, centred(call, 0, channels), Formulas.transpose(b, x, order)), order);
  }

  private static Normalize centred(Call call, int axis, int groups) {
    return new Normalize(axis, groups, call.number("eps").orElse(EPSILON), /* centred= */ true);
  }

  /** A gain or bias that is computed at run time follows as a step of its own. */
  private static Node normalize(Call call, Normalize norm, Node x) {
    call.ignore("cudnn_enable", "cudnn_enabled");
    Builder b = call.builder();
    int channels = x.shape().dim(norm.axis());
    Function<String, Optional<Node>> parameter =
        name ->
            call.optionalTensor(name)
                .map(given -> Formulas.reshape(b, Calls.promoted(call, given), channels));
    Optional<Node> gain = parameter.apply("weight");
    Optional<Node> bias = parameter.apply("bias");
    TensorType type = x.type().withShape(Shape.of(channels));
    Node ones = b.constant(Tensor.filled(type, 1));
    Node zeros = b.constant(Tensor.filled(type, 0));
    if (Stream.concat(gain.stream(), bias.stream()).noneMatch(Node::dependsOnInput)) {
      return b.add(norm, x, gain.orElse(ones), bias.orElse(zeros));
    }
    Shape along = Shape.ones(x.shape().rank()).with(norm.axis(), channels);
    Node plain = b.add(norm, x, ones, zeros);
    Node scaled =
        gain.map(g -> b.add(Binary.MULTIPLY, plain, Formulas.reshape(b, g, along))).orElse(plain);
    return bias.map(shift -> b.add(Binary.ADD, scaled, Formulas.reshape(b, shift, along)))
        .orElse(scaled);
  }
}
