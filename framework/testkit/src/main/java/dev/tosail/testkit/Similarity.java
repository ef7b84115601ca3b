package dev.tosail.testkit;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * How much each output of real values must resemble the float model's.
 *
 * @param frobenius the largest Frobenius norm of the difference, relative to that of the float
 *     output
 * @param cosine the least cosine similarity
 */
public record Similarity(double frobenius, double cosine) {
  /** 0.15 and 0.9. */
  public static final Similarity DEFAULT = new Similarity(0.15, 0.9);

  /** Checks that the limits can be met. */
  public Similarity {
    checkArgument(
        frobenius >= 0 && cosine <= 1,
        "no output can meet the limits %s and %s",
        frobenius,
        cosine);
  }

  /** With another largest relative error. */
  public Similarity withFrobenius(double largest) {
    return new Similarity(largest, cosine);
  }

  /** With another least cosine similarity. */
  public Similarity withCosine(double least) {
    return new Similarity(frobenius, least);
  }
}
