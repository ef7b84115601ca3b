package dev.tosail.internal.compiler.report;

import dev.tosail.ir.Origin;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * One call in the user's model, or one of its inputs.
 *
 * @param origin its names
 * @param reads the layers whose results it reads, by their index
 * @param result its result, in the type in which the program holds it
 * @param place where it runs
 * @param weightBytes its constant operands, before the back end compresses them
 */
public record Layer(
    Origin origin, List<Integer> reads, TensorType result, Place place, long weightBytes) {
  /** Where a layer runs. A layer of several steps is in the last place that any of them is in. */
  public enum Place {
    /** Nowhere: it was fused or removed, or only changes a tensor's view or width. */
    MERGED,
    INPUT,
    ACCELERATOR,
    CPU
  }
}
