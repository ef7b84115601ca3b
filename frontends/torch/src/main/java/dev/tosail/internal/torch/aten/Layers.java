package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Gather;
import dev.tosail.ops.Unary;
import dev.tosail.ops.Weighted;
import dev.tosail.ops.Window;
import dev.tosail.spi.Call;
import dev.tosail.spi.TosailException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The layers that have weights, and those that behave differently in training. */
final class Layers {
  private Layers() {}

  static void addTo(Catalog aten) {
    aten.add(
        "conv1d conv2d conv3d convolution",
        call ->
            call.flag("transposed").orElse(false)
                ? transposed(call)
                : convolution(call, window -> Pools.padded(call, window)));
    aten.add("conv_transpose1d conv_transpose2d conv_transpose3d", Layers::transposed);
    aten.add(
        "conv1d.padding conv2d.padding conv3d.padding",
        call ->
            convolution(
                call,
                window ->
                    call.text("padding").orElse("valid").equals("same") ? same(window) : window));

    aten.add("embedding", Layers::embedding);

    aten.add(
        "batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_functional"
            + " _native_batch_norm_legit_no_training",
        Layers::batchNorm);
    aten.addView("dropout feature_dropout alpha_dropout feature_alpha_dropout", Layers::dropout);
    aten.add("native_dropout", Layers::dropout);
    aten.limit("`dropout` and `batch_norm` in training mode");
  }

  static Weighted convolution(Window window, int groups) {
    return window.rank() == 3
        ? new VolumeConvolution(window, groups)
        : new Convolution(window, groups);
  }

  private static Node convolution(Call call, UnaryOperator<Window> padding) {
    call.ignore("output_padding");
    return convolve(
        call, convolution(padding.apply(window(call)), groups(call)), call.tensor("weight"));
  }

  /** PyTorch stores these weights with the input channels first. */
  private static Node transposed(Call call) {
    Builder b = call.builder();
    Window window = Pools.padded(call, window(call));
    List<Integer> outputPadding =
        Calls.perAxis(call, "output_padding", Collections.nCopies(window.rank(), 0));
    int groups = groups(call);
    Node given = call.tensor("weight");
    int inputs = given.shape().dim(0) / groups;
    int outputs = given.shape().dim(1);
    Node swapped =
        Formulas.transpose(
            b,
            Formulas.reshape(b, given, groups, inputs, outputs, window.area()),
            Permutation.of(0, 2, 1, 3));
    return convolve(
        call,
        new TransposedConvolution(window, outputPadding, groups),
        Formulas.reshape(b, swapped, given.shape().replace(0, 2, groups * outputs, inputs)));
  }

  private static Window window(Call call) {
    List<Integer> kernel = call.tensor("weight").shape().replace(0, 2).dims();
    return Pools.window(call, kernel, Collections.nCopies(kernel.size(), 1));
  }

  private static int groups(Call call) {
    return Calls.positive(call.integer("groups").orElse(1), "the number of groups");
  }

  private static Node convolve(Call call, Weighted op, Node weight) {
    Builder b = call.builder();
    return Pools.batched(
        b,
        call.tensor("input"),
        weight.shape().rank() - 2,
        x -> b.add(op, x, weight, bias(b, call.optionalTensor("bias"), weight)));
  }

  /** The odd element of padding goes to the end. */
  private static Window same(Window window) {
    return window.withPadding(
        IntStream.range(0, window.rank()).mapToObj(axis -> (window.span(axis) - 1) / 2).toList(),
        IntStream.range(0, window.rank()).mapToObj(axis -> window.span(axis) / 2).toList());
  }

  static Node bias(Builder b, Optional<Node> given, Node weight) {
    TensorType type = weight.type().withShape(Shape.of(weight.shape().dim(0)));
    return given.orElseGet(() -> b.constant(Tensor.filled(type, 0)));
  }

  private static Node embedding(Call call) {
    call.ignore("padding_idx", "scale_grad_by_freq", "sparse");
    return call.builder().add(new Gather(), call.tensor("weight"), call.tensor("indices"));
  }

  /** A multiplication and an addition for each channel. */
  static Node batchNorm(Call call) {
    call.ignore("momentum", "cudnn_enabled");
    if (call.optionalTensor("running_mean").isEmpty()) {
      return Norms.overBatch(call);
    }
    if (call.flag("training").orElse(false)) {
      throw inTraining(call);
    }
    Builder b = call.builder();
    Node x = call.tensor("input");
    Node variance = Calls.promoted(call, "running_var");
    Node gain =
        call.optionalTensor("weight")
            .map(given -> Calls.promoted(call, given))
            .orElseGet(() -> Formulas.scalar(b, variance, 1));
    Node offset =
        call.optionalTensor("bias")
            .map(given -> Calls.promoted(call, given))
            .orElseGet(() -> Formulas.scalar(b, variance, 0));
    Node deviation =
        b.add(
            Unary.SQRT, Formulas.binary(b, Binary.ADD, variance, call.number("eps").orElse(1e-5)));
    Node scale = b.add(Binary.DIVIDE, gain, deviation);
    Node shift =
        b.add(
            Binary.SUBTRACT,
            offset,
            b.add(Binary.MULTIPLY, Calls.promoted(call, "running_mean"), scale));

    Shape channels = Shape.ones(x.shape().rank()).with(1, x.shape().dim(1));
    return b.add(
        Binary.ADD,
        b.add(Binary.MULTIPLY, x, folded(b, scale, channels)),
        folded(b, shift, channels));
  }

  private static Node folded(Builder b, Node x, Shape shape) {
    Node shaped = Formulas.reshape(b, x, shape);
    return Calls.known(shaped).map(b::constant).orElse(shaped);
  }

  private static Node dropout(Call call) {
    boolean training = call.flag("train").orElse(true);
    if (call.number("p").orElse(0) != 0 && training) {
      throw inTraining(call);
    }
    // The spellings in place call their input self.
    return call.optionalTensor("input").orElseGet(() -> call.tensor("self"));
  }

  static TosailException inTraining(Call call) {
    return call.unsupported(
        "the model was exported in training mode",
        "Call model.eval() before torch.export.export, and pass training=False to functional"
            + " layers");
  }
}
