package dev.tosail.internal.torch.aten;

import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Spreads each input over a window of the result, from which the window's padding is then cut. The
 * weights are {@code [O, C / groups, kernel...]}.
 *
 * <p>Results that lie a whole stride apart see the same taps of the kernel. Each such phase is
 * therefore a plain convolution with a small kernel, and no zeros are put between the inputs.
 *
 * @param outputPadding what is added to the end of each axis of the result
 */
public record TransposedConvolution(Window window, List<Integer> outputPadding, int groups)
    implements ConvolutionFormula {
  /** Copies the list. */
  public TransposedConvolution {
    outputPadding = List.copyOf(outputPadding);
  }

  /** Evenly spaced inputs, counted from the position of the result that reads them. */
  private record Reach(int first, int spacing, int count) {
    int last() {
      return first + (count - 1) * spacing;
    }
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    Shape result = in.get(0).shape().with(1, in.get(1).shape().dim(0));
    for (int axis = 0; axis < window.rank(); axis++) {
      int spread = (result.dim(axis + 2) - 1) * window.stride().get(axis) + window.span(axis);
      int cut = window.padBefore().get(axis) + window.padAfter().get(axis);
      result = result.with(axis + 2, spread - cut + outputPadding.get(axis));
    }
    // The phases of a row are the channels of one convolution, unless groups would shuffle them or
    // dilation would scatter their taps.
    Calls.few(window.area());
    int last = window.rank() - 1;
    int together = groups == 1 && window.dilation().get(last) == 1 ? window.stride().get(last) : 1;
    List<Node> images = new ArrayList<>();
    for (List<List<Integer>> phases : Lists.partition(Pixels.phases(window.stride()), together)) {
      images.add(convolve(b, in, phases, result));
    }
    return Pixels.weave(b, images, window.stride(), result);
  }

  private Node convolve(Builder b, List<Node> in, List<List<Integer>> phases, Shape result) {
    Node x = in.get(0);
    List<Reach> reaches = new ArrayList<>();
    List<Integer> before = new ArrayList<>();
    List<Integer> after = new ArrayList<>();
    for (int axis = 0; axis < window.rank(); axis++) {
      int size = x.shape().dim(axis + 2);
      int positions = -Math.floorDiv(-result.dim(axis + 2), window.stride().get(axis));
      Reach reach = reach(axis, phases, size, positions);
      int start = Math.max(0, reach.first);
      int end = positions + reach.last();
      x = Formulas.slice(b, x, axis + 2, start, Math.min(end, size) - start);
      reaches.add(reach);
      before.add(start - reach.first);
      after.add(Math.max(0, end - size));
    }
    Window plain =
        new Window(
            reaches.stream().map(Reach::count).toList(),
            Collections.nCopies(window.rank(), 1),
            reaches.stream().map(Reach::spacing).toList(),
            before,
            after);
    List<Node> weights = phases.stream().map(phase -> taps(b, in.get(1), phase, reaches)).toList();
    return b.add(
        Layers.convolution(plain, groups),
        x,
        Formulas.concat(b, weights, 0),
        Formulas.concat(b, Collections.nCopies(phases.size(), in.get(2)), 0));
  }

  /** Phases that read no input get one tap all the same, which is 0, and so give their bias. */
  private Reach reach(int axis, List<List<Integer>> phases, int size, int positions) {
    int stride = window.stride().get(axis);
    long dilation = window.dilation().get(axis);
    int[] offsets =
        phases.stream()
            .mapToLong(phase -> (long) phase.get(axis) + window.padBefore().get(axis))
            .flatMap(
                start ->
                    LongStream.range(0, window.kernel().get(axis))
                        .map(tap -> start - tap * dilation))
            .filter(distance -> distance % stride == 0)
            .map(distance -> distance / stride)
            .filter(offset -> offset > -positions && offset < size)
            .mapToInt(offset -> (int) offset)
            .distinct()
            .sorted()
            .toArray();
    if (offsets.length < 2) {
      return new Reach(offsets.length == 0 ? 0 : offsets[0], 1, 1);
    }
    int spacing = IntStream.of(offsets).map(offset -> offset - offsets[0]).reduce(0, IntMath::gcd);
    return new Reach(offsets[0], spacing, (offsets[offsets.length - 1] - offsets[0]) / spacing + 1);
  }

  /** The index in the kernel through which a phase sees the input at an offset, if it does. */
  private OptionalInt tap(int axis, List<Integer> phase, int offset) {
    int distance =
        phase.get(axis) + window.padBefore().get(axis) - offset * window.stride().get(axis);
    int dilation = window.dilation().get(axis);
    return distance >= 0 && distance < window.span(axis) && distance % dilation == 0
        ? OptionalInt.of(distance / dilation)
        : OptionalInt.empty();
  }

  private Node taps(Builder b, Node weights, List<Integer> phase, List<Reach> reaches) {
    Node picked = weights;
    for (int axis = 0; axis < window.rank(); axis++) {
      Reach reach = reaches.get(axis);
      TensorType slab = picked.type().withShape(picked.shape().with(axis + 2, 1));
      Node zeros = b.constant(Tensor.lazy(slab, () -> Tensor.filled(slab, 0)));
      List<Node> parts = new ArrayList<>();
      for (int offset = reach.first; offset <= reach.last(); offset += reach.spacing) {
        OptionalInt tap = tap(axis, phase, offset);
        parts.add(tap.isPresent() ? Formulas.slice(b, picked, axis + 2, tap.getAsInt(), 1) : zeros);
      }
      picked = Formulas.concat(b, parts, axis + 2);
    }
    return picked;
  }
}
