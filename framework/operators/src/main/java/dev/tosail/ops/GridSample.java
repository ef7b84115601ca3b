package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Op;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Reads images {@code [N, C, H, W]} at the points of a grid {@code [N, H', W', 2]}. A point is an x
 * and a y, with the image between -1 and 1.
 *
 * @param nearest whether a point takes its nearest pixel, instead of blending four
 * @param alignCorners whether -1 and 1 are the centres of the outer pixels, instead of their edges
 */
public record GridSample(boolean nearest, Outside outside, boolean alignCorners) implements Op {
  /** What lies around the image, in the order of PyTorch's codes. */
  public enum Outside {
    ZEROS,
    BORDER,
    REFLECTION
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 2);
    Operands.requireFloats(in);
    Shape images = in.get(0).shape();
    Shape grid = in.get(1).shape();
    checkArgument(
        images.rank() == 4 && grid.rank() == 4 && grid.dim(0) == images.dim(0) && grid.dim(3) == 2,
        "%s is no grid for %s",
        grid,
        images);
    return TensorType.of(in.get(0).dtype(), images.replace(2, 4, grid.dim(1), grid.dim(2)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    float[] images = in.get(0).borrowFloats();
    float[] grid = in.get(1).borrowFloats();
    int height = in.get(0).shape().dim(2);
    int width = in.get(0).shape().dim(3);
    int points = type.shape().size(2, 4);
    float[] result = new float[type.shape().size()];
    for (int i = 0; i < result.length; i++) {
      int plane = i / points;
      int point = plane / type.shape().dim(1) * points + i % points;
      double x = position(grid[2 * point], width);
      double y = position(grid[2 * point + 1], height);
      for (int row = (int) Math.max(y, 0); row < Math.min(y + 1, height); row++) {
        for (int column = (int) Math.max(x, 0); column < Math.min(x + 1, width); column++) {
          double share = (1 - Math.abs(y - row)) * (1 - Math.abs(x - column));
          result[i] += (float) (share * images[(plane * height + row) * width + column]);
        }
      }
    }
    return Tensor.ofFloats(type, result);
  }

  /** In pixels. */
  private double position(float coordinate, int size) {
    double margin = alignCorners ? 0 : 0.5;
    double span = size - 1 + 2 * margin;
    double along = (coordinate + 1) / 2 * span;
    if (outside == Outside.REFLECTION) {
      along = span == 0 ? 0 : Math.abs(Math.IEEEremainder(along, 2 * span));
    }
    double at =
        outside == Outside.ZEROS ? along - margin : Math.max(0, Math.min(along - margin, size - 1));
    return nearest ? Math.rint(at) : at;
  }
}
