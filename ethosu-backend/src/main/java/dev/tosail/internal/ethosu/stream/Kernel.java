package dev.tosail.internal.ethosu.stream;

import dev.tosail.ops.Window;
import java.util.List;

/** How a convolution or a pool slides over its input, which may first be doubled in size. */
public record Kernel(Window window, Upscale upscale) {
  /** What comes between the input's rows and columns. */
  public enum Upscale {
    NONE,
    NEAREST,
    ZEROS
  }

  /** The size of the upscaled input that an output needs. No register holds it. */
  public Extent input(Extent output, int depth) {
    return new Extent(reach(0, output.height()), reach(1, output.width()), depth);
  }

  private int reach(int axis, int outputs) {
    int padded = (outputs - 1) * window.stride().get(axis) + window.span(axis);
    return Math.max(0, padded - window.padBefore().get(axis) - window.padAfter().get(axis));
  }

  @Override
  public String toString() {
    return pair(window.kernel())
        + unlessOne(" stride ", window.stride())
        + unlessOne(" dilation ", window.dilation());
  }

  private static String unlessOne(String label, List<Integer> steps) {
    return steps.equals(List.of(1, 1)) ? "" : label + pair(steps);
  }

  private static String pair(List<Integer> numbers) {
    return numbers.get(0) + "x" + numbers.get(1);
  }
}
