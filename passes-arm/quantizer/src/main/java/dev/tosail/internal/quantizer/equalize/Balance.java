package dev.tosail.internal.quantizer.equalize;

import com.google.common.primitives.Floats;
import dev.tosail.internal.quantizer.observe.LayerInput;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A change of each channel's unit and origin: {@code x} becomes {@code (x - shift) / scale}. */
public final class Balance {
  private final float[] scales;
  private final float[] shifts;

  Balance(int channels, IntToDoubleFunction scale, IntToDoubleFunction shift) {
    scales = new float[channels];
    shifts = new float[channels];
    for (int channel = 0; channel < channels; channel++) {
      scales[channel] = (float) scale.applyAsDouble(channel);
      shifts[channel] = (float) shift.applyAsDouble(channel);
    }
  }

  /** The inverse of {@link #toArray}, if the numbers fit the group. */
  public static Optional<Balance> of(ChannelGroup group, double[] array) {
    int channels = group.first().shape().dim(group.tensors().get(0).axis());
    return array.length == 2 * channels
            && IntStream.range(0, channels).allMatch(c -> (float) array[2 * c] > 0)
        ? Optional.of(new Balance(channels, c -> array[2 * c], c -> array[2 * c + 1]))
        : Optional.empty();
  }

  public double[] toArray() {
    return IntStream.range(0, 2 * scales.length)
        .mapToDouble(i -> (i % 2 == 0 ? scales : shifts)[i / 2])
        .toArray();
  }

  float scale(int channel) {
    return scales[channel];
  }

  double apply(double value, int channel) {
    return (value - shifts[channel]) / scales[channel];
  }

  /** A layer's input, once it has been balanced. */
  LayerInput apply(LayerInput input) {
    List<Double> means = input.means();
    return new LayerInput(
        IntStream.range(0, means.size()).mapToObj(c -> apply(means.get(c), c)).toList(),
        input
            .covariances()
            .map(
                matrices -> {
                  int length = matrices.shape().dim(1);
                  int taps = matrices.shape().dim(0) * length / means.size();
                  float[] values = matrices.floats();
                  for (int row = 0; row < values.length / length; row++) {
                    for (int i = 0; i < length; i++) {
                      values[row * length + i] /=
                          scale(row / taps) * scale((row - row % length + i) / taps);
                    }
                  }
                  return Tensor.ofFloats(matrices.type(), values);
                }));
  }

  /** The original values of a balanced tensor. */
  Node undo(Node balanced, int axis, Builder b) {
    TensorType along =
        balanced.type().withShape(Shape.ones(balanced.shape().rank()).with(axis, scales.length));
    Node scaled = b.add(Binary.MULTIPLY, balanced, b.constant(Tensor.ofFloats(along, scales)));
    return b.add(Binary.ADD, scaled, b.constant(Tensor.ofFloats(along, shifts)));
  }

  /** The weights and bias of a layer that now gives balanced results. */
  List<Tensor> intoWriter(List<Tensor> parameters) {
    Tensor weights = parameters.get(0);
    float[] bias = parameters.get(1).floats();
    float[] factors = new float[scales.length];
    for (int channel = 0; channel < bias.length; channel++) {
      bias[channel] = (float) apply(bias[channel], channel);
      factors[channel] = 1 / scales[channel];
    }
    Shape perChannel = Shape.ones(weights.shape().rank()).with(0, factors.length);
    Tensor inverses = Tensor.ofFloats(weights.type().withShape(perChannel), factors);
    Supplier<Tensor> scaled = () -> Binary.MULTIPLY.eval(List.of(weights, inverses));
    return List.of(
        Tensor.lazy(weights.type(), scaled), Tensor.ofFloats(parameters.get(1).type(), bias));
  }

  /** The weights and bias of a layer that now reads balanced inputs. */
  List<Tensor> intoReader(List<Tensor> parameters) {
    Tensor weights = parameters.get(0);
    Shape shape = weights.shape();
    int length = shape.size(1, shape.rank());
    int outputs = shape.dim(0) / (scales.length / shape.dim(1));
    float[] factors = forEachTap(scales, length / shape.dim(1));
    float[] offsets = forEachTap(shifts, length / shape.dim(1));
    float[] bias = parameters.get(1).floats();
    if (Floats.max(shifts) != 0 || Floats.min(shifts) != 0) {
      float[] values = weights.borrowFloats();
      for (int row = 0; row < bias.length; row++) {
        double sum = bias[row];
        for (int i = 0, first = row / outputs * length; i < length; i++) {
          sum += values[row * length + i] * offsets[first + i];
        }
        bias[row] = (float) sum;
      }
    }
    Supplier<Tensor> scaled =
        () -> {
          float[] values = weights.floats();
          for (int row = 0; row < bias.length; row++) {
            multiply(values, row * length, factors, row / outputs * length, length);
          }
          return Tensor.ofFloats(weights.type(), values);
        };
    return List.of(
        Tensor.lazy(weights.type(), scaled), Tensor.ofFloats(parameters.get(1).type(), bias));
  }

  private static void multiply(float[] values, int at, float[] factors, int first, int length) {
    for (int i = 0; i < length; i++) {
      values[at + i] *= factors[first + i];
    }
  }

  private static float[] forEachTap(float[] values, int taps) {
    float[] repeated = new float[values.length * taps];
    for (int i = 0; i < repeated.length; i++) {
      repeated[i] = values[i / taps];
    }
    return repeated;
  }
}
