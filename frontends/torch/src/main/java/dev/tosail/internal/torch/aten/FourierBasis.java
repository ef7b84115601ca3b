package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Shape;
import java.util.stream.IntStream;

/**
 * The matrix of a discrete Fourier transform.
 *
 * @param roots how often the result is divided by the root of the number of points
 * @param mirrored whether the inputs are the first half of a spectrum, whose other half is their
 *     conjugate. Only the real part of the product then has a meaning
 */
record FourierBasis(int points, boolean inverse, int roots, boolean mirrored) {
  /** The weights grow with the square of the points, and are 16 MB here. */
  static final int MOST_POINTS = 4096;

  FourierBasis {
    Calls.positive(points, "the number of points");
    checkArgument(
        points <= MOST_POINTS,
        "its %s points are more than the %s that a matrix of weights can sensibly hold, so cut the"
            + " signal into frames",
        points,
        MOST_POINTS);
  }

  int inputs() {
    return mirrored ? points / 2 + 1 : points;
  }

  /** The first rows and columns, a row for each result. */
  Complex matrix(Builder b, int rows, int columns) {
    return new Complex(wave(b, rows, columns, 1), wave(b, rows, columns, inverse ? 0 : 2));
  }

  /** Zeros are exact, or a row of rounding errors would get a scale of its own. */
  private Term wave(Builder b, int rows, int columns, int quarterTurns) {
    double scale = Math.pow(points, -roots / 2.0);
    double[] sines =
        IntStream.range(0, points)
            .map(step -> 4 * step + quarterTurns * points)
            .mapToDouble(
                phase ->
                    phase % (2 * points) == 0 ? 0 : StrictMath.sin(Math.PI * phase / (2 * points)))
            .toArray();
    return Term.floats(
        b,
        Shape.of(rows, columns),
        i -> {
          int column = i % columns;
          int copies = mirrored && 2 * column % points != 0 ? 2 : 1;
          return copies * scale * sines[i / columns * column % points];
        });
  }
}
