package dev.tosail.internal.testkit;

import dev.tosail.ir.Tensor;
import java.util.Locale;
import java.util.Optional;

/**
 * How much one tensor resembles another as a whole.
 *
 * @param error the Frobenius norm of the difference, relative to that of the expected tensor
 * @param cosine of the angle between the two
 */
record Resemblance(double error, double cosine) {
  /** The measures for tensors of real values. Plain integers, such as indices, have none. */
  static Optional<Resemblance> of(Tensor expected, Tensor actual) {
    if (!expected.type().values().dtype().isFloat()) {
      return Optional.empty();
    }
    float[] wanted = expected.dequantize().borrowFloats();
    float[] got = actual.dequantize().borrowFloats();
    double wantedSquares = 0;
    double gotSquares = 0;
    double product = 0;
    double noise = 0;
    for (int i = 0; i < wanted.length; i++) {
      double x = wanted[i];
      double y = got[i];
      if (Double.isFinite(x) || Double.compare(x, y) != 0) {
        wantedSquares += x * x;
        gotSquares += y * y;
        product += x * y;
        noise += (x - y) * (x - y);
      }
    }
    return Optional.of(
        noise == 0
            ? new Resemblance(0, 1)
            : new Resemblance(
                Math.sqrt(noise / wantedSquares),
                product == 0 ? 0 : product / Math.sqrt(wantedSquares * gotSquares)));
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT, "a relative error of %.3g and a cosine similarity of %.4g", error, cosine);
  }
}
