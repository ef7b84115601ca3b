package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.GridSample;
import dev.tosail.ops.Linear;
import dev.tosail.spi.Call;
import java.util.Arrays;
import java.util.List;

/** Reading images at computed points. */
final class Sampling {
  /** PyTorch's codes for the argument {@code interpolation_mode}. */
  private static final long NEAREST = 1;

  /** As PyTorch numbers them. */
  private static final List<GridSample.Outside> PADDING_MODES =
      List.of(GridSample.Outside.ZEROS, GridSample.Outside.BORDER, GridSample.Outside.REFLECTION);

  private Sampling() {}

  static void addTo(Catalog aten) {
    aten.add("grid_sampler grid_sampler_2d", Sampling::sample);
    aten.limit("`grid_sample` of volumes, or in the mode `bicubic`");
    aten.add("affine_grid_generator", Sampling::affineGrid);
  }

  private static Node sample(Call call) {
    long mode = Calls.integer(call, "interpolation_mode");
    if (mode > NEAREST || call.tensor("input").shape().rank() != 4) {
      throw call.unsupported(
          "only images are sampled, and not bicubically",
          "Use the mode bilinear or nearest, on inputs of rank 4");
    }
    GridSample.Outside outside =
        Calls.choice(PADDING_MODES, Calls.integer(call, "padding_mode"), "padding mode");
    return call.builder()
        .add(
            new GridSample(mode == NEAREST, outside, call.flag("align_corners").orElse(false)),
            call.tensor("input"),
            call.tensor("grid"));
  }

  /** A linear layer, whose weights are each point's x, y, perhaps z, and 1. */
  private static Node affineGrid(Call call) {
    call.ignore("size");
    Builder b = call.builder();
    Shape result = Calls.resultShape(call);
    int axes = result.dim(-1);
    int count = result.size(1, axes + 1);
    int margin = call.flag("align_corners").orElse(false) ? 0 : 1;
    float[] points = new float[count * (axes + 1)];
    Arrays.fill(points, 1);
    for (int coordinate = 0; coordinate < axes; coordinate++) {
      int size = result.dim(axes - coordinate);
      int stride = result.size(axes - coordinate + 1, axes + 1);
      for (int i = 0; i < count; i++) {
        points[i * (axes + 1) + coordinate] =
            (2f * (i / stride % size) - (size - 1)) / (float) Math.max(size - 1 + margin, 1);
      }
    }
    Node moved =
        b.add(
            new Linear(),
            call.tensor("theta"),
            b.constant(Tensor.ofFloats(TensorType.of(DType.FLOAT32, count, axes + 1), points)),
            b.constant(Tensor.filled(TensorType.of(DType.FLOAT32, count), 0)));
    return Calls.shaped(call, Formulas.transpose(b, moved, Permutation.of(0, 2, 1)));
  }
}
