package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Floats;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** A result of a resize, as shares of neighbouring inputs. Beyond the ends, the border repeats. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Blend(int first, float[] shares) {
  /** The most inputs in one block of a matrix, which bounds the products with zeros. */
  private static final int WIDEST_BLOCK = 128;

  /** Some inputs, weighted by their distance from a position so that the shares add up to 1. */
  static Blend around(double position, int from, int to, DoubleUnaryOperator weight) {
    double[] weights =
        IntStream.range(from, to)
            .mapToDouble(i -> weight.applyAsDouble(Math.abs(i - position)))
            .toArray();
    double total = DoubleStream.of(weights).sum();
    return new Blend(
        from,
        Floats.toArray(DoubleStream.of(weights).map(share -> share / total).boxed().toList()));
  }

  /** Multiplies an axis by the banded matrix of some blends, in blocks. */
  static Node apply(Builder b, Node x, int axis, List<Blend> results) {
    int last = x.shape().rank() - 1;
    IntUnaryOperator inside = index -> Math.max(0, Math.min(index, x.shape().dim(axis) - 1));
    Permutation toLast = Permutation.moving(last + 1, axis, last);
    Node rows = Formulas.transpose(b, x, toLast);
    List<Node> blocks = new ArrayList<>();
    for (int start = 0, end = 1; start < results.size(); end++) {
      int from = inside.applyAsInt(results.get(start).first);
      if (end == results.size()
          || inside.applyAsInt(results.get(end).last()) - from >= WIDEST_BLOCK) {
        List<Blend> block = results.subList(start, end);
        int width =
            inside.applyAsInt(block.stream().mapToInt(Blend::last).max().orElseThrow()) - from + 1;
        float[] weights = new float[block.size() * width];
        for (int i = 0; i < block.size(); i++) {
          Blend blend = block.get(i);
          for (int tap = 0; tap < blend.shares.length; tap++) {
            weights[i * width + inside.applyAsInt(blend.first + tap) - from] += blend.shares[tap];
          }
        }
        blocks.add(
            LinearResize.unbiased(
                b,
                new Linear(),
                Formulas.slice(b, rows, last, from, width),
                Shape.of(block.size(), width),
                weights));
        start = end;
      }
    }
    return Formulas.transpose(b, Formulas.concat(b, blocks, last), toLast.inverse());
  }

  private int last() {
    return first + shares.length - 1;
  }
}
