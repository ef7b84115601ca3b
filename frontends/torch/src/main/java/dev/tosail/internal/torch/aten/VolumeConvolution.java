package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A convolution over depth, height and width. The planes under the kernel are stacked as channels,
 * so that one convolution over height and width sums them all, and rounds once.
 */
public record VolumeConvolution(Window window, int groups) implements ConvolutionFormula {
  @Override
  public Node expand(List<Node> in, Builder b) {
    Shape input = in.get(0).shape();
    int depth = window.slide(input, 2).dim(2);
    int taps = window.kernel().get(0);
    Calls.few((long) taps * depth);
    Calls.positive(groups, "the number of groups");
    // Each group's planes must stay together.
    Node planes =
        Formulas.pad(
            b,
            Formulas.reshape(
                b,
                Pixels.channelsLast(b, in.get(0)),
                input.dim(0),
                input.dim(2),
                input.size(3, 5) * groups,
                input.dim(1) / groups),
            List.of(0, window.padBefore().get(0), 0, 0),
            List.of(0, window.padAfter().get(0), 0, 0),
            0);
    List<Node> seen = new ArrayList<>();
    for (int tap = 0; tap < taps; tap++) {
      int first = tap * window.dilation().get(0);
      seen.add(
          Pixels.pick(
              b,
              planes,
              1,
              IntStream.range(0, depth).map(i -> first + i * window.stride().get(0))));
    }
    Node stacked =
        Formulas.reshape(
            b,
            Formulas.concat(b, seen, 3),
            input.dim(0) * depth,
            input.dim(3),
            input.dim(4),
            taps * input.dim(1));
    Node byPlane = Formulas.transpose(b, in.get(1), Permutation.of(0, 2, 1, 3, 4));
    Node weights =
        Formulas.reshape(b, byPlane, byPlane.shape().replace(1, 3, byPlane.shape().size(1, 3)));
    Convolution flat = new Convolution(Volumes.axes(window, 1, 3), groups);
    Node y = Pixels.through(b, stacked, x -> b.add(flat, x, weights, in.get(2)));
    return Pixels.channelsFirst(
        b, Formulas.reshape(b, y, y.shape().replace(0, 1, input.dim(0), depth)));
  }
}
